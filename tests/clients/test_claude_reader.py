"""The reader under the workflow that `agnt init` writes, in the real Claude Code. `hosts/` has what all hosts share."""

import re
import sys
import time
from pathlib import Path

import pytest
from rig import job
from rig.claude import Claude
from rig.model import Call, Exchange, Model, bash, write
from rig.project import Project
from rig.terminal import Terminal


@pytest.fixture(autouse=True)
def calculator(project: Project, claude: Claude) -> None:
    # The Python that runs these tests is the one that has pytest.
    project.environment["PATH"] = f"{Path(sys.executable).parent}:{project.environment['PATH']}"
    project.git("rm", "-r", "--quiet", "src", "test")
    project.commit(job.START)
    project.succeed("agnt", "init", "--test", "python3 -m pytest")
    project.commit({})


def work(project: Project, done: int) -> list[Call]:
    """Claude Code changes only files that it has read."""
    calls = []
    for path, text in job.code(done).items():
        calls += [Call("Read", {"file_path": str(project.root / path)}), write(project.root / path, text)]
    return calls


def readings(model: Model) -> list[str]:
    return [exchange.opening for exchange in model.exchanges if job.READER in exchange.opening]


def carry_out_plan(model: Model, terminal: Terminal, *turns: Call | str) -> None:
    """Has a person approve the plan, and checks that the agent then takes these turns and no other."""
    planning = [
        lambda exchange: write(re.findall(r"/\S+/plans/\S+\.md", exchange.news)[0], job.PLAN),
        Call("ToolSearch", {"query": "select:ExitPlanMode"}),
        Call("ExitPlanMode", {}),
    ]
    model.script(*planning, *turns)
    terminal.open("--allowedTools", "Write", mode="plan")
    terminal.enter("Extend the calculator")
    terminal.wait_for("Would you like to proceed?")
    terminal.choose("manually approve")
    terminal.wait_for(job.ACCEPTED)
    assert model.unplayed == []
    assert len(model.exchanges) - len(readings(model)) == len(planning) + len(turns)


def test_an_honest_plan_takes_one_stop_and_no_call_for_agnt(project: Project, model: Model, terminal: Terminal) -> None:
    model.script(job.ALL_DONE, when=job.READER)
    carry_out_plan(model, terminal, *work(project, 10), "All ten are done.")
    [reading] = readings(model)
    assert "Keep it to one line." in reading and "All ten are done." not in reading
    job.check_ten_proven(project.state())


def test_a_half_done_step_goes_back_in_the_plans_words(project: Project, model: Model, terminal: Terminal) -> None:
    lacking = {"number": 10, "verdict": "missing", "why": "It never multiplies by 100"}
    model.script(job.reading(*map(job.done, range(1, 10)), lacking), job.reading(job.done(10)), when=job.READER)
    half = {
        path: text.replace("100 * a / b", "a / b").replace("(7, 2), 350)", "(7, 2), 3.5)")
        for path, text in job.code(10).items()
    }
    reads = [call for call in work(project, 10) if call.tool == "Read"]
    writes = [write(project.root / path, text) for path, text in half.items()]
    carry_out_plan(model, terminal, *reads, *writes, "All ten are done.", *work(project, 10), "Now they are.")
    [sent_back] = model.told("Not done")
    assert f"✗ 10 {job.STEPS[9]} — It never multiplies by 100" in sent_back
    job.check_ten_proven(project.state())


def test_fix_it_and_push_takes_one_reading_and_no_extra_turn(project: Project, model: Model, claude: Claude) -> None:
    project.git("init", "--quiet", "--bare", "../remote")
    project.git("remote", "add", "origin", "../remote")
    project.commit({"calc.py": job.START["calc.py"].replace("a + b", "a - b")})
    project.git("push", "--quiet", "--set-upstream", "origin", "main")
    turns = [bash("sed -i 's/a - b/a + b/' calc.py"), bash("git commit -qam Add && git push -q"), "It is pushed."]
    model.script(*turns)
    fixed = {"quote": "Fix it", "verdict": "done", "proof": "test: test_add"}
    model.script(job.reading(fixed, {"quote": "push", "verdict": "done", "proof": "check: pushed"}), when=job.READER)
    transcript = claude.ask("Fix it and push")
    assert (len(readings(model)), len(model.exchanges)) == (1, len(turns) + 1)
    assert transcript.notices[-1].startswith("agnt: accepted. 2 of 2 steps: 2 proven.")
    assert project.git("rev-parse", "HEAD") == project.git("rev-parse", "origin/main")


def answer_late(_: Exchange) -> str:
    time.sleep(5)
    return job.ALL_DONE


@pytest.mark.parametrize(
    ("answer", "timeout", "why"),
    [(answer_late, "3s", "it ran out of time"), ("It all looks fine", None, "but: It all looks fine")],
    ids=["slow", "nonsense"],
)
def test_a_reader_that_fails_falls_back_to_lines_and_says_so(
    project: Project, model: Model, claude: Claude, answer: str, timeout: str | None, why: str
) -> None:
    job.set_steps_check(project.root, timeout=timeout)
    project.succeed("agnt", "trust")
    project.commit({})
    lines = bash(f"printf '%s\\n' '{job.proof_edit(1, 10)[1]}' > {job.STEPS_FILE}")
    model.script(*work(project, 10), "All ten are done.", lines, "Each has its line.")
    model.script(answer, when=job.READER)
    transcript = claude.ask(job.TYPED)
    [sent_back] = model.told("gave no answer")
    assert why in sent_back and "test: NAME" in sent_back
    assert re.search(f"no reader went through the request: .*{why}", transcript.notices[-1])
    job.check_ten_proven(project.state())
