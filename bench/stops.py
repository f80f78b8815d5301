#!/usr/bin/env python3
"""Times a stop in a project of yours against its own checks, and prints a Markdown table. Needs Linux and git.

  bench/stops.py ../shop --agnt target/release/agnt --job a.patch a.request a.proofs --long-job b.patch …

The project has had `agnt init`, its packages are installed and its gate is green. Use a clone that you can spare:
patches are applied and taken back in place, and the runs are stored there.

A job is three files: a patch, the request, and a proof for each step, one a line. A job of one short sentence needs no
proof. Every measurement puts a new number in place of 1234567890 in the patch, so have that in a source file and in a
test's data. Then neither agnt nor a tool has seen the code, while build caches are as warm as after any edit.

The gate is the project's, but its reader is a command that gives those proofs at once, so no model's time is counted.
Each time is a median of shuffled rounds, after one that warms the caches. Every stop must end in a plain acceptance.
"""

import argparse
import ctypes
import json
import os
import random
import resource
import shlex
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from bench import ENVIRONMENT, Case, Row, milliseconds, print_table, race, setting, sh

Json = dict[str, Any]

PLACEHOLDER = "1234567890"
PASSED = "bench: all passed"
PR_SET_CHILD_SUBREAPER = 36


@dataclass
class Job:
    patch: str
    request: str
    proofs: list[str]

    @staticmethod
    def read(patch: Path, request: Path, proofs: Path) -> "Job":
        job = Job(patch.read_text(), request.read_text().strip(), proofs.read_text().splitlines())
        if PLACEHOLDER not in job.patch:
            sys.exit(f"{patch} must contain {PLACEHOLDER}, or every round would find the results of the one before")
        return job

    def answer(self, has_steps: bool) -> Json:
        """The reader's. Prose has no steps until the reader quotes it."""
        if not has_steps:
            return {"steps": [{"quote": self.request, "verdict": "done", "proof": self.proofs, "why": "It is there."}]}
        steps = enumerate(self.proofs, 1)
        return {"steps": [{"number": n, "verdict": "done", "proof": line, "why": "It is there."} for n, line in steps]}


@dataclass
class Timed(Case):
    """A case with its CPU time. `verify` exits if what the case left behind is wrong."""

    verify: Callable[[], None] = lambda: None
    wall_times: list[float] = field(default_factory=list)
    cpu_times: list[float] = field(default_factory=list)

    @property
    def seconds(self) -> float:
        return median(self.wall_times[1:])

    @property
    def cpu_seconds(self) -> float:
        return median(self.cpu_times[1:])

    def run(self, launch: Callable[[Case, int], float]) -> float:
        def launch_counted(case: Case, output: int) -> float:
            before = cpu_of_children()
            took = launch(case, output)
            self.cpu_times.append(cpu_of_children() - before)
            self.wall_times.append(took / 1000)
            return took

        took = super().run(launch_counted)
        self.verify()
        return took


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def command_of(check: Json) -> str | None:
    """As a line for a shell. An app has none, since only agnt loads its pages."""
    command = check.get("tests") or check.get("run")
    if not command:
        return None
    variables = [f"{name}={shlex.quote(value)}" for name, value in ({"CI": "true"} | check.get("env", {})).items()]
    return f"(cd {shlex.quote(check.get('dir', '.'))} && export {' '.join(variables)} && {command})"


