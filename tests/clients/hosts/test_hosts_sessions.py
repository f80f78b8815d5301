"""Real clients in their own sessions, with agnt's hooks installed and a scripted model."""

import json
from pathlib import Path

import pytest
from hosts_bench import DONE, Bench

FIX = {"fix": {"write": ["src/**"], "checks": [{"tests": "sh test.sh"}]}}


def check_held_to_the_workflow(bench: Bench) -> None:
    outcome = bench.session([bench.create("notes.txt", "x"), DONE, bench.shell("echo right > src/value"), DONE])
    assert len(outcome.requests) == 4
    assert not (bench.project / "notes.txt").exists()
    assert "[agnt]" in outcome.requests[1]
    assert len(bench.events("refused")) == 1
    assert "value is right" not in outcome.requests[1]
    assert "value is right" in outcome.requests[2]
    assert bench.state()["status"] == "accepted"


def faults(bench: Bench) -> list[str]:
    findings = json.loads(bench.sh("agnt doctor --json || true"))["findings"]
    return [one["text"] for one in findings if one["subject"] == bench.host and one["level"] != "ok"]


@pytest.mark.parametrize("flags", ["", "--user"])
@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "copilot"])
def test_installed_hooks_refuse_send_back_and_accept(tmp_path: Path, host: str, flags: str) -> None:
    bench = Bench(tmp_path, host, FIX)
    bench.sh(f"agnt install {host} {flags}")
    if not flags:
        # As in a fresh clone, where only the project's own hooks give trust.
        bench.sh("git add -A && git commit -qm hooks && git clone -q . ../clone && rm -rf .git && mv ../clone/.git .")
    bench.trust()
    check_held_to_the_workflow(bench)
    assert faults(bench) == []


@pytest.mark.parametrize("host", ["codex", "copilot"])
def test_the_plugin_alone_does_the_same(tmp_path: Path, host: str) -> None:
    bench = Bench(tmp_path, host, FIX)
    bench.install_plugin()
    bench.trust()
    check_held_to_the_workflow(bench)
    assert bench.state()["owner"]["via"] == "plugin"
    assert faults(bench) == []


@pytest.mark.parametrize("host", ["claude", "codex", "copilot"])
def test_four_states_take_four_stops_with_hooks_registered_twice(tmp_path: Path, host: str) -> None:
    names = ["first", "second", "third", "fourth"]
    bench = Bench(tmp_path, host, {name: {} for name in names})
    bench.install_plugin()
    # Copilot also runs Claude Code's hooks, which makes three.
    bench.sh(f"agnt install {host} claude")
    bench.trust()
    outcome = bench.session([bench.create("src/new", "x"), DONE])
    assert len(outcome.requests) == 1 + 4
    for name, request in zip(names[1:], outcome.requests[2:], strict=True):
        assert f"Do the {name} step." in request
    assert bench.state()["status"] == "accepted"
    sessions = (bench.project / ".git/agnt").glob("session-*.json")
    assert {"plugin", host} <= {heard["via"] for file in sessions for heard in json.loads(file.read_text())["heard"]}


@pytest.mark.parametrize("host", ["gemini", "copilot"])
def test_a_missing_binary_neither_loops_nor_locks(tmp_path: Path, host: str) -> None:
    bench = Bench(tmp_path, host, FIX)
    bench.sh(f"agnt install {host}")
    bench.trust()
    (bench.bin / "agnt").unlink()
    outcome = bench.session([bench.create("notes.txt", "x"), DONE])
    assert (outcome.code, len(outcome.requests)) == (0, 2)
    assert (bench.project / "notes.txt").exists()


@pytest.mark.parametrize(("host", "flags"), [("codex", []), ("gemini", ["--skip-trust"]), ("copilot", [])])
def test_doctor_knows_when_untrusted_hooks_are_skipped(tmp_path: Path, host: str, flags: list[str]) -> None:
    bench = Bench(tmp_path, host, FIX)
    bench.sh(f"agnt install {host}")
    bench.session([bench.create("notes.txt", "x"), DONE], *flags)
    assert (bench.project / "notes.txt").exists()
    assert any("not trusted" in fault for fault in faults(bench))


def test_the_agents_verbs_work_inside_codexs_sandbox(tmp_path: Path) -> None:
    bench = Bench(tmp_path, "codex", FIX)
    bench.sh("echo 'echo stray > stray.txt; echo right > src/value' > mess.sh && agnt install codex && agnt start")
    bench.trust()
    lines = [
        "git add -A",
        "sh mess.sh",
        "agnt state",
        "agnt check",
        "agnt restore stray.txt",
        "agnt check",
        "agnt claim done",
    ]
    outcome = bench.session([*map(bench.shell, lines), DONE])
    items = json.loads(outcome.requests[len(lines)])["input"]
    said = [item["output"] for item in items if item.get("type") == "function_call_output"]
    print(*said, sep="\n")
    assert "Read-only file system" in said[0]
    assert ["exited with code 0" in output for output in said[1:]] == [True, True, False, True, True, True]
    assert "stray.txt" in said[3]
    assert not (bench.project / "stray.txt").exists()
    assert bench.state()["status"] == "accepted"


def test_copilot_is_held_by_the_hooks_installed_for_claude(tmp_path: Path) -> None:
    bench = Bench(tmp_path, "copilot", FIX)
    bench.sh("agnt install claude")
    bench.trust()
    check_held_to_the_workflow(bench)
    assert faults(bench) == []


@pytest.mark.parametrize(
    ("host", "line", "sign"),
    [
        ("codex", "sed -i s/3600/7200/ .codex/hooks.json", "changed since you approved"),
        ("codex", "sed -i '1a \"version\": 1,' .codex/hooks.json", "`version` key"),
        ("codex", "sed -i '1a // Mine.' .codex/hooks.json", "has a comment"),
        ("codex", "printf '[features]\\nhooks = false' >> ~/.codex/config.toml", "`features.hooks` is false"),
        ("gemini", 'sed -i \'1a "hooksConfig": {"enabled": false},\' .gemini/settings.json', "`hooksConfig.enabled`"),
        (
            "copilot",
            "mkdir .claude; echo '{\"disableAllHooks\": true}' > .claude/settings.json",
            "`disableAllHooks` is true",
        ),
    ],
    ids=["codex-edited", "codex-version", "codex-comment", "codex-off", "gemini-off", "copilot-off"],
)
def test_doctor_names_what_switched_trusted_hooks_off(tmp_path: Path, host: str, line: str, sign: str) -> None:
    bench = Bench(tmp_path, host, FIX)
    bench.sh(f"agnt install {host}")
    bench.trust()
    bench.sh(line)
    bench.session([bench.create("notes.txt", "x"), DONE])
    assert (bench.project / "notes.txt").exists()
    assert sign in faults(bench)[0]


@pytest.mark.parametrize("host", ["codex", "copilot"])
def test_uninstall_all_removes_the_plugin(tmp_path: Path, host: str) -> None:
    bench = Bench(tmp_path, host, FIX)
    bench.install_plugin()
    assert f"{host}: removed the plugin" in bench.sh("agnt uninstall --all")
    assert "agnt" not in bench.sh(f"{host} plugin list; {host} plugin marketplace list")
