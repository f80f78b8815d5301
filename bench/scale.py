#!/usr/bin/env python3
"""Times every verb and hook event on a small input and on one ten times larger, and prints Markdown tables.

One script of verbs and events is played in a new project for each input. A figure is CPU time, with that of git and
the checks, and the least of the rounds. Every reply is checked. Needs Linux, Python 3.11 and git.

  bench/scale.py                                      build the packaged binary, and measure everything
  bench/scale.py tests log                            only these inputs
  bench/scale.py --quick --agnt target/debug/agnt     try the benchmark itself; the figures mean nothing
"""

import argparse
import hashlib
import json
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from functools import partial
from pathlib import Path
from typing import Any

from bench import DENIED, ENVIRONMENT, GIT_CONFIG, PIPELINE, Case, Project, compile_packaged, setting, sh

FACTOR = 10
# More growth than this is worse than linear, by more than noise.
MOST_GROWTH = 13
LEAST_GROWTH, LEAST_MILLISECONDS = 2, 50
# With no other programs, agnt can find no agent that this machine has.
PROGRAMS = ["git", "sh", "bash", "cat", "cp"]
SUITE = "cat ../noise\nif [ -e mended ]; then cat ../green; else cat ../red; exit 1; fi\n"
TEST_FILES = {
    "tests/test_totals.py": ("from totals import total\n\n", "def test_total_N():\n    assert total(N) == N\n\n"),
    "tests/totals.test.js": (
        "import { total } from '../totals.js';\n",
        "test('N', () => {\n  expect(total(N)).toBe(N);\n});\n",
    ),
    "totals_test.go": ("package totals\n", "func TestTotalN(t *testing.T) {\n\tassert.Equal(t, N, total(N))\n}\n"),
    "tests/sums.rs": ("use totals::total;\n", "#[test]\nfn total_N() {\n    assert_eq!(total(N), N);\n}\n"),
}


def size(least: int, small: int, unit: str) -> Any:
    return field(default=least, metadata={"small": small, "unit": unit})


@dataclass
class Sizes:
    """While one of these is varied, the others are at their least."""

    files: int = size(20, 1000, "files")
    changed: int = size(1, 100, "changed files")
    functions: int = size(1, 2000, "functions in a changed file")
    tests: int = size(2, 1000, "tests in each of four edited files, and in the output")
    output: int = size(0, 1_000_000, "bytes of other output")
    request: int = size(0, 100_000, "bytes of prose in the request")
    log: int = size(0, 100_000, "bytes of a pasted log with a token in each line")
    steps: int = size(0, 9, "steps")
    events: int = size(1, 1000, "events")
    runs: int = size(0, 10, "past runs")
    checks: int = size(1, 5, "checks")


@dataclass
class Move:
    name: str
    case: Case
    exit_code: int = 0


def numbered(text: str, count: int) -> str:
    return "".join(text.replace("N", str(number)) for number in range(1, count + 1))


