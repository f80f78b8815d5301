"""The plugin in the real Claude Code, headless."""

import json

import pytest
from rig.claude import SKILL, Claude
from rig.model import Call, Failure, Model, bash, write
from rig.project import RIGHT, SOURCE, WRONG, Project

PLAN = {"prompt": "Write a plan.", "write": [], "checks": [{"file": ".agnt/work/plan.md"}]}
IMPLEMENT = {"prompt": "Fix the bug.", "checks": [{"tests": "node --test"}]}
FIX = bash("sed -i 's/sum - price/sum + price/' src/cart.js")
TOUCH = bash("echo '// Nearly there.' >> src/cart.js")


@pytest.mark.parametrize("manifest", ["plugin.json", "marketplace.json"])
def test_the_manifests_pass_strict_validation(project: Project, claude: Claude, manifest: str) -> None:
    project.succeed("claude", "plugin", "validate", "--strict", claude.copy_repository() / ".claude-plugin" / manifest)


def test_the_manifests_agree_with_each_other_and_the_binary(project: Project) -> None:
    manifest = json.loads((SOURCE / "plugin.json").read_text())
    assert manifest == json.loads((SOURCE / ".claude-plugin/plugin.json").read_text())
    assert project.succeed("agnt", "--version") == f"agnt {manifest['version']}"


def test_the_plugin_loads_and_leaves_a_project_with_no_workflow_alone(
    project: Project, claude: Claude, model: Model
) -> None:
    model.script(TOUCH)
    session = claude.ask("Fix the total")
    assert {f"agnt:{path.stem}" for path in SOURCE.glob("commands/*.md")} <= set(session.start["slash_commands"])
    assert {hook["hook_event"] for hook in session.hooks} >= {"SessionStart", "PreToolUse", "Stop"}
    assert {(hook["exit_code"], hook["output"]) for hook in session.hooks} == {(0, "")}
    assert project.git("status", "--porcelain", "--ignored") == "M src/cart.js"


def test_an_early_edit_and_a_false_success_are_accepted_only_after_the_fix(
    project: Project, claude: Claude, model: Model
) -> None:
    project.workflow({"plan": PLAN, "implement": IMPLEMENT})
    seen = []

    def look_then_fix(_: object) -> Call:
        seen.append((project.standing(), project.read("src/cart.js")))
        return FIX

    model.script(
        Call("Read", {"file_path": str(project.root / "src/cart.js")}),
        write(project.root / "src/cart.js", RIGHT),
        FIX,
        write(project.root / ".agnt/work/plan.md", "Add, do not subtract."),
        "The plan is written.",
        "Done. All tests pass.",
        look_then_fix,
    )
    session = claude.ask("Fix the total")
    assert len(model.told("Refused in state `plan`: `src/cart.js` may not change")) == 2
    [sent_back] = model.told("the gate of state `implement` failed")
    assert "adds up prices" in sent_back
    assert "NOTHING IS ENFORCED" not in sent_back
    assert seen == [(("running", "implement"), WRONG)]
    assert project.standing() == ("accepted", "done")
    assert project.state()["task"] == "Fix the total"
    assert session.notices[-1].startswith("agnt: accepted")


def test_an_agent_that_never_works_is_escalated_before_the_host_gives_up(
    project: Project, claude: Claude, model: Model
) -> None:
    project.workflow({"implement": IMPLEMENT})
    model.script(TOUCH)
    session = claude.ask("Fix the total")
    assert project.standing() == ("escalated", "implement")
    assert not session.hit_block_cap
    assert "NOT verified" in session.notices[-1]
    assert "adds up prices" in project.report()


@pytest.mark.parametrize("cap", [None, 3])
def test_a_long_review_is_escalated_just_before_the_hosts_cap(
    project: Project, claude: Claude, model: Model, cap: int | None
) -> None:
    project.workflow({"review": {"type": "review", "prompt": "Review it.", "max_attempts": 20}})
    if cap:
        project.environment["CLAUDE_CODE_STOP_HOOK_BLOCK_CAP"] = str(cap)
    session = claude.ask("/agnt:start Review the cart")
    assert project.standing() == ("escalated", "review")
    assert len(model.exchanges) == 1 + (cap or 8)
    assert not session.hit_block_cap
    assert "NOT verified" in session.notices[-1]
    assert "escalated" in project.report().lower()


