"""A run with steps and no agent: the test edits the files, and asks the gate."""

import json
from collections.abc import Callable

from rig.calculators import Files
from rig.project import Json, Project
from rig.toolchains import digests

STEPS = ".agnt/work/steps.md"
ALSO_BEFORE = ("open", "its test also passes on the code from before this run")


def proven(test: str) -> tuple[str, str]:
    return "proven", f"{test} passes now, and failed on the starting code"


def begin(project: Project, files: Files, set_up: Callable[[Project], None], checks: list[Json], task: str) -> None:
    project.git("rm", "-r", "--quiet", "src", "test")
    project.write(files)
    set_up(project)
    project.workflow({"work": {"prompt": "Do the work.", "checks": checks}}, unproven="show")
    (project.scratch / "task.md").write_text(task)
    project.succeed("agnt", "start", "--task-file", project.scratch / "task.md")


def begin_steps(
    project: Project, files: Files, set_up: Callable[[Project], None], command: str, tests: dict[str, str]
) -> None:
    """`tests` has each step, and the test that is given as its proof."""
    steps = {f"{number}. {text}\n": test for number, (text, test) in enumerate(tests.items(), 1)}
    begin(project, files, set_up, [{"tests": command}, {"steps": STEPS}], "".join(steps))
    project.write({STEPS: "".join(f"{step}   test: {test}\n" for step, test in steps.items())})


def check_without_a_trace(project: Project, command: str) -> Json:
    # The gate also runs the tests in the project, so their caches have to be there already.
    project.run("sh", "-c", command)
    before = digests(project)
    answer: Json = json.loads(project.run("agnt", "check", "--json").stdout)
    for log in sorted(project.root.glob(".agnt/**/*.log")):
        print(log.read_text())
    assert sorted(digests(project).items() ^ before.items()) == []
    return answer


def findings(project: Project, command: str) -> list[tuple[str, str]]:
    """Each step's status, and its caveat or else its finding."""
    steps = check_without_a_trace(project, command)["steps"]
    return [(step["status"], step.get("caveat") or step["finding"]) for step in steps]
