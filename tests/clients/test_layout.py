"""How `packaging/build` lays out the binary. A small program stands for agnt, whose release build takes minutes."""

import platform
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest
from rig.project import SOURCE, Project, given

sys.path.append(str(SOURCE / "packaging"))

import layout
import tool_calls

PROGRAM = """
static GREETING: &str = "a greeting";
static FAREWELL: &str = "a farewell";
#[unsafe(no_mangle)] #[inline(never)] fn greet() { println!("{}", std::hint::black_box(&GREETING)) }
#[unsafe(no_mangle)] #[inline(never)] fn leave() { panic!("{}", std::hint::black_box(&FAREWELL)) }
fn main() {
    if std::env::args().len() == 1 { return greet() }
    println!("caught: {}", std::panic::catch_unwind(leave).is_err())
}
"""
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 binaries are laid out")


def compile_program(folder: Path, name: str, *options: str) -> Path:
    (folder / "main.rs").write_text(PROGRAM)
    static = ["-O", "-Ccodegen-units=1", "-Ctarget-feature=+crt-static", "-Crelocation-model=static"]
    words = ["rustc", *static, *options, *layout.rustc_options(folder / "record"), "-o", name, "main.rs"]
    subprocess.run(words, cwd=folder, check=True)
    return folder / name


def greeting(_program: Path, folder: Path) -> Iterator[tool_calls.Call]:
    yield tool_calls.Call([], "", "a greeting", folder.parent, {})


@on_x86
@pytest.mark.parametrize("options", [[], ["-Clinker-features=-lld"]], ids=["lld", "the system's linker"])
def test_what_a_call_uses_is_put_together(tmp_path: Path, monkeypatch: pytest.MonkeyPatch, options: list[str]) -> None:
    monkeypatch.chdir(tmp_path)
    built = compile_program(tmp_path, "program", *options)
    program = layout.relink(built, tmp_path / "record", greeting, tmp_path / "scratch")
    rows = [line.split() for line in subprocess.check_output(["objdump", "-t", program], text=True).splitlines()]
    section = {row[-1]: row[3] for row in rows if len(row) > 5}
    assert (section["greet"], section["malloc"], section["leave"]) == (".text.hot", ".text.hot", ".text")
    subprocess.run(["objcopy", "--dump-section", ".rodata.hot=constants", program, "copy"], check=True)
    constants = (tmp_path / "constants").read_bytes()
    assert b"a greeting" in constants and b"a farewell" not in constants
    assert subprocess.check_output([program, "leave"], text=True) == "caught: true\n"


@on_x86
def test_another_build_is_never_linked_in_its_place(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    built = compile_program(tmp_path, "program")
    compile_program(tmp_path, "later", "-Cstrip=symbols")
    with pytest.raises(layout.NoLayout, match="is of another build"):
        layout.relink(built, tmp_path / "record", greeting, tmp_path / "scratch")


def test_each_sample_call_gets_the_reply_that_it_stands_for(project: Project) -> None:
    agnt, said = given("AGNT_BIN"), set()
    for call in tool_calls.samples(agnt, project.scratch / "samples"):
        call.run(agnt)
        said.add(call.says)
    assert said == {"", '"deny"'}
