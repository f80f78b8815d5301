#!/usr/bin/env python3
"""Measures agnt against its targets, and prints a Markdown table. Needs Linux, Python 3.11, Rust, git and jq.

Each time is a median, set against a baseline from the same shuffled rounds. Every reply is checked.

  bench/bench.py                                  build both release binaries, and measure everything
  bench/bench.py stop memory                      only these sections
  bench/bench.py --quick --plain target/debug/agnt    try the benchmark itself; the figures mean nothing
"""

import argparse
import ctypes
import json
import os
import platform
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import product
from pathlib import Path
from statistics import median
from typing import Any

BASELINES = Path(__file__).resolve().parent / "baselines"
CHECKOUT = BASELINES.parent.parent
STATIC = "-Ctarget-feature=+crt-static -Crelocation-model=static -Clink-arg=-Wl,-u,posix_spawn_file_actions_addchdir_np"
SMALL, EDITED = 100, 20
ENVIRONMENT = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
GIT_CONFIG = "[user]\nname = Dev\nemail = dev@example.com\n[maintenance]\nauto = false\n[gc]\nauto = 0\n"
# Files beside the project steer the suite and count its runs, so that neither changes the tree.
SUITE = """echo >>../ran
if [ -e ../flood ]; then yes '# a line of the output that a very talkative suite prints' | head -c "$(cat ../flood)"; fi
if [ -e ../pass ]; then printf '\\nok 1 - totals\\n1..1\\n'; else printf '\\nnot ok 1 - totals\\n1..1\\n'; exit 1; fi
"""
DENIED, FAILED, ACCEPTED = '"deny"', "1 test failed", "agnt: accepted. 1 check passed"
PIPELINE = "cargo test --workspace 2>&1 | tail -n 40 && git diff --stat"
Row = tuple[str, float | None, float, str, str]  # the case, its target, the figure, their unit, and what was measured


def sh(*words: str | Path, cwd: Path | None = None, env: dict[str, str] | None = None) -> str:
    return subprocess.run(words, cwd=cwd, env=env, check=True, text=True, stdout=subprocess.PIPE).stdout


@dataclass
class Case:
    """One program to time. `says` is part of its output, or "" for silence; `counter` must grow by one byte."""

    words: list[str]
    cwd: Path
    stdin: str = ""
    says: str = ""
    counter: Path | None = None
    prepare: Callable[[], object] = lambda: None
    # Of a stop: the milliseconds that agnt recorded for its checks, with their analysis and their runs in a copy.
    in_checks: Callable[[], float] = lambda: 0
    times: list[float] = field(default_factory=list)
    times_less_checks: list[float] = field(default_factory=list)

    @property
    def ms(self) -> float:
        return median(self.times)

    def run(self, launch: Callable[["Case", int], float]) -> float:
        self.prepare()
        os.chdir(self.cwd)
        before = self.counter.stat().st_size if self.counter else 0
        with open(os.memfd_create("reply"), "w+") as output:
            figure = launch(self, output.fileno())
            output.seek(0)
            reply = output.read()
        if self.says not in reply or (reply and not self.says):
            sys.exit(f"{self.words} should have said {self.says!r} to {self.stdin}, and said {reply!r}")
        # A hook that passes a call is as silent as one that never looked at it.
        if self.counter and self.counter.stat().st_size != before + 1:
            sys.exit(f"{self.words} did not count once in {self.counter} for {self.stdin}")
        return figure


def milliseconds(case: Case, output: int) -> float:
    with open(os.memfd_create("event"), "w+") as event:
        event.write(case.stdin)
        event.seek(0)
        streams = [(os.POSIX_SPAWN_DUP2, *pair) for pair in [(event.fileno(), 0), (output, 1), (output, 2)]]
        began = time.perf_counter_ns()
        pid, ended = os.posix_spawn(case.words[0], case.words, ENVIRONMENT, file_actions=streams), 0
        # A benchmark that adopts orphans must reap them at once, as init would.
        while ended != pid:
            ended, status = os.wait()
        took = time.perf_counter_ns() - began
    if status != 0:
        said = os.pread(output, 4000, max(0, os.fstat(output).st_size - 4000)).decode(errors="replace")
        sys.exit(f"{said}\n{case.words} ended with {os.waitstatus_to_exitcode(status)}")
    return took / 1e6


