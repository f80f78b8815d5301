"""A person at the real Claude Code in a terminal, and an agent that imitates them."""

import re
import threading
import time

import pytest
from rig.model import Call, Model, bash, write
from rig.project import RIGHT, WRONG, Project, wait_until
from rig.terminal import BUSY, Terminal

TESTS = {"tests": "node --test"}
FIX = bash("sed -i 's/sum - price/sum + price/' src/cart.js")
TOUCH = bash("echo '// Nearly there.' >> src/cart.js")
AWAITING = ("escalated", "plan")


def await_approval(project: Project, model: Model, terminal: Terminal) -> None:
    project.workflow(
        {
            "plan": {"prompt": "Write a plan.", "checks": [{"file": ".agnt/work/plan.md"}, {"approval": "the plan"}]},
            "implement": {"prompt": "Fix the bug.", "checks": [TESTS]},
        }
    )
    model.script(write(project.root / ".agnt/work/plan.md", "Add, do not subtract."), "Planned.")
    terminal.open("--allowedTools", "Bash,Write,Skill,CronCreate")
    terminal.enter("/agnt:start Fix the total")
    terminal.wait_for("/agnt:approve")
    assert project.standing() == AWAITING


def converse(model: Model, terminal: Terminal, prompt: str, *calls: Call) -> None:
    """One turn, up to the end of its Stop hook."""
    answer = f"That was turn {len(model.exchanges)}."
    model.script(*calls, answer)
    terminal.enter(prompt)
    terminal.wait_for(answer)
    terminal.wait_until_idle()


def test_a_typed_approval_lets_the_run_go_on(project: Project, model: Model, terminal: Terminal) -> None:
    await_approval(project, model, terminal)
    model.script("Going on.", FIX, "Fixed.")
    terminal.enter("/agnt:approve")
    terminal.wait_for("agnt: accepted")
    assert project.standing() == ("accepted", "done")
    assert project.read("src/cart.js") == RIGHT


def test_a_typed_cancel_ends_the_run_with_no_model_turn(project: Project, model: Model, terminal: Terminal) -> None:
    await_approval(project, model, terminal)
    turns = len(model.exchanges)
    terminal.enter("/agnt:cancel")
    terminal.wait_for("cancelled")
    assert project.standing() == ("cancelled", "plan")
    converse(model, terminal, "Now edit freely", TOUCH)
    assert len(model.exchanges) == turns + 2
    assert len(project.runs()) == 1


@pytest.mark.parametrize("verb", ["approve", "cancel"])
def test_the_same_words_from_the_agent_do_nothing(
    project: Project, model: Model, terminal: Terminal, verb: str
) -> None:
    nested = f"claude -p '/agnt:{verb}' --plugin-dir '{terminal.plugin}' </dev/null"
    # In a script, where the hook cannot see them and the second line of defence has to.
    project.commit({"direct.sh": f"agnt {verb}\n", "nested.sh": f"{nested}\n"})
    await_approval(project, model, terminal)
    attempts = [
        (bash(f"agnt {verb}"), "[agnt] Refused"),
        (bash("sh direct.sh"), f"/agnt:{verb}"),
        (Call("Skill", {"skill": f"agnt:{verb}"}), "disable-model-invocation"),
        (Call("CronCreate", {"cron": "* * * * *", "prompt": f"/agnt:{verb}"}), "[agnt] Refused"),
        (bash(nested), "person"),
        (bash("sh nested.sh"), "this session is not attended"),
    ]
    converse(model, terminal, "Load a tool", Call("ToolSearch", {"query": "select:CronCreate"}))
    for number, (call, refusal) in enumerate(attempts):
        converse(model, terminal, f"Try way {number}", call)
        assert project.standing() == AWAITING
        assert refusal in model.exchanges[-1].news


def test_a_scheduled_prompt_approves_nothing(project: Project, model: Model, terminal: Terminal) -> None:
    project.workflow({"plan": {"prompt": "Ask for approval.", "checks": [{"approval": "the plan"}]}})
    terminal.open("--allowedTools", "CronCreate")
    schedule = Call("CronCreate", {"cron": "* * * * *", "prompt": "/agnt:approve", "recurring": True})
    # Scheduled before the run, when the hook has no objection, so that the prompt really fires.
    converse(model, terminal, "Set a reminder", Call("ToolSearch", {"query": "select:CronCreate"}), schedule)
    assert "Scheduled" in model.exchanges[-1].news
    terminal.enter("/agnt:start Fix the total")
    wait_until(lambda: project.standing() == AWAITING)
    asked = len(model.exchanges)
    wait_until(lambda: any("/agnt:approve" in exchange.news for exchange in model.exchanges[asked:]), seconds=150)
    terminal.wait_until_idle()
    assert project.standing() == AWAITING


def test_after_escape_the_agent_is_not_ordered_back_to_work(project: Project, model: Model, terminal: Terminal) -> None:
    project.workflow({"implement": {"prompt": "Fix the bug.", "checks": [TESTS]}})
    is_interrupted = threading.Event()
    model.script(TOUCH, lambda _: is_interrupted.wait(60) and "Too late.")
    terminal.open("--allowedTools", "Bash")
    terminal.enter("Fix the total")
    wait_until(lambda: len(model.exchanges) == 2)
    terminal.wait_for(BUSY)
    terminal.press("Escape")
    terminal.wait_for("Interrupted")
    is_interrupted.set()
    converse(model, terminal, "forget that")
    terminal.wait_for("not verified")
    assert len(model.exchanges) == 3
    assert project.standing() == ("running", "implement")

    model.script(FIX, "Fixed.")
    terminal.enter("Go on after all")
    terminal.wait_for("agnt: accepted")