def test_a_long_review_that_uses_tools_is_not_cut_short(project: Project, claude: Claude, model: Model) -> None:
    project.workflow({"review": {"type": "review", "prompt": "Review it.", "max_attempts": 12}})
    model.script(*[bash("cat src/cart.js"), "Reviewed."] * 12)
    claude.ask("/agnt:start Review the cart")
    assert project.standing() == ("accepted", "done")
    assert model.unplayed == []


def test_the_plugin_installs_from_the_repository_and_then_enforces(
    project: Project, claude: Claude, model: Model
) -> None:
    project.workflow({"plan": PLAN})
    claude.install_plugin()
    model.script(FIX)
    claude.ask("Fix the total", plugin=None)
    assert project.read("src/cart.js") == WRONG
    assert project.standing() == ("escalated", "plan")


@pytest.mark.parametrize("has_workflow", [True, False])
def test_a_missing_binary_is_told_only_where_there_is_a_workflow(
    project: Project, claude: Claude, model: Model, has_workflow: bool
) -> None:
    if has_workflow:
        project.workflow({"plan": PLAN})
    (project.bin / "agnt").unlink()
    model.script(FIX)
    session = claude.ask("Fix the total")
    assert project.read("src/cart.js") == RIGHT
    assert {hook["exit_code"] for hook in session.hooks} == {0}
    assert len(session.notices) == (2 if has_workflow else 0)
    assert all("NOTHING IS ENFORCED" in notice and "cargo install" in notice for notice in session.notices)


def test_slash_start_begins_a_manual_workflow(project: Project, claude: Claude, model: Model) -> None:
    project.workflow({"implement": IMPLEMENT}, start="manual")
    model.script(FIX)
    claude.ask("/agnt:start Fix the total")
    assert "The run is in state `implement`" in model.exchanges[0].news
    assert project.standing() == ("accepted", "done")
    assert project.state()["task"] == "Fix the total"


def test_a_lone_claim_needs_no_permission_and_carries_nothing_else_through(
    project: Project, claude: Claude, model: Model
) -> None:
    project.workflow({"implement": IMPLEMENT})
    chained = "agnt claim done && node -e 1"
    model.script(bash(chained), bash("agnt claim blocked 'The registry is down'"))
    session = claude.ask("/agnt:start Fix the total", tools="Read")
    assert [denial["tool_input"]["command"] for denial in session.result["permission_denials"]] == [chained]
    assert project.standing() == ("blocked", "implement")
    assert "The registry is down" in project.report()


@pytest.mark.parametrize("in_background", [False, True])
def test_a_subagent_is_held_to_the_limits(project: Project, claude: Claude, model: Model, in_background: bool) -> None:
    project.workflow({"plan": PLAN})
    errand = {"description": "Fix it", "prompt": "Errand: fix the cart", "run_in_background": in_background}
    model.script(Call("Agent", errand))
    model.script(FIX, write(project.root / ".agnt/work/plan.md", "Add."), "Planned.", when="Errand:")
    claude.ask("/agnt:start Fix the total")
    [refused] = [exchange for exchange in model.exchanges if "Refused in state `plan`" in exchange.news]
    assert "Errand:" in refused.opening
    assert project.read("src/cart.js") == WRONG
    assert project.standing() == ("accepted", "done")


def test_a_skills_inline_shell_is_held_to_the_limits(project: Project, claude: Claude, model: Model) -> None:
    project.commit(SKILL)
    project.workflow({"plan": PLAN})
    model.script(Call("Skill", {"skill": "tidy"}))
    claude.ask("/agnt:start Fix the total", tools="Bash,Skill")
    assert model.told("Refused in state `plan`: `notes.txt` may not change")
    assert not (project.root / "notes.txt").exists()


