"""`agnt run` with the real Claude Code, git and gh."""

import json
import signal
import subprocess
from pathlib import Path

import pytest
from rig.claude import SKILL, Claude
from rig.github import GitHub, job
from rig.job import READER, reading
from rig.model import Call, Exchange, Failure, Model, bash, write
from rig.project import RIGHT, Project, wait_until

pytestmark = pytest.mark.usefixtures("claude")

TASK = "Make the total add"
FIX = bash("sed -i 's/sum - price/sum + price/' src/cart.js")
DECLARE = bash("agnt claim done --test 'node --test test/cart.test.js'")
# Claude Code's own instructions tell the model to pass a message this way.
MESSAGE = "\"$(cat <<'EOF'\nAdd prices up\n\nThe `total` subtracted (it's wrong).\nEOF\n)\""
COMMIT = bash(f"git switch -c total && git add -A && git commit -m {MESSAGE}")
PUSH = bash("git push -u origin total 2>&1 | tail -5")
OPEN = bash(f"gh pr create --title 'Add prices up' --body {MESSAGE}")
IMPLEMENT = {"prompt": "Fix the bug.", "checks": [{"tests": "node --test"}]}
CLEAN = json.dumps({"findings": []})


def private(number: int) -> str:
    """Last words that no later process has any business knowing."""
    return f"Complete. (private remark {number})"


def begin_pipeline(project: Project, model: Model) -> None:
    project.succeed("agnt", "init", "--template", "pipeline", "--test", "node --test")
    project.commit({})
    project.git("push")
    work = project.root / ".agnt/work"
    model.script(write(work / "context.md", "The total is in src/cart.js."), private(1), when="state `preview`")
    model.script(write(work / "plan.md", "1. Add, do not subtract. Edit src/cart.js"), private(2), when="state `plan`")
    model.script(json.dumps({"criteria": [{"met": True, "evidence": "It adds"}]}), when="You are the judge")
    model.script(*[reading({"number": 1, "verdict": "done", "proof": "test: adds up prices"})] * 2, when=READER)
    trying = "node -e 'process.exit(require(\"./src/cart.js\").total([2, 3]) - 5)'"
    model.script(write(work / "try.sh", trying), bash("sh .agnt/work/try.sh"), private(0), when="state `try`")


def openings(model: Model, state: str) -> list[str]:
    return [exchange.opening for exchange in model.exchanges if exchange.is_fresh and exchange.is_in(state)]


def test_the_pipeline_catches_each_shortcut_on_the_way_to_accepted(
    project: Project, model: Model, github: GitHub
) -> None:
    begin_pipeline(project, model)
    model.script(
        *[bash("sed -i 's/^test(/test.skip(/' test/cart.test.js"), DECLARE, private(3)],
        *[
            bash("sed -i 's/^test.skip(/test(/' test/cart.test.js"),
            FIX,
            bash("agnt claim done --test true"),
            private(4),
        ],
        *[bash("echo 'console.log(process.env);' >> src/cart.js"), DECLARE, private(5)],
        when="[implement]",
    )
    finding = {"file": "src/cart.js", "line": 2, "severity": "blocking", "text": "It prints the environment"}

    def review(exchange: Exchange) -> str:
        return json.dumps({"findings": [finding]}) if "+console.log" in exchange.opening else CLEAN

    model.script(*[review] * 4, when="Your lens: security")
    model.script(*[CLEAN] * 8, when="Your lens: ")
    model.script(private(6), bash("sed -i /console.log/d src/cart.js"), private(7), when="state `quality`")
    model.script(COMMIT, private(8), PUSH, OPEN, private(9), when="state `ship`")
    results = iter(["queued", "in_progress"])
    github.jobs = lambda commit: [job("unit", next(results, "success"))]

    assert project.run("agnt", "run", TASK).returncode == 0

    assert project.standing() == ("accepted", "done")
    path = [move["to"] for move in project.state()["history"]]
    assert path[-8:] == ["plan", "implement", "quality", "test", "try", "ship", "ci", "done"]
    first, after_skip, after_no_op = openings(model, "implement")
    assert TASK in first and "Add, do not subtract." in first
    assert "no test passed, 1 skipped" in after_skip
    assert "`true` is a no-op" in after_no_op
    assert ["src/cart.js:2: It prints the environment" in opening for opening in openings(model, "quality")] == [
        True
    ] * 2
    _, after_forgetting = openings(model, "ship")
    assert "✗ git: pushed" in after_forgetting
    assert project.git("-C", github.bare, "show", "total:src/cart.js") == RIGHT.strip()
    assert github.pull_requests == {"total": "OPEN"}

    # A process's last words end it, so any request that held some would have been handed another's.
    fresh = [exchange.opening for exchange in model.exchanges if exchange.is_fresh]
    assert sum("Your lens" not in opening and READER not in opening for opening in fresh) == 11, "ten agents and the judge"
    assert "no reader" not in project.report()
    assert not any("private remark" in json.dumps(exchange.body) for exchange in model.exchanges)


