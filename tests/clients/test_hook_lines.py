"""The hooks' command lines in each shell that a host may give them to. PowerShell is version 7, on Linux."""

import json
import subprocess
from pathlib import Path

import pytest
from rig.claude import Claude
from rig.model import Model, bash
from rig.project import SOURCE, WRONG, Project, given

PLAN = {"plan": {"prompt": "Write a plan.", "write": [], "checks": [{"file": ".agnt/work/plan.md"}]}}
FILES = {
    "plugin": SOURCE / "hooks/hooks.json",
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "copilot": ".github/hooks/agnt.json",
    "cursor": ".cursor/hooks.json",
}
SHELLS = ["sh", "bash", "pwsh", "appended"]
# PowerShell 7's parser marks the operators that 5.1 lacks, and this script refuses them.
CHECK_SYNTAX = """
foreach ($line in [Console]::In.ReadToEnd() | ConvertFrom-Json) {
    $tokens = $errors = $null
    $null = [Management.Automation.Language.Parser]::ParseInput($line, [ref]$tokens, [ref]$errors)
    $newer = $tokens | Where-Object Kind -Match '^(AndAnd|OrOr|Question.*|Ampersand)$'
    if ($errors -or $newer) { "refused" } else { "fine" }
}
"""


@pytest.fixture(autouse=True)
def powershell(project: Project) -> None:
    # Not a link, since this `pwsh` looks for its files beside itself.
    project.environment["PATH"] += f":{given('POWERSHELL_BIN')}"
    project.environment |= {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    project.workflow(PLAN)


def lines(project: Project, file: str | Path) -> dict[str, str]:
    events = json.loads((project.root / file).read_text())["hooks"]
    return {event.lower(): group.get("hooks", [group])[0]["command"] for event, [group] in events.items()}


def all_lines(project: Project) -> dict[str, dict[str, str]]:
    project.succeed("agnt", "install", *list(FILES)[1:])
    return {source: lines(project, file) for source, file in FILES.items()}


def run(project: Project, shell: str, line: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
    if shell == "appended":
        # As Cursor gives the event.
        return run(project, "sh", f"{line} <<'EVENT'\n{stdin.strip()}\nEVENT")
    flags = ["-NoProfile", "-NonInteractive", "-Command"] if shell == "pwsh" else ["-c"]
    return project.run(shell, *flags, line, stdin=stdin, CLAUDE_PLUGIN_ROOT=str(SOURCE))


def test_no_line_has_syntax_that_powershell_5_lacks(project: Project) -> None:
    distinct = {line for events in all_lines(project).values() for line in events.values()}
    verdicts = run(project, "pwsh", CHECK_SYNTAX, json.dumps(["a || b", *distinct])).stdout.split()
    assert verdicts == ["refused"] + ["fine"] * len(distinct)


@pytest.mark.parametrize("shell", SHELLS)
def test_each_line_passes_the_event_and_the_reply_through_once(project: Project, shell: str) -> None:
    sources = all_lines(project)
    (project.bin / "agnt").unlink()
    (project.bin / "agnt").write_text('#!/bin/sh\necho "$*"; cat\n')
    (project.bin / "agnt").chmod(0o755)
    event = '{"prompt": "é ✓ $HOME"}\n'
    for source, events in sources.items():
        arguments = "hook" if source == "plugin" else f"hook --via {source}"
        for line in set(events.values()):
            done = run(project, shell, line, event)
            assert (done.returncode, done.stdout, done.stderr) == (0, f"{arguments}\n{event}", "")


@pytest.mark.parametrize("shell", SHELLS)
def test_with_no_binary_no_line_fails_and_the_first_says_so(project: Project, shell: str) -> None:
    sources = all_lines(project)
    (project.bin / "agnt").unlink()
    for events in sources.values():
        outcomes = {line: run(project, shell, line, "{}") for line in set(events.values())}
        assert {(done.returncode, done.stderr) for done in outcomes.values()} == {(0, "")}
        assert "NOTHING IS ENFORCED" in json.loads(outcomes[events["sessionstart"]].stdout)["systemMessage"]
        assert outcomes[events.get("pretooluse") or events["beforetool"]].stdout == ""


def test_the_plugin_with_a_binary_says_in_powershell_that_it_is_not_for_windows(project: Project) -> None:
    done = run(project, "pwsh", lines(project, SOURCE / "packaging/plugin/hooks/claude.json")["sessionstart"])
    assert done.returncode == 0
    assert "does not run on Windows" in json.loads(done.stdout)["systemMessage"]


def test_claude_code_is_held_when_it_runs_the_hooks_in_powershell(
    project: Project, claude: Claude, model: Model
) -> None:
    project.succeed("agnt", "install", "claude")
    settings = project.read(FILES["claude"]).replace('"type": "command"', '"type": "command", "shell": "powershell"')
    # So that a line which reached a POSIX shell after all would enforce nothing.
    project.commit({FILES["claude"]: settings.replace("exec agnt", "exec true")})
    model.script(bash("echo >> src/cart.js"), "Done.", bash("echo Add. > .agnt/work/plan.md"), "Planned.")
    claude.ask("Fix the total", plugin=None)
    assert model.told("Refused in state `plan`")
    assert project.read("src/cart.js") == WRONG
    assert project.standing() == ("accepted", "done")