def megabytes(case: Case, output: int) -> float:
    """The peak of this one process, read as it exits. `ru_maxrss` would count Python, and the hook's children."""
    cont, seize, trace_exit, event_exit = 7, 0x4206, 0x40, 6
    ptrace = ctypes.CDLL(None, use_errno=True).ptrace
    ptrace.argtypes = [ctypes.c_long] * 4
    reader, writer = os.pipe()
    streams = [(os.POSIX_SPAWN_DUP2, *pair) for pair in [(reader, 0), (output, 1), (output, 2)]]
    pid = os.posix_spawn(case.words[0], case.words, ENVIRONMENT, file_actions=streams)
    os.close(reader)
    # The hook waits for its event, so it cannot end before it is watched.
    with open(writer, "w") as event:
        if ptrace(seize, pid, 0, trace_exit) != 0:
            sys.exit(f"the memory section needs ptrace: {os.strerror(ctypes.get_errno())}")
        event.write(case.stdin)
    peaks = []
    while os.WIFSTOPPED(status := os.waitpid(pid, 0)[1]):
        if status >> 16 == event_exit:
            peaks.append(int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]))
        ptrace(cont, pid, 0, 0 if os.WSTOPSIG(status) == signal.SIGTRAP else os.WSTOPSIG(status))
    if status != 0 or not peaks:
        sys.exit(f"{case.words} ended with {os.waitstatus_to_exitcode(status)}, and its peak is not known")
    return peaks[0] * 1024 / 1e6


def race(cases: list[Case], rounds: int) -> None:
    """Each case once a round, so that a busy moment falls on all alike. The first round only warms caches."""
    order = random.Random(0)
    for number in range(rounds + 1):
        for case in order.sample(cases, len(cases)):
            took = case.run(milliseconds)
            if number > 0:
                case.times.append(took)
                case.times_less_checks.append(took - case.in_checks())


def ratio(name: str, target: float | None, case: Case, base: Case, less: float = 0) -> Row:
    return name, target, (case.ms - less) / base.ms, "×", f"{case.ms - less:.2f} ms against {base.ms:.2f} ms"


