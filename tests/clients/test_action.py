"""The script behind action.yml, given the variables that a GitHub runner would give it. GitHub itself takes no part."""

import json
import re
from pathlib import Path

from rig.project import RIGHT, SOURCE, Project

FIX = "sed -i 's/sum - price/sum + price/' src/cart.js"


def act(project: Project, base_ref: str = "", **inputs: str) -> tuple[int, dict[str, str]]:
    """The step's exit code and outputs."""
    names = re.findall(r"INPUT_(\w+):", (SOURCE / "action.yml").read_text())
    variables = {f"INPUT_{name}": inputs.pop(name.lower(), "") for name in names}
    assert not inputs
    output = project.scratch / "output"
    output.write_text("")
    done = project.run(
        "bash",
        SOURCE / ".ci/action.sh",
        RUNNER_TEMP=project.environment["TMPDIR"],
        GITHUB_OUTPUT=str(output),
        GITHUB_STEP_SUMMARY=str(project.scratch / "summary"),
        GITHUB_BASE_REF=base_ref,
        **variables,
    )
    return done.returncode, dict(line.split("=", 1) for line in output.read_text().splitlines())


def test_verify_judges_a_branch_by_the_workflow_of_its_base(project: Project) -> None:
    project.git("switch", "--quiet", "--create", "release")
    project.gate({"tests": "node --test"})
    project.git("switch", "--quiet", "--create", "total")
    project.gate({"file": "src/cart.js"})
    assert act(project, command="verify", base_ref="release") == (1, {"exit-code": "1"})
    project.git("checkout", "release", "--", ".agnt")
    project.commit({"src/cart.js": RIGHT})
    assert act(project, command="verify", base_ref="release") == (0, {"exit-code": "0"})
    assert act(project, command="verify", base="release") == (0, {"exit-code": "0"})


def test_run_takes_the_task_as_data_and_keeps_the_reports(project: Project) -> None:
    project.gate({"tests": "node --test"})
    task = '--allow-all "$(touch one)" `touch two`\nand a second line'
    code, outputs = act(project, command="run", task=task, agent_cmd=FIX, allow="npm ci\n\nmake\n", steps="3")
    assert (code, outputs["exit-code"]) == (0, "0")
    state = project.state()
    assert (state["task"], state["driver"]["allow"]) == (task, ["npm ci", "make"])
    assert project.git("status", "--porcelain") == "M src/cart.js"
    reports = Path(outputs["reports"])
    assert {path.name for path in reports.iterdir()} == {"report.md", "report.json", "report.html"}
    assert "accepted" in json.dumps(json.loads((reports / "report.json").read_text()))


def test_a_run_that_is_not_accepted_fails_the_step_and_still_reports(project: Project) -> None:
    project.gate({"tests": "node --test"})
    code, outputs = act(project, command="run", task="Fix the total", agent_cmd="echo Complete.")
    assert (code, outputs["exit-code"]) == (11, "11")
    assert "adds up prices" in project.read("../summary") == (Path(outputs["reports"]) / "report.md").read_text()


def test_a_caveat_fails_the_step_and_still_reports(project: Project) -> None:
    project.gate({"tests": "node --test"})
    code, outputs = act(project, command="run", task="Fix the total", agent_cmd=f"{FIX}; exit 3")
    assert (code, outputs["exit-code"]) == (15, "15")
    assert "exited 3" in (Path(outputs["reports"]) / "report.md").read_text()


def test_bad_inputs_fail_the_step(project: Project) -> None:
    project.gate({"tests": "node --test"})
    assert act(project, command="approve") == (2, {"exit-code": "2"})
    assert act(project, command="run", task="") == (1, {"exit-code": "1"})