class Checkout:
    """The project, with at most one job applied. Closing it takes back the job and the benchmark's own files."""

    def __init__(self, root: Path, agnt: Path, scratch: Path) -> None:
        self.root, self.agnt, self.scratch = root, agnt, scratch
        self.workflow: Json = json.loads((root / ".agnt/workflow.json").read_text())
        self.checks: list[Json] = self.workflow["states"][self.workflow["initial"]]["checks"]
        self.verdicts: dict[str, None] = {}
        self.undo = ExitStack()

    def close(self) -> None:
        self.undo.close()

    def sh(self, *words: str | Path) -> str:
        return sh(*words, cwd=self.root, env=ENVIRONMENT)

    def create(self, name: str, text: str) -> None:
        path = self.root / name
        path.parent.mkdir(exist_ok=True)
        with path.open("x") as file:
            file.write(text)
        self.undo.callback(path.unlink)

    def event(self, **event: object) -> str:
        session = {"session_id": "bench", "cwd": str(self.root), "permission_mode": "default"}
        return json.dumps(event | session | {"transcript_path": str(self.scratch / "transcript.jsonl")})

    def shell_event(self, line: str) -> str:
        return self.event(hook_event_name="PreToolUse", tool_name="Bash", tool_input={"command": line})

    def apply(self, job: Job) -> None:
        patch = self.scratch / "job.patch"
        patch.write_text(job.patch.replace(PLACEHOLDER, str(random.randrange(10**9, 2 * 10**9))))
        self.sh("git", "apply", patch)
        self.undo.callback(self.sh, "git", "apply", "--reverse", patch)

    def edit(self, job: Job) -> None:
        """The job, outside any run."""
        self.undo.close()
        self.apply(job)

    def work(self, job: Job, checks: list[Json]) -> None:
        """The job, as an agent's work in a new run with this gate."""
        self.undo.close()
        answer = self.scratch / "answer.json"
        reader = {"reader": f"cat >/dev/null; cat {shlex.quote(str(answer))}"}
        gate = [check | reader if check.get("reader") else check for check in checks]
        state = self.workflow["states"][self.workflow["initial"]] | {"checks": gate}
        states = self.workflow["states"] | {self.workflow["initial"]: state}
        self.create(".agnt/workflows/bench.json", json.dumps(self.workflow | {"states": states}))
        # The starting code is new too, or agnt could remember what it once did.
        self.create("bench-round.txt", f"{random.random()}\n")
        self.sh(self.agnt, "start", "--workflow", "bench", "--", job.request)
        self.undo.callback(self.sh, self.agnt, "state", "reset")
        call = self.shell_event("git apply job.patch")
        Case([str(self.agnt), "hook"], self.root, call, "The run is in state").run(milliseconds)
        steps = json.loads(self.sh(self.agnt, "state", "--json")).get("steps")
        answer.write_text(json.dumps(job.answer(has_steps=bool(steps))))
        self.apply(job)

    def verify(self, proofs: int) -> None:
        """A stop that left something unchecked would be fast for no good reason."""
        report = json.loads(self.sh(self.agnt, "report", "--format", "json"))
        proven = sum(step["status"] == "proven" for step in report["steps"])
        passed = {check["name"] for check in report["checks"] if check["outcome"] == "passed"}
        skipped = {check["name"] for check in report["checks"]} - passed - {"steps"}
        is_unchecked = any("not checked" in note for note in report["notes"])
        if report["tone"] != "good" or proven != proofs or skipped or is_unchecked:
            said = self.sh(self.agnt, "report")
            sys.exit(f"the stop should have passed every check and proven every step, and its report is:\n{said}")
        self.verdicts[report["headline"]] = None

    def script(self, job: Job, lines: list[str]) -> Timed:
        shell = [shutil.which("bash") or "/bin/bash", "-o", "pipefail", "-c"]
        words = [*shell, " && ".join([*lines, f"echo {PASSED}"])]
        return Timed(words, self.root, says=PASSED, prepare=partial(self.edit, job))

    def stop(self, job: Job, checks: list[Json]) -> Timed:
        event = self.event(hook_event_name="Stop", stop_hook_active=False)
        case = Timed([str(self.agnt), "hook"], self.root, event, "agnt: accepted.")
        case.prepare = partial(self.work, job, checks)
        case.verify = partial(self.verify, len(job.proofs) if any("steps" in check for check in checks) else 0)
        return case

    def check_then_stop(self, job: Job) -> tuple[Timed, Timed]:
        """The agent's `agnt check`, which is its hook event and then the command, and the stop that runs it first."""
        line = f'"$0" hook && CLAUDECODE=1 "$0" check </dev/null && echo {PASSED}'
        check = Timed(["/bin/sh", "-c", line, str(self.agnt)], self.root, self.shell_event("agnt check"), PASSED)
        stop = self.stop(job, self.checks)
        check.prepare, stop.prepare = stop.prepare, partial(check.run, milliseconds)
        return check, stop