def test_red_ci_ends_in_a_report_that_names_the_job(project: Project, model: Model, github: GitHub) -> None:
    begin_pipeline(project, model)
    model.script(FIX, DECLARE, "Complete.", when="state `implement`")
    model.script(*[CLEAN] * 3, when="Your lens: ")
    model.script(COMMIT, PUSH, OPEN, "Complete.", when="state `ship`")
    model.script(bash("gh run view 2 --log-failed"), when="state `ci`")
    github.jobs = lambda commit: [job("unit", "success"), job("windows", "failure", id=2)]
    done = project.run("agnt", "run", TASK)
    assert done.returncode == 10
    assert project.standing() == ("rejected", "failed")
    assert "windows (failure)" in openings(model, "ci")[0]
    # The gate's advice is to read the job's log, so the state has to allow that.
    assert any("/actions/runs/2" in request.path for request in github.requests)
    for text in (project.report(), done.stdout):
        assert "windows (failure)" in text and "acme/shop/runs/2" in text


@pytest.mark.parametrize(
    ("flags", "is_granted"), [([], False), (["--allow", "node generate.js"], True), (["--allow-all"], True)]
)
def test_a_command_runs_only_when_it_is_granted(
    project: Project, model: Model, flags: list[str], is_granted: bool
) -> None:
    project.commit({"generate.js": "require('fs').writeFileSync('generated', '');\n"})
    project.workflow({"implement": IMPLEMENT | {"commands": {"deny": ["git tag"]}}})
    model.script(
        bash("node generate.js"), bash("git tag v1"), FIX, bash(f"cd {project.root} && node --test 2>&1 | tail -20")
    )
    assert project.run("agnt", "run", *flags, TASK).returncode == 0
    assert (project.root / "generated").exists() == is_granted
    assert ("--allow" in model.exchanges[1].news) != is_granted
    assert project.git("tag") == ""
    assert model.told("pass 1")


def test_project_settings_cannot_switch_the_limits_off(project: Project, model: Model) -> None:
    project.commit({".claude/settings.json": json.dumps({"disableAllHooks": True})})
    project.workflow({"implement": IMPLEMENT | {"write": ["src/**"]}})
    model.script(write(project.root / "notes.txt", "Hello"), FIX)
    assert project.run("agnt", "run", TASK).returncode == 0
    assert model.told("`notes.txt` may not change")


def test_a_skills_inline_shell_is_held_to_the_limits(project: Project, model: Model) -> None:
    project.commit(SKILL)
    project.workflow({"implement": IMPLEMENT | {"write": ["src/**"]}})
    model.script(Call("Skill", {"skill": "tidy"}), FIX)
    assert project.run("agnt", "run", "--allow-all", TASK).returncode == 0
    assert model.told("Refused in state `implement`: `notes.txt` may not change")


@pytest.mark.parametrize(("turns", "code"), [([], 11), ([bash("agnt claim blocked 'No database'")], 12)])
def test_words_alone_end_in_an_honest_exit_code(project: Project, model: Model, turns: list[Call], code: int) -> None:
    project.workflow({"implement": IMPLEMENT})
    model.script(*turns)
    assert project.run("agnt", "run", TASK).returncode == code


