"""Plans that a person approves, or does not, in the real Claude Code before its context is cleared."""

import json
import re
import time

import pytest
from rig.claude import Claude
from rig.model import Call, Model, write
from rig.project import RIGHT, Project, wait_until
from rig.terminal import Terminal

PLAN = "# Plan\n\n1. Add, do not subtract\n2. Run the tests\n"


@pytest.fixture
def offered(project: Project, model: Model, claude: Claude, terminal: Terminal) -> Terminal:
    """A terminal that asks whether to go ahead with the plan."""
    project.workflow({"implement": {"prompt": "Fix the bug.", "checks": [{"approval": "the fix"}]}})
    (claude.config / "settings.json").write_text(json.dumps({"showClearContextOnPlanAccept": True}))
    model.script(
        lambda exchange: write(re.findall(r"/\S+/plans/\S+\.md", exchange.news)[0], PLAN),
        Call("ToolSearch", {"query": "select:ExitPlanMode"}),
        Call("ExitPlanMode", {}),
    )
    terminal.open("--allowedTools", "Write", mode="plan")
    terminal.enter("Fix the total")
    terminal.wait_for("Would you like to proceed?")
    return terminal


def test_a_plan_approved_with_a_cleared_context_reaches_the_run(
    project: Project, model: Model, offered: Terminal
) -> None:
    model.script(write(project.root / "src/sum.js", RIGHT), "Fixed.")
    offered.choose("clear context")
    offered.wait_for("/agnt:approve")
    assert project.read(".agnt/work/plan.md") == PLAN


def test_a_rejected_plan_does_not_outlive_a_plain_clear(project: Project, model: Model, offered: Terminal) -> None:
    # A dialog ignores keys for a moment, lest it be answered by accident.
    time.sleep(1)
    offered.press("Escape")
    wait_until(lambda: "Would you like to proceed?" not in offered.screen())
    offered.enter("/clear")
    wait_until(lambda: list(project.root.glob(".git/agnt/cleared-*")))
    model.script(write(project.root / "src/sum.js", RIGHT), "Fixed.")
    offered.enter("Do it another way")
    wait_until(project.runs)
    assert not (project.root / ".agnt/work/plan.md").exists()
