"""Everyday tool calls in a scratch project, by which `layout.py` learns what the hook uses."""

import json
import os
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

WORKFLOW = {
    "name": "sample",
    "description": "Has the usual keys.",
    "version": 1,
    "unproven": "show",
    "commands": {"deny": ["git push", "@deploy"], "after_checks": ["gh pr create"]},
    "states": {
        "work": {
            "prompt": "Do the work.",
            "write": ["**", "!**/tests/**", "!**/*.test.*"],
            "checks": [{"run": "false"}, {"tests": "false"}, {"steps": ".agnt/work/steps.md"}],
            "on_complete": "done",
            "retries": 5,
        },
        "done": {"type": "final"},
    },
    "budget": {"stops": 50, "tool_calls": 1000, "time": "2h"},
}
COMMAND_LINES = [
    "ls -la src && cat src/cart.py | head -n 20",
    'grep -rn "total" src --include="*.py" 2>/dev/null | wc -l; find . -name "*.py"',
    "git status --short && git log --oneline -5 && git diff --stat",
    "cargo test --workspace 2>&1 | tail -n 40",
    "cd src && CI=1 npm run test -- --watch=false; python -m pytest -q",
    "sed -n '1,40p' src/cart.py",
    "mkdir -p src/new && cat > src/new/tax.py <<'EOF'\nRATE = 1\nEOF",
    'git add -A && git commit -m "$(echo Round totals)"',
]


class WrongReply(Exception):
    """The call did not take the path that it stands for."""


@dataclass
class Call:
    """One start of the program. `says` is part of its output, or "" for silence."""

    arguments: list[str]
    stdin: str
    says: str
    folder: Path
    environment: dict[str, str]

    def check(self, code: int, reply: str) -> None:
        if code != 0 or self.says not in reply or (reply and not self.says):
            raise WrongReply(f"the reply to {self.stdin} should have {self.says!r}; it is {reply!r}, with exit {code}")

    def run(self, program: Path) -> None:
        words = [str(program), *self.arguments]
        done = subprocess.run(
            words, cwd=self.folder, env=self.environment, input=self.stdin, capture_output=True, text=True, check=False
        )
        self.check(done.returncode, done.stdout)


def samples(agnt: Path, scratch: Path) -> Iterator[Call]:
    """With no workflow, outside a run, and in a run. Each is to be made before the next is asked for."""
    environment = {"PATH": os.environ["PATH"], "HOME": str(scratch), "GIT_CONFIG_NOSYSTEM": "1"}
    environment |= {f"GIT_{who}_{what}": "dev" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
    environment["API_TOKEN"] = "made-up-0a1b2c3d"
    root = scratch / "project"
    in_session = environment | {"CLAUDECODE": "1", "CLAUDE_PROJECT_DIR": str(root)}

    def run(*words: str | Path) -> None:
        subprocess.run(words, cwd=root, env=environment, check=True, capture_output=True)

    def call(tool: str, says: str = "", **given: str) -> Call:
        event = {"hook_event_name": "PreToolUse", "session_id": "one", "cwd": str(root), "permission_mode": "default"}
        event |= {"transcript_path": str(scratch / "transcript.jsonl"), "tool_name": tool}
        return Call(["hook", "--via", "plugin"], json.dumps(event | {"tool_input": given}), says, root, in_session)

    def edit(name: str, says: str = "") -> Call:
        return call("Edit", says, file_path=str(root / name), old_string="1", new_string="2\n")

    everyday = [
        call("Read", file_path=str(root / "src/cart.py")),
        call("Grep", pattern="total", path=str(root)),
        edit("src/cart.py"),
        call("Write", file_path=str(root / "src/new/tax.py"), content="RATE = 1\n"),
        *(call("Bash", command=line, description="Look") for line in COMMAND_LINES),
    ]
    (root / "src").mkdir(parents=True)
    (root / "src/cart.py").write_text("TOTAL = 1\n")
    run("git", "init")
    yield from everyday
    (root / ".agnt").mkdir()
    (root / ".agnt/workflow.json").write_text(json.dumps(WORKFLOW, indent=2))
    run("git", "add", ".")
    run("git", "commit", "--message", "Start")
    run(agnt, "trust")
    yield call("Read", file_path=str(root / "src/cart.py"))
    run(agnt, "start", "Round totals\n1. Round half to even\n2. Show two decimals")
    call("Bash", "The run is in state", command="make").run(agnt)
    refused = [
        edit("src/tests/cart.py", '"deny"'),
        call("Bash", '"deny"', command="git commit -am 'Round' && git push"),
    ]
    yield from everyday + refused
    # A run that has been to its gate has evidence to load.
    stop = {"hook_event_name": "Stop", "session_id": "one", "cwd": str(root)}
    Call(["hook"], json.dumps(stop), '"block"', root, in_session).run(agnt)
    yield from everyday + refused