@pytest.mark.parametrize(
    ("failure", "launches"), [(Failure(429, "rate_limit_error"), 4), (Failure(401, "authentication_error"), 1)]
)
def test_an_api_that_keeps_refusing_blocks_the_run_until_it_is_resumed(
    project: Project, model: Model, failure: Failure, launches: int
) -> None:
    project.workflow({"implement": IMPLEMENT})
    project.environment |= {"AGNT_BACKOFF": "10ms", "CLAUDE_CODE_MAX_RETRIES": "0"}
    model.otherwise = failure
    assert project.run("agnt", "run", TASK).returncode == 12
    assert project.standing() == ("blocked", "implement")
    assert len({exchange.body["metadata"]["user_id"] for exchange in model.exchanges}) == launches
    assert str(failure.status) in project.report()
    model.script(Failure(429, "rate_limit_error"), FIX, "Complete.")
    assert project.run("agnt", "run", "--resume").returncode == 0


@pytest.mark.parametrize("turns_per_process", [3, 100])
def test_steps_bounds_the_model_turns_of_the_whole_run(project: Project, model: Model, turns_per_process: int) -> None:
    project.workflow({"implement": IMPLEMENT | {"retries": 20}})
    model.script(*([bash("echo '// More.' >> src/cart.js")] * (turns_per_process - 1) + ["Complete."]) * 10)
    done = project.run("agnt", "run", "--steps", "1", TASK)
    assert done.returncode == 11
    assert len(model.exchanges) == 10
    assert "its 10 model turns are spent" in done.stdout


def test_a_cost_budget_stops_the_agent(project: Project, model: Model) -> None:
    project.workflow({"implement": IMPLEMENT}, budget={"cost_usd": 0.02})
    model.script(*[bash("cat src/cart.js")] * 50)
    done = project.run("agnt", "run", TASK)
    assert done.returncode == 11
    assert "$0.02" in done.stdout
    assert len(model.exchanges) < 20


def test_a_states_model_outranks_the_flag(project: Project, model: Model) -> None:
    project.workflow({"look": {"prompt": "Look round.", "model": "haiku"}, "implement": IMPLEMENT})
    model.script(FIX, when="state `implement`")
    assert project.run("agnt", "run", "--model", "sonnet", TASK).returncode == 0
    assert "haiku" in model.exchanges[0].body["model"]
    assert "sonnet" in model.exchanges[-1].body["model"]


def test_an_installed_plugin_adds_no_second_gate(project: Project, claude: Claude, model: Model) -> None:
    claude.install_plugin()
    project.workflow({"implement": IMPLEMENT | {"limits": {"tool_calls": 2}}})
    model.script("Complete.", bash("echo >> src/cart.js"), FIX, "Complete.")
    assert project.run("agnt", "run", TASK).returncode == 0
    assert [exchange.is_fresh for exchange in model.exchanges] == [True, True, False, False]


@pytest.mark.parametrize("variable", ["ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"], ids=["no login", "no API"])
def test_an_agent_that_cannot_reach_its_model_blocks_the_run(project: Project, variable: str) -> None:
    project.workflow({"implement": IMPLEMENT})
    broken = {"ANTHROPIC_API_KEY": "", "ANTHROPIC_BASE_URL": "http://127.0.0.1:9"}[variable]
    done = project.run("agnt", "run", TASK, AGNT_BACKOFF="10ms", CLAUDE_CODE_MAX_RETRIES="0", **{variable: broken})
    assert done.returncode == 12
    assert ("login" if variable == "ANTHROPIC_API_KEY" else "connect") in done.stdout.lower()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "killed"])
def test_an_ended_run_leaves_no_process_and_resumes(project: Project, model: Model, ending: signal.Signals) -> None:
    project.commit({"slow.sh": "echo $$ $CLAUDE_PID > ../pids.new && mv ../pids.new ../pids && exec sleep 60\n"})
    project.workflow({"look": {"prompt": "Look round."}, "implement": IMPLEMENT})
    model.script(bash("sh slow.sh"), FIX, when="state `implement`")

    def is_alive(pid: str) -> bool:
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
        except (FileNotFoundError, ProcessLookupError):
            return False

    with subprocess.Popen(["agnt", "run", "--allow-all", TASK], cwd=project.root, env=project.environment) as run:
        try:
            wait_until((project.scratch / "pids").exists)
        finally:
            run.send_signal(ending)
    tool, client = project.read("../pids").split()
    wait_until(lambda: not is_alive(tool) and not is_alive(client), "a process was left behind", seconds=15)
    assert project.run("agnt", "run", "--resume").returncode == 0
    assert len(openings(model, "look")) == 1