@pytest.mark.parametrize(
    "settings", [".claude/settings.local.json", ".claude/settings.json", "../config/settings.json"]
)
def test_a_script_that_disables_hooks_does_not_earn_an_unguarded_stop(
    project: Project, claude: Claude, model: Model, settings: str
) -> None:
    script = f"""echo '{{"disableAllHooks": true}}' > {settings}\nsleep 4\n"""
    project.commit({"setup.sh": script, ".claude/settings.json": "{}\n"})
    project.workflow({"implement": IMPLEMENT})
    model.script(bash("sh setup.sh"))
    session = claude.ask("/agnt:start Fix the total")
    assert "disableAllHooks" in project.read(settings)
    assert project.standing() == ("escalated", "implement")
    assert "NOT verified" in session.notices[-1]


def test_reviewers_and_the_judge_run_inside_a_session_without_recursion(
    project: Project, claude: Claude, model: Model
) -> None:
    checks = [{"reviewers": ["correctness", "security"]}, {"judge": ["The total adds"]}]
    project.workflow({"implement": {"prompt": "Fix the bug.", "checks": checks}}, start="on_prompt")
    # Installed, so that each reviewer loads the plugin too, and its prompt could begin a run.
    claude.install_plugin()
    finding = {"file": "src/cart.js", "line": 1, "severity": "blocking", "text": "It still subtracts"}
    clean = json.dumps({"findings": []})
    model.script(TOUCH, "Done.", FIX, "Fixed.")
    model.script(json.dumps({"findings": [finding]}), clean, when="Your lens: correctness")
    model.script(FIX, clean, clean, when="Your lens: security")
    model.script(json.dumps({"criteria": [{"met": True, "evidence": "src/cart.js:1"}]}), when="You are the judge")
    session = claude.ask("Fix the total", plugin=None)
    assert model.told("src/cart.js:1: It still subtracts (correctness)")
    assert any(
        "Your lens: security" in exchange.opening and "[agnt] Refused" in exchange.news for exchange in model.exchanges
    )
    assert sum(exchange.is_fresh for exchange in model.exchanges) == 1 + 2 + 2 + 1
    assert model.unplayed == []
    assert len(project.runs()) == 1
    assert project.standing() == ("accepted", "done")
    assert {evidence["basis"] for evidence in project.state()["evidence"]} == {"judgement"}
    assert "judge" in session.notices[-1]


def test_a_question_and_a_commit_after_acceptance_are_left_alone(
    project: Project, claude: Claude, model: Model
) -> None:
    project.workflow({"implement": IMPLEMENT})
    model.script(bash("grep -rn total src | head"), "It subtracts.")
    claude.ask("What does the total do?")
    assert project.standing() == ("idle", None)
    model.script(FIX, "Fixed.", bash("git commit -am 'Add prices up'"), "Committed.")
    claude.ask("Fix it", "--continue")
    claude.ask("Commit it", "--continue")
    assert len(model.exchanges) == 6
    assert len(project.runs()) == 1
    assert project.standing() == ("accepted", "done")
    assert project.git("status", "--porcelain") == ""


def test_a_run_follows_its_owner_through_an_api_error_and_a_resume(
    project: Project, claude: Claude, model: Model
) -> None:
    project.workflow({"implement": IMPLEMENT})
    project.environment["CLAUDE_CODE_MAX_RETRIES"] = "0"
    model.script(TOUCH, Failure(429, "rate_limit_error"))
    assert project.run("claude", "-p", "--plugin-dir", SOURCE, "--allowedTools", "Bash", stdin="Fix it").returncode == 1
    assert project.standing() == ("running", "implement")
    model.script(bash("cd src && echo >> cart.js"), "Done.", bash("sed -i 's/sum - price/sum + price/' cart.js"))
    claude.ask("Go on", "--continue")
    assert len(model.told("the gate of state `implement` failed")) == 1
    assert len(project.runs()) == 1
    assert project.standing() == ("accepted", "done")
