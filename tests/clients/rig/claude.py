"""The real Claude Code, with a scratch configuration and a made-up key."""

import json
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .project import SOURCE, Json, Project, given

KEY = "sk-ant-made-up-key-for-the-mock-0000"
# Its inline shell runs as the skill loads, with no PreToolUse event.
SKILL = {".claude/skills/tidy/SKILL.md": "---\ndescription: Tidies up\n---\nResult: !`touch notes.txt`\n"}


@dataclass
class Transcript:
    """What `claude -p` printed."""

    lines: list[Json]

    @property
    def start(self) -> Json:
        return next(line for line in self.lines if line.get("subtype") == "init")

    @property
    def result(self) -> Json:
        return [line for line in self.lines if line["type"] == "result"][-1]

    @property
    def hooks(self) -> list[Json]:
        return [line for line in self.lines if line.get("subtype") == "hook_response"]

    @property
    def notices(self) -> list[str]:
        """What the hooks said to the user."""
        replies = [json.loads(hook["stdout"]) for hook in self.hooks if hook["stdout"].strip()]
        return [reply["systemMessage"] for reply in replies if "systemMessage" in reply]

    @property
    def hit_block_cap(self) -> bool:
        return any(line.get("key") == "stop-hook-block-cap" for line in self.lines)


class Claude:
    def __init__(self, project: Project) -> None:
        self.project, self.config = project, project.scratch / "config"
        project.provide("claude", given("CLIENTS_BIN", "claude"))
        project.environment |= {
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CONFIG_DIR": str(self.config),
            "CLAUDE_CODE_TMPDIR": project.environment["TMPDIR"],
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
        }
        first_run_answers = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [KEY[-20:]], "rejected": []},
            "projects": {str(project.root): {"hasTrustDialogAccepted": True}},
        }
        self.config.mkdir()
        (self.config / ".claude.json").write_text(json.dumps(first_run_answers))

    def ask(
        self, prompt: str, *options: str, tools: str = "Bash,Write,Edit", plugin: Path | None = SOURCE
    ) -> Transcript:
        output = ["--output-format", "stream-json", "--verbose", "--include-hook-events"]
        plugins = ["--plugin-dir", str(plugin)] if plugin else []
        done = self.project.run("claude", "-p", *output, *plugins, *options, "--allowedTools", tools, stdin=prompt)
        assert done.returncode == 0
        return Transcript([json.loads(line) for line in done.stdout.splitlines()])

    def install_plugin(self) -> None:
        self.project.succeed("claude", "plugin", "marketplace", "add", self.copy_repository())
        self.project.succeed("claude", "plugin", "install", "agnt@agnt")

    def copy_repository(self) -> Path:
        """What a clone holds. Installing from the checkout would copy its build output too."""
        copy = self.project.scratch / "agnt"
        command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
        for path in subprocess.check_output(command, cwd=SOURCE, text=True).split("\0"):
            if (SOURCE / path).is_file():
                (copy / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(SOURCE / path, copy / path)
        return copy
