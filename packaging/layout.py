"""Links an x86-64 Linux binary again, with the code and constants of a tool call side by side.

Left to the linker they lie all over the file, and paging them in is a fifth of the hook's time. What a call uses is
found by watching the very binary that is packaged, so there is no list to keep up to date.
"""

import ctypes
import filecmp
import os
import re
import shlex
import signal
import struct
import subprocess
import tempfile
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from tool_calls import Call

# A larger constant is a table or a page of the manual, of which a call reads little or nothing.
LARGEST_CONSTANT = 16 << 10
BREAKPOINT = b"\xcc"


class NoLayout(Exception):
    """The binary cannot be laid out on this machine, or from this build."""


class Piece(NamedTuple):
    """A section of an object file, which is the least that a linker can move."""

    file: str
    name: str


class Section(NamedTuple):
    name: int
    kind: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    alignment: int
    entry_size: int


class Elf:
    # Kinds of section, a type of symbol, and flags of a section. A pooled one holds many small constants.
    SYMBOLS, RELOCATIONS, LARGE_NUMBERS = 2, 4, 18
    FUNCTION = 2
    EXECUTABLE, POOLED = 4, 16

    def __init__(self, path: Path) -> None:
        self.content = path.read_bytes()
        table, count, names = struct.unpack_from("<Q12xHH", self.content, 40)
        # Numbers that are too large for the file's header are in the first section's.
        first = self.section_at(table)
        self.sections = [self.section_at(table + 64 * index) for index in range(count or first.size)]
        self.names = self.sections[first.link if names == 0xFFFF else names]

    def section_at(self, offset: int) -> Section:
        return Section(*struct.unpack_from("<IIQQQQIIQQ", self.content, offset))

    def name(self, section: Section) -> str:
        start = self.names.offset + section.name
        return self.content[start : self.content.index(0, start)].decode()

    def rows(self, section: Section, form: str) -> list[tuple[int, ...]]:
        return list(struct.iter_unpack(form, self.content[section.offset : section.offset + section.size]))

    def symbols(self) -> list[tuple[int, int, int]]:
        """The type, the section's number and the address of each."""
        [table] = [section for section in self.sections if section.kind == self.SYMBOLS]
        rows = self.rows(table, "<4xBxHQ8x")
        large = [self.rows(section, "<I") for section in self.sections if section.kind == self.LARGE_NUMBERS]
        return [
            (info & 15, large[0][index][0] if number == 0xFFFF else number if number < 0xFF00 else 0, address)
            for index, (info, number, address) in enumerate(rows)
        ]

    def functions(self) -> dict[int, int]:
        """Where in the file each function's address is."""
        return {
            address: address - self.sections[number].address + self.sections[number].offset
            for kind, number, address in self.symbols()
            if kind == self.FUNCTION and self.sections[number].flags & self.EXECUTABLE
        }


class Tracer:
    """A copy of a program with a breakpoint at the start of each function."""

    TRACE_ME, PEEK_REGISTER, POKE_REGISTER, CONTINUE, RIP = 0, 3, 6, 7, 128

    def __init__(self, program: Path, copy: Path) -> None:
        elf, self.program = Elf(program), copy
        marked = bytearray(elf.content)
        self.first_bytes = {}
        for address, offset in elf.functions().items():
            self.first_bytes[address] = elf.content[offset : offset + 1]
            marked[offset : offset + 1] = BREAKPOINT
        copy.write_bytes(marked)
        copy.chmod(0o755)
        self.ptrace = ctypes.CDLL(None).ptrace
        self.ptrace.argtypes, self.ptrace.restype = [ctypes.c_long] * 4, ctypes.c_long

    def entered(self, call: Call) -> list[int]:
        """The functions that the call runs, in order."""
        with tempfile.TemporaryFile("w+") as given, tempfile.TemporaryFile("w+") as reply:
            given.write(call.stdin)
            given.seek(0)
            process = subprocess.Popen(
                [self.program, *call.arguments],
                cwd=call.folder,
                env=call.environment,
                stdin=given,
                stdout=reply,
                preexec_fn=self.ask_to_be_traced,  # noqa: PLW1509
            )
            addresses, process.returncode = self.follow(process.pid)
            reply.seek(0)
            call.check(process.returncode, reply.read())
        return addresses

    def ask_to_be_traced(self) -> None:
        if self.ptrace(self.TRACE_ME, 0, 0, 0) != 0:
            os._exit(1)

    def follow(self, pid: int) -> tuple[list[int], int]:
        addresses = []
        if not os.WIFSTOPPED(os.waitpid(pid, 0)[1]):
            raise NoLayout("this machine does not allow ptrace")
        with open(f"/proc/{pid}/mem", "r+b", buffering=0) as memory:
            self.ptrace(self.CONTINUE, pid, 0, 0)
            while os.WIFSTOPPED(status := os.waitpid(pid, 0)[1]):
                address, passed_on = self.ptrace(self.PEEK_REGISTER, pid, self.RIP, 0) - 1, os.WSTOPSIG(status)
                if passed_on == signal.SIGTRAP and address in self.first_bytes:
                    os.pwrite(memory.fileno(), self.first_bytes[address], address)
                    self.ptrace(self.POKE_REGISTER, pid, self.RIP, address)
                    addresses.append(address)
                    passed_on = 0
                self.ptrace(self.CONTINUE, pid, 0, passed_on)
        return addresses, os.waitstatus_to_exitcode(status)