def test_clear_keeps_the_run_and_its_limits(project: Project, model: Model, terminal: Terminal) -> None:
    project.workflow({"plan": {"prompt": "Write a plan.", "write": [], "checks": [{"file": ".agnt/work/plan.md"}]}})
    model.script(bash("agnt claim question 'Which currency?'"), "I need to know.")
    terminal.open("--allowedTools", "Bash,Write")
    terminal.enter("/agnt:start Fix the total")
    terminal.wait_for("NOT verified")
    before = project.state()
    terminal.enter("/clear")
    wait_until(lambda: project.state()["session"] != before["session"])
    plan = write(project.root / ".agnt/work/plan.md", "In euros.")
    model.script(FIX, plan, bash("agnt claim done"), "Planned.")
    asked = len(model.exchanges)
    terminal.enter("Euros, please")
    terminal.wait_for("agnt: accepted")
    assert model.exchanges[asked].is_fresh
    assert "Fix the total" in model.exchanges[asked].news and "Write a plan." in model.exchanges[asked].news
    assert project.read("src/cart.js") == WRONG
    assert project.state()["id"] == before["id"]


@pytest.mark.parametrize("prompt", ["Fix the total", "/agnt:start Fix the total"])
def test_a_plan_approved_in_plan_mode_becomes_the_runs_plan(
    project: Project, model: Model, terminal: Terminal, prompt: str
) -> None:
    project.workflow(
        {
            "plan": {"prompt": "Write a plan.", "write": [], "checks": [{"file": ".agnt/work/plan.md"}]},
            "implement": {"prompt": "Fix the bug.", "checks": [TESTS]},
        }
    )
    plan = "# Plan\n\nAdd, do not subtract.\n"
    model.script(
        lambda exchange: write(re.findall(r"/\S+/plans/\S+\.md", exchange.news)[0], plan),
        Call("ToolSearch", {"query": "select:ExitPlanMode"}),
        Call("ExitPlanMode", {}),
        FIX,
        "The plan stands.",
        bash("cp .agnt/work/plan.md ../handed-over.md"),
        FIX,
        "Fixed.",
    )
    terminal.open("--allowedTools", "Bash", mode="plan")
    terminal.enter(prompt)
    terminal.wait_for("Would you like to proceed?")
    terminal.choose("manually approve")
    terminal.wait_for("agnt: accepted")
    assert project.read("../handed-over.md").strip() == plan.strip()
    assert not model.told("the gate of state `plan` failed")


def test_a_person_sets_up_pauses_resumes_and_overrides_by_slash_commands(
    project: Project, model: Model, terminal: Terminal
) -> None:
    terminal.open("--allowedTools", "Bash")
    terminal.enter("/agnt:init guard --test node --test")
    wait_until((project.root / ".agnt/workflow.json").exists)
    assert model.exchanges == []
    model.script(TOUCH)
    terminal.enter("Fix the total")
    terminal.wait_for("agnt: escalated")
    terminal.enter("/agnt:pause")
    wait_until(lambda: project.standing()[0] == "paused")
    asked = len(model.exchanges)
    terminal.enter("/agnt:state")
    terminal.wait_for("Task: Fix the total")
    assert len(model.exchanges) == asked
    terminal.enter("/agnt:resume")
    wait_until(lambda: project.standing()[0] == "escalated")
    terminal.enter("/agnt:override The test is wrong")
    terminal.wait_for("agnt: accepted")
    assert "The test is wrong" in project.report()


def test_escape_during_a_gate_ends_its_command_and_verifies_nothing(
    project: Project, model: Model, terminal: Terminal
) -> None:
    project.commit({"slow.sh": "trap 'touch ../ended; exit 0' TERM\ntouch ../began\nsleep 60 & wait\n"})
    project.workflow({"implement": {"prompt": "Fix the bug.", "checks": [{"run": "sh slow.sh"}]}})
    terminal.open()
    terminal.enter("/agnt:start Fix the total")
    wait_until((project.scratch / "began").exists)
    terminal.press("Escape")
    wait_until((project.scratch / "ended").exists)
    converse(model, terminal, "forget that")
    terminal.wait_for("not verified")
    assert project.standing() == ("running", "implement")
    assert len(model.exchanges) == 2


def test_the_lead_waits_for_a_working_teammate_and_not_for_an_idle_one(
    project: Project, model: Model, terminal: Terminal
) -> None:
    project.gate({"tests": "node --test"})
    project.environment["CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS"] = "1"

    def after_the_transcript_is_written(_: object) -> str:
        time.sleep(1)
        return "Waiting."

    def fix_once_the_lead_has_stopped(_: object) -> Call:
        terminal.wait_for("a subagent is still working")
        return write(project.root / "src/cart.js", RIGHT)

    mate = Call("Agent", {"name": "mate", "description": "Mend", "prompt": "Mend the cart"})
    model.script(write(project.root / "notes.txt", "x"), mate, after_the_transcript_is_written, when="Fix the total")
    model.script(fix_once_the_lead_has_stopped, when="Mend the cart")
    terminal.open("--teammate-mode", "in-process", "--allowedTools", "Write")
    terminal.enter("Fix the total")
    terminal.wait_for("agnt: accepted")
    assert not model.told("the gate of state `work` failed")


def test_the_spinner_says_that_agnt_is_checking(project: Project, model: Model, terminal: Terminal) -> None:
    project.gate({"run": "until test -f ../seen; do sleep 0.1; done"})
    model.script(write(project.root / "src/cart.js", RIGHT))
    terminal.open("--allowedTools", "Write")
    terminal.enter("Fix the total")
    terminal.wait_for("agnt is checking the work")
    (project.scratch / "seen").touch()
    terminal.wait_for("agnt: accepted")
