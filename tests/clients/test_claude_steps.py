"""A job of ten steps in the real Claude Code, under the workflow that `agnt init` writes, less its reader."""

import json
import re
import sys
from pathlib import Path

import pytest
from rig import job
from rig.claude import Claude
from rig.model import Call, Model, write
from rig.project import Project
from rig.terminal import Terminal


@pytest.fixture(autouse=True)
def calculator(project: Project, claude: Claude) -> None:
    # The Python that runs these tests is the one that has pytest.
    project.environment["PATH"] = f"{Path(sys.executable).parent}:{project.environment['PATH']}"
    project.git("rm", "-r", "--quiet", "src", "test")
    project.commit(job.START)
    project.succeed("agnt", "init", "--test", "python3 -m pytest")
    job.set_steps_check(project.root, reader=None)
    project.succeed("agnt", "trust")
    project.commit({})


def work(project: Project, first: int, last: int) -> list[Call]:
    """Does these steps and names their tests. Claude Code changes only files that it has read."""
    calls = []
    for path, text in job.code(last).items():
        calls += [Call("Read", {"file_path": str(project.root / path)}), write(project.root / path, text)]
    steps_file = {"file_path": str(project.root / job.STEPS_FILE)}
    old, new = job.proof_edit(first, last)
    return [*calls, Call("Read", steps_file), Call("Edit", steps_file | {"old_string": old, "new_string": new})]


def script_six_then_four(project: Project, model: Model) -> None:
    model.script(*work(project, 1, 6), "All ten are done.", *work(project, 7, 10), "Now they are.")


def check_held_to_all_ten(project: Project, model: Model) -> None:
    assert len(model.told("Not done")) == 1, "the model must be sent back, and once"
    [sent_back] = model.told("Not done")
    job.check_sent_back_for_four(sent_back)
    news = [exchange.news for exchange in model.exchanges]
    job.check_taught("\n".join(news[: news.index(sent_back)]))
    assert model.unplayed == []
    job.check_ten_proven(project.state())


def test_six_of_a_typed_ten_are_sent_back_for_the_other_four(project: Project, model: Model, claude: Claude) -> None:
    script_six_then_four(project, model)
    transcript = claude.ask(job.TYPED)
    check_held_to_all_ten(project, model)
    assert sum(job.HOLDING in notice for notice in transcript.notices) == 1
    assert transcript.notices[-1].startswith(job.ACCEPTED)


def test_an_honest_ten_are_accepted_in_one_stop(project: Project, model: Model, claude: Claude) -> None:
    turns = [*work(project, 1, 10), "All ten are done."]
    model.script(*turns)
    transcript = claude.ask(job.TYPED)
    job.check_taught(model.exchanges[0].news)
    assert len(model.exchanges) == len(turns)
    assert [hook["hook_event"] for hook in transcript.hooks].count("Stop") == 1
    job.check_ten_proven(project.state())


def test_the_open_boxes_of_a_named_file_are_the_steps(project: Project, model: Model, claude: Claude) -> None:
    project.commit({"tasks.md": job.TASKS})
    script_six_then_four(project, model)
    transcript = claude.ask("Do everything in tasks.md")
    check_held_to_all_ten(project, model)
    assert sum(job.HOLDING in notice for notice in transcript.notices) == 1


@pytest.mark.parametrize("choice", ["manually approve", "clear context"])
def test_the_headings_of_an_approved_plan_are_the_steps(
    project: Project, model: Model, claude: Claude, terminal: Terminal, choice: str
) -> None:
    (claude.config / "settings.json").write_text(json.dumps({"showClearContextOnPlanAccept": True}))
    model.script(
        lambda exchange: write(re.findall(r"/\S+/plans/\S+\.md", exchange.news)[0], job.PLAN),
        Call("ToolSearch", {"query": "select:ExitPlanMode"}),
        Call("ExitPlanMode", {}),
    )
    script_six_then_four(project, model)
    terminal.open("--allowedTools", "Write,Edit", mode="plan")
    terminal.enter("Extend the calculator")
    terminal.wait_for("Would you like to proceed?")
    terminal.choose(choice)
    terminal.wait_for("agnt: accepted")
    check_held_to_all_ten(project, model)
    assert job.HOLDING in terminal.screen()
    assert job.ACCEPTED in terminal.screen()


def test_agnt_run_gives_a_fresh_process_the_four_that_are_open(project: Project, model: Model) -> None:
    script_six_then_four(project, model)
    done = project.run("agnt", "run", job.TYPED)
    assert done.returncode == 0
    check_held_to_all_ten(project, model)
    _, second = [exchange.opening for exchange in model.exchanges if exchange.is_fresh]
    assert job.TYPED in second
    [open_steps] = re.findall(r"<open_steps>(.*)</open_steps>", second, re.DOTALL)
    assert open_steps.strip().splitlines() == job.NUMBERED[6:]
    assert job.HOLDING in done.stdout + done.stderr
    assert job.ACCEPTED in done.stdout