def request_of(sizes: Sizes) -> str:
    prose = "The totals of report N come out a cent too high, which the people in accounts have noticed.\n"
    tokens = (hashlib.sha1(str(number).encode()).hexdigest() for number in range(sizes.log // 80))
    log = "".join(f"12:00:00 INFO GET /v1/totals 200 token={token}\n" for token in tokens)
    steps = numbered("N. Round the totals of report N\n", sizes.steps)
    return f"Round totals half to even\n{steps}\n{numbered(prose, sizes.request // len(prose))}\n{log}"


def pytest_output(count: int, result: str) -> str:
    lines = numbered(f"tests/test_totals.py::test_total_N {result}\n", count)
    return (
        f"=== test session starts ===\ncollected {count} items\n\n{lines}\n=== {count} {result.lower()} in 0.40s ===\n"
    )


class Script:
    """The moves of a person and an agent. Each is played before the next is made."""

    def __init__(self, scratch: Path, agnt: Path, sizes: Sizes) -> None:
        self.agnt, self.sizes = agnt, sizes
        self.project = project = Project(scratch, agnt, max(sizes.files, sizes.changed), has_workflow=False)
        self.request = request_of(sizes)
        for name, (head, test) in TEST_FILES.items():
            project.write(name, head + numbered(test, sizes.tests))
        project.write("totals.py", numbered("def total_N(cents):\n    return cents + N\n\n", sizes.functions))
        project.write("test.sh", SUITE)
        project.write("lint.sh", "[ -e totals.py ]\n")
        project.write("mended", "")
        project.write("../request", self.request)
        project.write("../noise", "a line of the output that a very talkative suite prints\n" * (sizes.output // 56))
        project.write("../green", pytest_output(sizes.tests, "PASSED"))
        project.write("../red", pytest_output(sizes.tests, "FAILED"))

    def moves(self, has_demo: bool) -> Iterator[Move]:
        # It has its own project, so no input bears on it.
        if has_demo:
            yield self.verb("demo", "accepted")
        yield from self.set_up()
        yield from self.work_in_a_session()
        yield from self.ask_a_person()
        yield from self.hand_off()
        yield self.verb("uninstall --all", "removed .agnt/")

    def set_up(self) -> Iterator[Move]:
        yield self.verb("init --no-try --test", "Wrote .agnt/workflow.json", "sh test.sh")
        self.write_workflows()
        yield self.verb("trust", "rusted")
        yield self.verb("install claude", ".claude/settings")
        yield self.verb("doctor", "valid and trusted")
        yield self.verb("uninstall claude", ".claude/settings")
        self.commit()
        yield self.verb("validate", "workflow.json")
        yield self.verb("graph", "work")
        yield self.verb("completions bash", "_agnt")
        yield self.verb("man", ".TH")
        yield self.verb("help", "Usage")
        for _ in range(self.sizes.runs):
            self.project.sh(self.agnt, "start", "Round totals half to even")
            self.project.sh(self.agnt, "cancel")

    def work_in_a_session(self) -> Iterator[Move]:
        project = self.project
        yield self.event("SessionStart", "a run of workflow", source="startup")
        opening = f"the {self.sizes.steps} steps" if self.sizes.steps else ""
        yield self.event("UserPromptSubmit", opening, prompt=self.request)
        yield self.tool("PreToolUse, the first edit", "work", "Edit", file_path=str(project.root / "totals.py"))
        self.edit()
        (project.root / "mended").unlink()
        yield self.tool("PreToolUse, passed", "", "Bash", command=PIPELINE)
        yield self.tool("PreToolUse, refused", DENIED, "Bash", command="agnt cancel")
        self.repeat_last_event()
        yield self.event("PermissionRequest", "", tool_name="Bash", tool_input={"command": PIPELINE})
        yield self.event("PostToolUse", "", tool_name="TaskUpdate", tool_response={"success": True, "taskId": "1"})
        yield self.event("ConfigChange", "", file_path=str(project.root / ".claude/settings.json"))
        yield self.verb("explain", "pass in state", PIPELINE)
        yield self.verb("check", "failed", exit_code=1)
        yield self.event("Stop, sent back", "failed")
        yield self.event("SessionStart, after compaction", "work", source="compact")
        yield self.event("UserPromptExpansion", "work", command_name="agnt:state")
        yield self.verb("state", "work")
        yield self.verb("state --json", '"running"')
        yield self.verb("statusline", "work")
        yield self.verb("report, during the run", "Round totals")
        yield self.event("Interrupt", "")
        yield self.event("UserPromptSubmit, during the run", "", prompt="Keep the old names")
        yield self.verb("pause", "pause")
        yield self.verb("resume", "work")
        project.write("mended", "")
        self.write_proofs()
        yield self.tool("PreToolUse, a push", "", "Bash", command="git commit -am Round && git push")
        yield self.verb("claim done", "Noted")
        yield self.event("Stop, accepted", "agnt: accepted")
        yield self.event("Stop, with no run", "")
        yield self.verb("report", "accepted")
        yield self.verb("report --format html", "</html>")
        yield self.verb("report --format json", '"accepted"')
        yield self.verb("runs", "accepted")
        yield self.verb("verify --base HEAD", "pass")
        yield self.event("PostToolUse, a plan", opening, tool_name="ExitPlanMode", tool_input={"plan": self.request})
        yield self.event("SessionEnd", "", reason="other")
        project.sh(self.agnt, "start")
        yield self.verb("state reset", "reset")
        project.sh("git", "checkout", "-q", ".")

    def ask_a_person(self) -> Iterator[Move]:
        yield from self.start()
        self.edit()
        yield self.verb("restore src", "src/part0/file0.rs")
        for verb, says in [("approve", "you approved"), ("reject", "rejected")]:
            yield self.event("Stop, for approval", "approve")
            yield self.verb(verb, says)
            self.project.sh(self.agnt, "state", "reset")
            yield from self.start()
        (self.project.root / "totals.py").unlink()
        yield self.event("Stop, with a failed lint", "it exited 1")
        yield self.verb("override", "waived", "It is wanted")
        yield self.verb("cancel", "cancelled")
        yield self.verb("off", "agnt: off")
        yield self.verb("on", "agnt: on")

    def start(self) -> Iterator[Move]:
        yield self.verb("start --workflow signed --task-file ../request", "has begun")
        yield self.tool("PreToolUse, taking a run", "The run is in state", "Bash", command=PIPELINE)

    def hand_off(self) -> Iterator[Move]:
        self.project.sh("git", "checkout", "-q", ".")
        self.project.write("../agent.sh", f"[ -e ../asked ] || {self.agnt} claim question Which\n: >../asked\n")
        words = "run --workflow signed --task-file ../request --agent-cmd"
        yield self.verb(words, "Which", "sh ../agent.sh", exit_code=11)
        run = json.loads(self.project.sh(self.agnt, "state", "--json"))["id"]
        yield self.verb("answer", "approve", run, "The first", exit_code=11)
        self.project.sh(self.agnt, "cancel")

    def write_workflows(self) -> None:
        lints = [{"run": f"sh lint.sh {number}"} for number in range(self.sizes.checks)]
        everyday = {"checks": [{"tests": "sh test.sh"}, *lints, {"steps": ".agnt/work/steps.md"}]}
        signed = {"write": ["tests/**", "totals*"], "checks": [*lints, {"approval": "the totals"}]}
        works: dict[str, dict[str, Any]] = {"workflow": everyday, "workflows/signed": signed}
        for name, state in works.items():
            states = {"work": state | {"on_complete": "done"}, "done": {"type": "final"}}
            workflow = {"version": 1, "commands": {"after_checks": ["git push"]}, "states": states}
            self.project.write(f".agnt/{name}.json", json.dumps(workflow))

    def commit(self) -> None:
        self.project.sh("git", "add", "-A")
        self.project.sh("git", "commit", "-qm", "Add the workflows")

    def edit(self) -> None:
        root = self.project.root
        for name in self.project.sources[: self.sizes.changed]:
            self.project.write(name, (root / name).read_text() + "pub fn half() -> u32 { 1 }\n")
        for name in TEST_FILES:
            self.project.write(name, (root / name).read_text().replace("total(1)", "total(0 + 1)"))
        rounded = (root / "totals.py").read_text().replace("cents +", "round(cents) +")
        self.project.write("totals.py", rounded + numbered("\nround_report_N_totals = round\n", self.sizes.steps))

    def write_proofs(self) -> None:
        if self.sizes.steps:
            path = self.project.root / ".agnt/work/steps.md"
            proof = r"\g<0>\n   file: totals.py contains round_report_\1_totals"
            path.write_text(re.sub(r"(?m)^.*Round the totals of report (\d+)$", proof, path.read_text()))

    def repeat_last_event(self) -> None:
        """As so many more refusals would, in far less time."""
        run = json.loads((self.project.root / ".agnt/workflow-state.json").read_text())
        path = self.project.root / ".agnt/runs" / run["id"] / "events.jsonl"
        events = path.read_text()
        path.write_text(events + events.splitlines(keepends=True)[-1] * self.sizes.events)

    def verb(self, name: str, says: str, *more: str, exit_code: int = 0) -> Move:
        words = [str(self.agnt), *name.split(",")[0].split(), *more]
        return Move(f"agnt {name}", Case(words, self.project.root, says=says), exit_code)

    def event(self, name: str, says: str, **event: Any) -> Move:
        return Move(name, self.project.hook(self.agnt, says, None, hook_event_name=name.split(",")[0], **event))

    def tool(self, name: str, says: str, tool: str, **given: str) -> Move:
        return self.event(name, says, tool_name=tool, tool_input=given)


def cpu_milliseconds(exit_code: int, case: Case, output: int) -> float:
    with open(os.memfd_create("event"), "w+") as event:
        event.write(case.stdin)
        event.seek(0)
        streams = [(os.POSIX_SPAWN_DUP2, *pair) for pair in [(event.fileno(), 0), (output, 1), (output, 2)]]
        _, status, used = os.wait4(os.posix_spawn(case.words[0], case.words, ENVIRONMENT, file_actions=streams), 0)
    if (code := os.waitstatus_to_exitcode(status)) != exit_code:
        sys.exit(f"{case.words} ended with {code}, and said {os.pread(output, 2000, 0)!r}")
    return (used.ru_utime + used.ru_stime) * 1000


def play(scratch: Path, agnt: Path, sizes: Sizes, rounds: int, has_demo: bool = False) -> dict[str, float]:
    times: dict[str, float] = {}
    for _ in range(rounds):
        script = Script(scratch, agnt, sizes)
        for move in script.moves(has_demo):
            took = move.case.run(partial(cpu_milliseconds, move.exit_code))
            times[move.name] = min(took, times.get(move.name, took))
        os.chdir(scratch)
        shutil.rmtree(script.project.root.parent)
    return times


def print_growth(name: str, small: dict[str, float], large: dict[str, float]) -> None:
    for move in sorted(large, key=large.__getitem__, reverse=True):
        growth = large[move] / small[move]
        if growth >= LEAST_GROWTH and large[move] >= LEAST_MILLISECONDS:
            linear = "yes" if growth <= MOST_GROWTH else "**no**"
            figures = f"{small[move]:.0f} ms | {large[move]:.0f} ms | {growth:.1f} ×"
            print(f"| {name} | {move} | {figures} | {linear} |", flush=True)


def main() -> None:
    inputs = {size.name: size.metadata for size in fields(Sizes)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("inputs", nargs="*", metavar="INPUT", help=f"any of: {', '.join(inputs)} (default: all)")
    add("--agnt", type=Path, metavar="FILE", help="a release binary; with a path, nothing is built")
    add("--rounds", type=int, default=1, metavar="N", help="(default: %(default)s)")
    add("--quick", action="store_true", help="only the first table, which has a little of each input")
    options = parser.parse_args()
    if unknown := set(options.inputs) - set(inputs):
        parser.error(f"no input {', '.join(unknown)}; there are {', '.join(inputs)}")
    built = options.agnt or compile_packaged(sh("rustc", "--print", "host-tuple").strip())

    with tempfile.TemporaryDirectory(prefix="agnt-bench-") as folder:
        scratch = Path(folder).resolve()
        (scratch / ".gitconfig").write_text(GIT_CONFIG)
        (scratch / "bin").mkdir()
        for program in PROGRAMS:
            (scratch / "bin" / program).symlink_to(shutil.which(program) or sys.exit(f"{program} is not on PATH"))
        ENVIRONMENT.update(HOME=str(scratch), PATH=str(scratch / "bin"))
        # A copy, so that a build meanwhile changes nothing.
        timed = partial(play, scratch, Path(shutil.copy(built, scratch / "bin/agnt")), rounds=options.rounds)
        little = Sizes(**{name: max(3, about["small"] // 100) for name, about in inputs.items()})
        print("| With a little of each input | CPU time |\n|---|--:|")
        for move, took in timed(little, has_demo=True).items():
            print(f"| {move} | {took:.0f} ms |", flush=True)
        if options.quick:
            return
        print("\n| Input | What grows with it | Small | Large | Growth | Linear |\n|---|---|--:|--:|--:|---|")
        for name in options.inputs or inputs:
            small, large = inputs[name]["small"], inputs[name]["small"] * FACTOR
            times = [timed(replace(Sizes(), **{name: amount})) for amount in (small, large)]
            print_growth(f"{small:,} → {large:,} {inputs[name]['unit']}", *times)
        print(f"\nAll else takes under {LEAST_MILLISECONDS} ms, or grows less than {LEAST_GROWTH} times.")
        print(setting(scratch))


if __name__ == "__main__":
    main()