def measure(checkout: Checkout, job: Job, long_job: Job, rounds: int) -> Iterator[Row]:
    commands = {check.get("tests") or check["run"]: line for check in checkout.checks if (line := command_of(check))}
    apps = {f"The app `{check['app']}`": checkout.stop(job, [check]) for check in checkout.checks if "app" in check}
    alone = {f"`{command}`": checkout.script(job, [line]) for command, line in commands.items()} | apps
    script = checkout.script(job, [line for check in checkout.checks if (line := command_of(check))])
    stop, long_stop = checkout.stop(job, checkout.checks), checkout.stop(long_job, checkout.checks)
    check, checked_stop = checkout.check_then_stop(job)
    race([*alone.values(), script, stop, long_stop, checked_stop], rounds)

    for name, case in alone.items():
        yield f"{name}, alone", None, case.seconds, "s", f"{case.cpu_seconds:.2f} s of CPU"
    in_turn = sum(case.seconds for case in [script, *apps.values()])
    cpu = sum(case.cpu_seconds for case in [script, *apps.values()])
    yield "A script of them all, in turn", None, in_turn, "s", f"{cpu:.2f} s of CPU"

    slowest, cores = max(case.seconds for case in alone.values()), len(os.sched_getaffinity(0))
    least = max(slowest, cpu / cores)
    yield f"The least that {cores} cores allow, against the slowest check", None, least / slowest, "×", f"{least:.2f} s"
    for name, target, case, base in [
        ("A stop, against the slowest check", 1.2, stop, slowest),
        ("A stop, against the least that the cores allow", None, stop, least),
        ("A stop, against the script", 1, stop, in_turn),
        (f"A stop with {len(long_job.proofs)} proofs, against the slowest check", 2, long_stop, slowest),
        ("The agent's `agnt check` with its hook event, against the slowest check", None, check, slowest),
        ("A stop after that, against the slowest check", 0.05, checked_stop, slowest),
    ]:
        yield name, target, case.seconds / base, "×", f"{case.seconds:.2f} s, with {case.cpu_seconds:.2f} s of CPU"


def install(agnt: Path, scratch: Path) -> Path:
    """A copy on PATH, so that a build meanwhile changes nothing. The project's tools get the caller's environment."""
    (scratch / "bin").mkdir()
    ENVIRONMENT.update(os.environ, PATH=f"{scratch / 'bin'}:{os.environ['PATH']}")
    # An app's server and browser are ended without being waited for. Their CPU time counts only if they are adopted.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    return Path(shutil.copy(agnt, scratch / "bin/agnt"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add, files = parser.add_argument, ("PATCH", "REQUEST", "PROOFS")
    add("project", type=Path, help="the folder that has .agnt/")
    add("--agnt", type=Path, required=True, metavar="FILE", help="a release binary")
    add("--job", type=Path, required=True, nargs=3, metavar=files, help="a small job")
    add("--long-job", type=Path, required=True, nargs=3, metavar=files, help="a job of ten steps")
    add("--rounds", type=int, default=5, metavar="N", help="(default: %(default)s)")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    job, long_job = Job.read(*options.job), Job.read(*options.long_job)

    with tempfile.TemporaryDirectory(prefix="agnt-bench-") as folder:
        scratch = Path(folder).resolve()
        with closing(Checkout(options.project.resolve(), install(options.agnt, scratch), scratch)) as checkout:
            print_table(measure(checkout, job, long_job, options.rounds))
        print("\nThe stops said:\n", *(f"- {verdict}" for verdict in checkout.verdicts), sep="\n")
        print(f"\nMedians of {options.rounds} rounds. {setting(scratch)}")


if __name__ == "__main__":
    main()
