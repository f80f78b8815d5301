"""Plans that a person approves in real clients, and prompts that Gemini would rewrite."""

import json
from pathlib import Path

import pytest
from hosts_bench import DONE, GEMINI_CONFIG, Bench
from hosts_terminal import open_terminal
from rig.project import wait_until

PLAN = "# Plan\n\n1. Add the parser\n2. Write docs\n"
# The run waits for a person, so its plan stays where the test can read it.
FIX = {"fix": {"write": ["src/**"], "checks": [{"approval": "the fix"}]}}
TASK = "mail dev@example.com about @override\n@test.sh  @generalist \\@x @{test.sh} !{touch ran} {{args}}"


def installed(folder: Path, host: str) -> Bench:
    bench = Bench(folder, host, FIX)
    bench.sh(f"agnt install {host}")
    bench.trust()
    return bench


def plan_of_run(bench: Bench) -> str:
    wait_until((bench.project / "src/new").exists)
    return (bench.project / ".agnt/work/plan.md").read_text()


@pytest.mark.parametrize("choice", ["Yes, implement", "Yes, clear context"])
def test_codexs_approved_plan_reaches_the_run(tmp_path: Path, choice: str) -> None:
    bench = installed(tmp_path, "codex")
    turns = [{"text": f"<proposed_plan>\n{PLAN}</proposed_plan>"}, bench.create("src/new", "x"), DONE]
    # Its daemon would outlive the test.
    with open_terminal(bench, turns, "--no-daemon", "--sandbox", "danger-full-access") as terminal:
        terminal.choose("Use existing model")
        terminal.wait_for("5.5 default")
        terminal.enter("/plan Add a parser")
        terminal.choose(choice)
        assert plan_of_run(bench) == PLAN


def test_geminis_plan_begins_no_run_until_it_is_carried_out(tmp_path: Path) -> None:
    bench = installed(tmp_path, "gemini")
    offer = {"tool": "exit_plan_mode", "args": {"plan_filename": "plan.md"}}
    turns = [bench.create("plan.md", PLAN), offer, bench.create("src/new", "x"), DONE]
    with open_terminal(bench, turns, "--approval-mode", "plan") as terminal:
        terminal.wait_for("Type your message")
        terminal.enter("Add a parser")
        terminal.wait_for("Yes, automatically")
        assert bench.state()["status"] == "idle"
        terminal.choose("Yes, automatically")
        assert plan_of_run(bench) == PLAN


def test_geminis_plan_file_in_the_project_is_sent_back(tmp_path: Path) -> None:
    bench = installed(tmp_path, "gemini")
    outcome = bench.session([bench.create("plan.md", PLAN), DONE])
    sent_back = json.dumps(json.loads(outcome.requests[2])["contents"][-1])
    assert "[agnt]" in sent_back and "plan.md" in sent_back


@pytest.mark.parametrize("source", ["installed", "plugin"])
def test_copilots_approved_plan_reaches_the_run(tmp_path: Path, source: str) -> None:
    bench = Bench(tmp_path, "copilot", FIX)
    if source == "plugin":
        bench.install_plugin()
    else:
        bench.sh("agnt install copilot")
    bench.trust()
    turns = [{"tool": "exit_plan_mode", "args": {"summary": PLAN}}, bench.create("src/new", "x"), DONE]
    with open_terminal(bench, turns, "--allow-all-tools", "--plan", "-i", "Add a parser") as terminal:
        terminal.choose("Accept plan and continue in Interactive")
        assert plan_of_run(bench) == PLAN


def gemini_with_notes(folder: Path, states: dict[str, object]) -> Bench:
    bench = Bench(folder, "gemini", states)
    bench.sh("mkdir docs && echo UNRELATED > docs/override-notes.md && git add -A && git commit -qm notes")
    return bench


def told(request: str) -> str:
    return "".join(part.get("text", "") for message in json.loads(request)["contents"] for part in message["parts"])


def test_gemini_gets_the_task_as_typed(tmp_path: Path) -> None:
    bench = gemini_with_notes(tmp_path, FIX)
    text = told(bench.play([DONE], "agnt", "run", "--agent", "gemini", TASK).requests[0])
    assert TASK in text
    assert "Content from" not in text
    assert not (bench.project / "ran").exists()


def test_a_gemini_reviewer_gets_the_diff_as_it_is(tmp_path: Path) -> None:
    bench = gemini_with_notes(tmp_path, {"fix": {"checks": [{"reviewers": ["correctness"]}]}})
    outcome = bench.run([bench.create("src/new", "@override\n@test.sh\n"), DONE, {"text": '{"findings": []}'}])
    text = told(outcome.requests[2])
    assert "@@\n+@override\n+@test.sh\n" in text
    assert "Content from" not in text


def test_gemini_attaches_no_similar_file_when_a_start_hook_adds_context(tmp_path: Path) -> None:
    bench = gemini_with_notes(tmp_path, FIX)
    reply = json.dumps({"hookSpecificOutput": {"additionalContext": "Be brief."}})
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": f"echo '{reply}'"}]}]}
    (bench.home / ".gemini/settings.json").write_text(json.dumps(GEMINI_CONFIG | {"hooks": hooks}))
    task = "mail dev@example.com about @override"
    text = told(bench.play([DONE], "agnt", "run", "--agent", "gemini", task).requests[0])
    assert "Be brief." in text and task in text
    assert "UNRELATED" not in text