def rustc_options(record: Path) -> list[str]:
    """For the binary's own crate, so that it can be linked again without being compiled again."""
    return ["-C", "save-temps", "--print", f"link-args={record}"]


def link_command(built: Path, record: Path) -> tuple[list[str], dict[str, str]]:
    """The words, less the output, and the variables."""
    words = shlex.split(record.read_text())
    variables = {}
    while re.match(r"\w+=", words[0]):
        name, _, value = words.pop(0).partition("=")
        variables[name] = value
    output = words.index("-o")
    # Cargo may have found an earlier build fresh, and the record be of a later one with other flags.
    if not filecmp.cmp(words[output + 1], built, shallow=False):
        raise NoLayout(f"{record} is of another build; run `cargo clean`")
    return words[:output] + words[output + 2 :], variables


def read_map(path: Path) -> list[tuple[int, Piece]]:
    """Each piece of code with its address, from lld's map."""
    rows = re.findall(r"^ *(\w+) +\w+ +[1-9a-f]\w* +\d+ {9}(\S.*):\((\.text.*)\)$", path.read_text(), re.MULTILINE)
    return [(int(address, 16), Piece(file, name)) for address, file, name in rows]


def constants_of(code: list[Piece], file: str) -> list[Piece]:
    """What the code from one object file points to, and what that points to in turn."""
    elf = Elf(Path(file))
    symbols = elf.symbols()
    relocations = {section.info: section for section in elf.sections if section.kind == Elf.RELOCATIONS}
    numbers = {elf.name(section): number for number, section in enumerate(elf.sections)}
    found: dict[int, Piece] = {}
    for piece in code:
        unread = [numbers[piece.name]] if piece.file == file else []
        while unread:
            table = relocations.get(unread.pop())
            for (symbol,) in elf.rows(table, "<12xI8x") if table else []:
                number = symbols[symbol][1]
                section = elf.sections[number]
                name = elf.name(section)
                is_wanted = section.size <= LARGEST_CONSTANT or section.flags & Elf.POOLED
                if name.startswith(".rodata") and is_wanted and number not in found:
                    found[number] = Piece(file, name)
                    unread.append(number)
    return list(found.values())


def pattern(piece: Piece) -> str:
    """The map writes a member of an archive as `libc.a(exit.o)`, and a script as `libc.a:exit.o`."""
    file = Path(piece.file).name.replace("(", ":").removesuffix(")")
    return f"*{file}({piece.name})"


def script(code: list[Piece]) -> str:
    files = dict.fromkeys(piece.file for piece in code)
    constants = [Piece(file, ".rodata*") for file in files if not file.endswith(".rcgu.o")]
    constants += [piece for file in files if file.endswith(".rcgu.o") for piece in constants_of(code, file)]
    # Each stands next to what every start reads anyway: the start-up code, the header, the first unwinding table.
    return (
        f"SECTIONS {{ .text.hot : {{ *(.iplt) {' '.join(map(pattern, code))} }} }} INSERT AFTER .fini;\n"
        f"SECTIONS {{ .rodata.hot : {{ {' '.join(map(pattern, constants))} }}\n"
        ".eh_frame : { KEEP(*(.eh_frame)) } } INSERT BEFORE .gcc_except_table;\n"
    )


def relink(built: Path, record: Path, calls: Callable[[Path, Path], Iterator[Call]], scratch: Path) -> Path:
    """The new binary, which is in `scratch`. `calls` is given a program, and a folder that it may make."""
    words, variables = link_command(built, record)
    # Rust's own lld, whatever linked the first binary, so that the map and the script have one dialect.
    libraries = subprocess.check_output(["rustc", "--print", "target-libdir"], text=True)
    words += [f"-B{Path(libraries.strip()).parent}/bin/gcc-ld", "-fuse-ld=lld"]
    scratch.mkdir()
    scratch = scratch.resolve()

    def link(name: str, *words: str) -> Path:
        done = subprocess.run(
            [*words, "-o", scratch / name], env=os.environ | variables, capture_output=True, check=False
        )
        if done.returncode != 0:
            raise NoLayout(f"linking with lld failed:\n{done.stderr.decode(errors='replace')}")
        return scratch / name

    with_symbols = [word for word in words if not word.startswith("-Wl,--strip")]
    plain = link("plain", *with_symbols, f"-Wl,-Map={scratch}/map")
    placed, tracer = read_map(scratch / "map"), Tracer(plain, scratch / "traced")
    uses: Counter[Piece] = Counter()
    for call in calls(plain, scratch / "watched"):
        after = (bisect_right(placed, address, key=lambda row: row[0]) for address in tracer.entered(call))
        uses.update(dict.fromkeys((placed[index - 1][1] for index in after if index), 1))
    if not uses:
        raise NoLayout("the linker's map names no code that ran")
    # What all calls use comes first, so that each kind of call adds few pages to that.
    (scratch / "script").write_text(script([piece for piece, _ in uses.most_common()]))
    # RELRO costs each start a segment and a system call. Rust's own tables are read-only here without it.
    laid_out = link(built.name, *words, f"-Wl,-T,{scratch}/script", "-Wl,-z,norelro")
    for call in calls(laid_out, scratch / "checked"):
        call.run(laid_out)
    return laid_out
