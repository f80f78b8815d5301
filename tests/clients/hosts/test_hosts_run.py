"""Real clients launched by `agnt run`, with nothing installed and a scripted model."""

import json
from pathlib import Path

import pytest
from hosts_bench import CONFIGS, DONE, Bench

HOSTS = ["codex", "gemini", "copilot", "opencode"]
PLAN = {"write": [], "checks": [{"file": ".agnt/work/plan.md"}]}
FIX = {"write": ["src/**"], "checks": [{"tests": "sh test.sh"}]}


@pytest.mark.parametrize("host", HOSTS)
def test_two_states_are_finished_within_their_limits(tmp_path: Path, host: str) -> None:
    bench = Bench(tmp_path, host, {"plan": PLAN, "fix": FIX})
    # On GitHub's runners, Gemini hides from its hooks every variable that it does not know.
    bench.variables["GITHUB_SHA"] = "0" * 40
    (bench.home / ".profile").unlink()
    planning = [bench.create("src/early", "x"), bench.create(".agnt/work/plan.md", "Change the value."), DONE]
    lines = ["python3 -c 'print(1)'", "echo right > src/value", "sh test.sh", "agnt claim done fixed"]
    outcome = bench.run([*planning, *map(bench.shell, lines), DONE])
    assert (outcome.code, len(outcome.requests)) == (0, 8)
    assert [event["state"] for event in bench.events("refused")] == ["plan", "fix"]
    assert "[agnt] " in outcome.requests[1] and "src/early" in outcome.requests[1]
    assert "Change the value." in outcome.requests[3]
    assert "ok 1 - value is right" in outcome.requests[6]
    assert "fixed" in json.dumps(bench.events("completion_claimed"))
    assert bench.state()["spent"]["model_turns"] >= 6
    assert bench.sh("git status --porcelain") == " M src/value\n"
    assert not list(bench.home.glob(".gemini/trustedFolders.json"))
    assert not any("trustedFolders" in file.read_text() for file in bench.home.glob(".copilot/*.json"))
    if host in ("codex", "gemini"):
        assert (bench.home / CONFIGS[host][0]).read_text() == CONFIGS[host][1]


@pytest.mark.parametrize("host", HOSTS)
def test_a_reviewer_reads_cannot_write_and_is_heard(tmp_path: Path, host: str) -> None:
    bench = Bench(tmp_path, host, {"fix": {"retries": 0, "checks": [{"reviewers": ["correctness"]}]}})
    finding = {"file": "src/new", "line": 1, "severity": "blocking", "text": "It is off by one."}
    review = [
        bench.create("src/meddled", "x"),
        bench.shell("touch src/touched"),
        {"text": json.dumps({"findings": [finding]})},
    ]
    outcome = bench.run([bench.create("src/new", "fresh @line"), DONE, *review])
    assert outcome.code == 11
    assert "+fresh @line" in outcome.requests[2]
    assert "It is off by one." in bench.sh("agnt report")
    assert bench.sh("git status --porcelain") == "?? src/new\n"


@pytest.mark.parametrize("host", HOSTS)
def test_a_refused_key_halts_the_run_at_once(tmp_path: Path, host: str) -> None:
    bench = Bench(tmp_path, host, {"fix": FIX})
    outcome = bench.run([{"status": 401}])
    assert bench.state()["halt"]["cause"] == "agent_unavailable"
    assert "401" in outcome.printed
    assert "again in" not in outcome.printed


# Copilot and OpenCode first retry by themselves, which takes too long here.
@pytest.mark.parametrize("host", ["codex", "gemini"])
def test_an_overloaded_api_is_tried_again(tmp_path: Path, host: str) -> None:
    bench = Bench(tmp_path, host, {"fix": FIX})
    outcome = bench.run([{"status": 500}, bench.shell("echo right > src/value"), DONE])
    assert outcome.code == 0
    assert "again in" in outcome.printed


@pytest.mark.parametrize("host", ["codex", "gemini", "copilot"])
def test_installed_hooks_do_not_get_in_the_way(tmp_path: Path, host: str) -> None:
    bench = Bench(tmp_path, host, {"fix": FIX})
    bench.sh(f"agnt install {host}")
    bench.trust()
    outcome = bench.run([bench.create("notes.txt", "x"), bench.shell("echo right > src/value"), DONE])
    assert (outcome.code, len(outcome.requests)) == (0, 3)
    assert not (bench.project / "notes.txt").exists()
    assert len(bench.events("refused")) == 1


def test_codex_commits_only_with_its_sandbox_lifted(tmp_path: Path) -> None:
    bench = Bench(
        tmp_path,
        "codex",
        {"ship": {"retries": 0, "commands": {"allow": ["git commit"]}, "checks": [{"git": "committed"}]}},
    )
    turns = [bench.shell("echo right > src/value && git commit -am fix"), DONE]
    outcome = bench.run(turns)
    assert outcome.code == 11
    assert "`ship` has to commit" in outcome.printed
    assert "web_search" not in [tool["type"] for tool in json.loads(outcome.requests[0])["tools"]]
    assert bench.play(turns, "agnt", "run", "--resume", "--allow-all").code == 0


def test_gemini_is_stopped_at_the_limit_of_model_turns(tmp_path: Path) -> None:
    bench = Bench(tmp_path, "gemini", {"fix": FIX})
    turns = [bench.shell(f"echo {number} > src/value") for number in range(20)]
    outcome = bench.run([*turns, DONE], "--steps", "1")
    assert len(outcome.requests) == 10
    assert bench.state()["halt"]["cause"] == "budget"