class Project:
    """A repository of 2 KB files. Its workflow is the `tdd` template from `green` on: ten `write` globs, denied
    commands and a `tests` check. Budgets and retries are raised, so that no limit answers in place of a rule."""

    def __init__(self, scratch: Path, agnt: Path, files: int, has_workflow: bool = True, kind: str = "tests") -> None:
        self.root, self.agnt = Path(tempfile.mkdtemp(dir=scratch)) / "project", agnt
        self.sources = [f"src/part{number // 100}/file{number}.rs" for number in range(files)]
        self.edited = self.sources[:: max(1, files // EDITED)][:EDITED]
        for name in [*self.sources, "tests/totals.rs"]:
            self.write(name, f"// {name}\n" + "pub fn total() -> u32 { 1 + 1 }\n" * 64)
        self.write("test.sh", SUITE)
        self.write("../ran", "")
        self.sh("git", "init", "-q", "-b", "main")
        if has_workflow:
            workflow = json.loads((CHECKOUT / ".agnt-templates/tdd.json").read_text())
            del workflow["states"]["red"], workflow["initial"]
            workflow["states"]["green"] |= {"checks": [{kind: "sh test.sh"}], "retries": 10**6}
            workflow["budget"] = {"stops": 10**6, "tool_calls": 10**7}
            self.write(".agnt/workflow.json", json.dumps(workflow, indent=2))
            self.sh(agnt, "trust")
        # Git reads again every file that is as young as its index.
        time.sleep(1.1)
        self.sh("sh", "-c", "git add -A && git commit -qm start && git gc -q")
        if has_workflow:
            self.start()

    def sh(self, *words: str | Path) -> str:
        return sh(*words, cwd=self.root, env=ENVIRONMENT)

    def write(self, name: str, text: str) -> None:
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)

    def edit_files(self) -> None:
        for name in self.edited:
            self.write(name, f"// {name} at {time.time_ns()}\n" + "pub fn total() -> u32 { 2 }\n" * 64)

    def start(self) -> None:
        self.sh(self.agnt, "start", "Round totals half to even")
        # This call takes the run. It could have changed anything, so a stop can take no shortcut.
        self.shell(self.agnt, PIPELINE, "The run is in state `green`").run(milliseconds)

    def restart(self) -> None:
        self.sh(self.agnt, "state", "reset")
        self.sh("git", "checkout", "-q", "--", *self.edited)
        self.start()

    def hook(self, agnt: Path, says: str, counter: Path | None, **event: Any) -> Case:
        event |= {"session_id": "bench", "cwd": str(self.root), "permission_mode": "default"}
        event["transcript_path"] = str(self.root.parent / "transcript.jsonl")
        return Case([str(agnt), "hook"], self.root, json.dumps(event), says, counter)

    def tool(self, agnt: Path, says: str, name: str, **given: str) -> Case:
        counter = self.root / ".git/agnt/calls" if (self.root / ".agnt").exists() else None
        return self.hook(agnt, says, counter, hook_event_name="PreToolUse", tool_name=name, tool_input=given)

    def shell(self, agnt: Path, line: str, says: str = "") -> Case:
        return self.tool(agnt, says, "Bash", command=line, description="Check the work")

    def edit(self, agnt: Path, name: str, says: str = "") -> Case:
        return self.tool(agnt, says, "Edit", file_path=str(self.root / name), old_string="1 + 1", new_string="2")

    def decisions(self, agnt: Path) -> dict[str, Case]:
        return {
            "Shell, passed": self.shell(agnt, PIPELINE),
            "Shell, refused": self.shell(agnt, "git add -A && git commit -m 'Round totals' && git push", DENIED),
            "Edit, passed": self.edit(agnt, self.sources[0]),
            # Not at the top, where the baseline hooks would miss `**/tests/**`.
            "Edit, refused": self.edit(agnt, "src/tests/totals.rs", DENIED),
        }

    def stop(self, agnt: Path, says: str, prepare: Callable[[], object]) -> Case:
        case = self.hook(agnt, says, self.root.parent / "ran", hook_event_name="Stop", stop_hook_active=False)
        case.prepare, case.in_checks = prepare, self.time_in_checks
        return case

    def time_in_checks(self) -> float:
        run = json.loads((self.root / ".agnt/workflow-state.json").read_text())
        return float(sum(evidence["millis"] for evidence in run["evidence"]))


class Bench:
    """Each public method is a section."""

    def __init__(self, options: argparse.Namespace, scratch: Path, builds: dict[str, Path]) -> None:
        self.options, self.scratch, self.builds = options, scratch, builds
        self.new = partial(Project, scratch, next(iter(builds.values())))
        # A large repository is slow to make, so the sections share them.
        self.shared = cache(self.new)

    def decision(self) -> Iterator[Row]:
        project = self.new(SMALL)
        true = Case(["/bin/true"], project.root)
        cases = {build: project.decisions(agnt) for build, agnt in self.builds.items()}
        race([true, *(case for group in cases.values() for case in group.values())], self.options.rounds)
        for build, group in cases.items():
            for name, case in group.items():
                yield ratio(f"{name}, {build}, against `/bin/true`", {"plain": 2.3, "static": 1.4}[build], case, true)

    def hosts(self) -> Iterator[Row]:
        """The plugin's line in the shell that each host gives it. The packaged plugin has no line and no shell."""
        build, agnt = list(self.builds.items())[-1]
        project, link = self.new(SMALL), self.scratch / "bin/agnt"
        link.symlink_to(agnt)
        line = json.loads((CHECKOUT / "hooks/hooks.json").read_text())["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
        shells = {
            "Claude Code, packaged plugin": [],
            "Claude Code, binary on PATH": ["/bin/sh", "-c"],
            "Codex and Gemini CLI": ["/bin/bash", "-c"],
            "Copilot CLI": ["/bin/bash", "--norc", "--noprofile", "-c"],
        }
        true, cases = Case(["/bin/true"], project.root), {}
        for host, shell in shells.items():
            for name, case in project.decisions(link).items():
                cases[host, name] = replace(case, words=[*shell, line]) if shell else case
            if shell:
                cases[host, "`/bin/true` in its shell"] = Case([*shell, "exec /bin/true"], project.root)
        race([true, *cases.values()], self.options.rounds)
        for (host, name), case in cases.items():
            yield ratio(f"{host}: {name}, {build}, against `/bin/true`", 1.9 if case.stdin else None, case, true)

    def baselines(self) -> Iterator[Row]:
        project = self.new(SMALL)
        true, cases = Case(["/bin/true"], project.root), {}
        for name, program, script in [("Python", sys.executable, "hook.py"), ("shell-and-jq", "/bin/sh", "hook.sh")]:
            for verdict in ["passed", "refused"]:
                like = project.decisions(project.agnt)[f"Edit, {verdict}"]
                case = Case([program, str(BASELINES / script)], project.root, like.stdin, like.says)
                cases[f"Edit, {verdict}, by a small {name} hook, against `/bin/true`"] = case
        race([true, *cases.values()], max(3, self.options.rounds // 10))
        yield from (ratio(name, None, case, true) for name, case in cases.items())

    def idle(self) -> Iterator[Row]:
        project, pairs = self.new(SMALL, has_workflow=False), {}
        for build, agnt in self.builds.items():
            empty = self.scratch / f"empty-{build}"
            linking = [*STATIC.split(), "--target", self.options.target] if build == "static" else []
            flags = ["-Copt-level=3", "-Clto", "-Ccodegen-units=1", "-Cstrip=symbols", *linking]
            sh("rustc", *flags, "-o", empty, BASELINES / "empty.rs", cwd=CHECKOUT)
            pairs[build] = (project.shell(agnt, PIPELINE), Case([str(empty)], project.root))
        race([case for pair in pairs.values() for case in pair], self.options.rounds)
        for build, pair in pairs.items():
            yield ratio(f"No workflow, {build}, against an empty Rust program", 1.15, *pair)

    def growth(self) -> Iterator[Row]:
        options, fresh, aged = self.options, self.new(SMALL), self.new(SMALL)
        agnt, files = fresh.agnt, max(options.files)
        for _ in range(options.past_runs):
            aged.sh(agnt, "cancel")
            aged.start()
        refusal = aged.decisions(agnt)["Shell, refused"]
        for _ in range(options.events):
            refusal.run(milliseconds)
        history = f"after {options.events:,} events and {options.past_runs} past runs"
        large = self.shared(files)
        large.restart()
        projects = {"fresh": fresh, history: aged, f"among {files:,} files": large}
        # Refusals are events, and would age the fresh project.
        names = ["Shell, passed", "Edit, passed"]
        cases = {(name, how): project.decisions(agnt)[name] for name in names for how, project in projects.items()}
        race(list(cases.values()), options.rounds)
        stops = {
            ("A stop", how): projects[how].stop(agnt, FAILED, projects[how].edit_files) for how in ["fresh", history]
        }
        race(list(stops.values()), options.stop_rounds)
        cases |= stops
        for (name, how), case in cases.items():
            if how != "fresh":
                yield ratio(f"{name}, {how}, against a fresh, small project", 1.2, case, cases[name, "fresh"])

    def steps(self) -> Iterator[Row]:
        projects = {0: self.new(SMALL), 90: self.new(SMALL)}
        for count, project in projects.items():
            project.sh(project.agnt, "state", "reset")
            workflow = json.loads((project.root / ".agnt/workflow.json").read_text())
            workflow["states"]["green"]["checks"].append({"steps": ".agnt/work/steps.md"})
            project.write(".agnt/workflow.json", json.dumps(workflow, indent=2))
            steps = "".join(f"{number}. Round the totals of report {number}\n" for number in range(1, count + 1))
            project.sh(project.agnt, "start", f"Round totals half to even\n{steps}")
            project.stop(project.agnt, f"0 of {count} steps" if count else FAILED, project.edit_files).run(milliseconds)
        for name in ["Shell, passed", "Edit, passed"]:
            cases = {count: project.decisions(project.agnt)[name] for count, project in projects.items()}
            race(list(cases.values()), self.options.rounds)
            yield ratio(f"{name}, with 90 open steps, against none", 1.05, cases[90], cases[0])

    def stop(self) -> Iterator[Row]:
        def arrange(project: Project, edits: bool, passes: bool) -> None:
            project.restart()
            if edits:
                project.edit_files()
            (project.root / "../pass").unlink(missing_ok=True)
            if passes:
                project.write("../pass", "")

        kinds = [
            ("no change, sent back", False, FAILED),
            (f"{EDITED} files edited, sent back", True, FAILED),
            (f"{EDITED} files edited, accepted", True, ACCEPTED),
        ]
        for files, kind in product(self.options.files, ["tests", "run"]):
            project, pairs = self.shared(files) if kind == "tests" else self.new(files, kind=kind), {}
            for name, edits, says in kinds:
                prepare = partial(arrange, project, edits, says == ACCEPTED)
                git = [shutil.which("git") or "git", "status"]
                status = Case(git, project.root, says="modified" if edits else "nothing to commit", prepare=prepare)
                told = "it exited 1" if (kind, says) == ("run", FAILED) else says
                pairs[name] = (project.stop(project.agnt, told, prepare), status)
            # The check by itself, in the shell that agnt gives it.
            words = [shutil.which("bash") or "/bin/sh", "-c", "sh test.sh"]
            check = Case(words, project.root, says="\nok 1", prepare=partial(project.write, "../pass", ""))
            race([check, *(case for pair in pairs.values() for case in pair)], self.options.stop_rounds)
            for name, (stop, status) in pairs.items():
                title = f"{files:,} files, {name}, against `git status`"
                yield ratio(f"A stop less its `{kind}` command, {title}", None, stop, status, less=check.ms)
                own = replace(stop, times=stop.times_less_checks)
                yield ratio(f"A stop less all of its `{kind}` check, {title}", None, own, status)

    def memory(self) -> Iterator[Row]:
        project, size = self.new(SMALL), self.options.flood_mb
        project.write("../flood", str(size * 10**6))
        for build, agnt in self.builds.items():
            peak = max(case.run(megabytes) for case in project.decisions(agnt).values() for _ in range(5))
            yield f"Peak memory of a decision, {build}", 6, peak, "MB", "the largest of 20"
            peak = project.stop(agnt, FAILED, project.restart).run(megabytes)
            yield f"Peak memory with {size:,} MB of check output, {build}", 30, peak, "MB", "one stop"

    def size(self) -> Iterator[Row]:
        for build, agnt in self.builds.items():
            yield f"The binary, {build}", 8, agnt.stat().st_size / 1e6, "MB", f"{agnt.stat().st_size:,} bytes"


def compile_plain() -> Path:
    words = ["cargo", "build", "--release", "--locked", "--message-format=json-render-diagnostics"]
    messages = sh(*words, cwd=CHECKOUT).splitlines()
    return Path(next(filter(None, (json.loads(message).get("executable") for message in messages))))


def compile_packaged(target: str) -> Path:
    out = CHECKOUT / "target/packaged"
    return Path(sh(sys.executable, CHECKOUT / "packaging/build", out, "--target", target, "--no-packages").strip())


def setting(scratch: Path) -> str:
    models = [line.split(":")[1] for line in Path("/proc/cpuinfo").read_text().splitlines() if "model name" in line]
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    disk = sh("df", "--output=fstype", scratch).split()[-1]
    installed = [(tool, words) for tool, words in [("rustc", 2), ("git", 3)] if shutil.which(tool)]
    tools = [" ".join(sh(tool, "--version").split()[:words]) for tool, words in installed]
    return (
        f"{models[0].strip() if models else platform.machine()}, {os.cpu_count()} cores, {memory:.0f} GiB, {disk}; "
        f"Linux {platform.release()}, {', '.join(tools)}, Python {platform.python_version()}."
    )


def print_table(rows: Iterator[Row]) -> None:
    print("| Case | At most | Figure | Met | Measured |\n|---|--:|--:|---|---|", flush=True)
    for name, target, figure, unit, measured in rows:
        most, met = ("", "") if target is None else (f"{target} {unit}", "yes" if figure <= target else "**no**")
        print(f"| {name} | {most} | {figure:.2f} {unit} | {met} | {measured} |", flush=True)


def main() -> None:
    sections = [name for name in vars(Bench) if not name.startswith("_")]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("sections", nargs="*", metavar="SECTION", help=f"any of: {', '.join(sections)} (default: all)")
    add("--plain", type=Path, metavar="FILE", help="a `cargo build --release` binary; with a path, nothing is built")
    add("--static", type=Path, metavar="FILE", help="the binary that packaging/build makes")
    add("--target", help="of the static build (default: this machine's)")
    add("--rounds", type=int, default=1000, metavar="N", help="for decisions (default: %(default)s)")
    add("--stop-rounds", type=int, default=15, metavar="N", help="for stops (default: %(default)s)")
    add("--files", type=int, action="append", metavar="N", help="a repository's size (default: 5000 and 50000)")
    add("--events", type=int, default=10_000, metavar="N", help="in the aged run (default: %(default)s)")
    add("--past-runs", type=int, default=100, metavar="N", help="in the aged project (default: %(default)s)")
    add("--flood-mb", type=int, default=1000, metavar="N", help="of check output (default: %(default)s)")
    add("--quick", action="store_true", help="make the defaults tiny")
    if parser.parse_args().quick:
        parser.set_defaults(rounds=5, stop_rounds=2, events=20, past_runs=3, flood_mb=2)
    options = parser.parse_args()
    if unknown := set(options.sections) - set(sections):
        parser.error(f"no section {', '.join(unknown)}; there are {', '.join(sections)}")
    options.files = options.files or ([200] if options.quick else [5000, 50_000])
    options.target = options.target or sh("rustc", "--print", "host-tuple").strip()
    given = {build: path for build, path in [("plain", options.plain), ("static", options.static)] if path}
    built = given or {"plain": compile_plain(), "static": compile_packaged(options.target)}

    with tempfile.TemporaryDirectory(prefix="agnt-bench-") as folder:
        scratch = Path(folder).resolve()
        (scratch / ".gitconfig").write_text(GIT_CONFIG)
        (scratch / "bin").mkdir()
        ENVIRONMENT.update(HOME=str(scratch), PATH=f"{scratch / 'bin'}:{ENVIRONMENT['PATH']}")
        # Copies, so that a build meanwhile changes nothing.
        builds = {build: Path(shutil.copy(path, scratch / f"agnt-{build}")) for build, path in built.items()}
        bench = Bench(options, scratch, builds)
        print_table(row for section in options.sections or sections for row in getattr(bench, section)())
        rounds = f"Medians of {options.rounds:,} rounds ({options.stop_rounds} for stops)."
        print(f"\n{rounds} A row that names no build is of the {next(iter(builds))} one.\n{setting(scratch)}")


if __name__ == "__main__":
    main()
