"""A scratch project in which a real client runs: empty environment, own HOME, made-up key, loopback only."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hosts_model import PORT, Json

REPOSITORY = Path(__file__).resolve().parents[3]
URL = f"http://127.0.0.1:{PORT}"
DONE = {"text": "All done."}

SUITE = """\
if grep -q right src/value; then echo 'ok 1 - value is right'; else echo 'not ok 1 - value is right'; status=1; fi
echo 1..1
exit ${status:-0}
"""

CODEX_CONFIG = f"""\
model = "gpt-5.5"
model_provider = "mock"

[model_providers.mock]
name = "mock"
base_url = "{URL}/v1"
wire_api = "responses"
env_key = "MOCK_API_KEY"
request_max_retries = 0
stream_max_retries = 0

[analytics]
enabled = false
"""

GEMINI_CONFIG = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "model": {"name": "gemini-2.5-pro"},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False, "maxAttempts": 1},
}

OPENCODE_CONFIG = {
    "model": "mock/mock-model",
    "autoupdate": False,
    "enabled_providers": ["mock"],
    "provider": {
        "mock": {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{URL}/v1", "apiKey": "made-up"},
            "models": {"mock-model": {}},
        }
    },
}

CONFIGS = {
    "codex": (".codex/config.toml", CODEX_CONFIG),
    "gemini": (".gemini/settings.json", json.dumps(GEMINI_CONFIG)),
    "opencode": (".config/opencode/opencode.json", json.dumps(OPENCODE_CONFIG)),
}

VARIABLES = {
    "claude": {
        "ANTHROPIC_API_KEY": "made-up",
        "ANTHROPIC_BASE_URL": URL,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
    },
    "codex": {"MOCK_API_KEY": "made-up"},
    "gemini": {"GEMINI_API_KEY": "made-up", "GOOGLE_GEMINI_BASE_URL": URL},
    "copilot": {
        "COPILOT_OFFLINE": "true",
        "COPILOT_PROVIDER_BASE_URL": f"{URL}/v1",
        "COPILOT_PROVIDER_API_KEY": "made-up",
        "COPILOT_MODEL": "mock-model",
    },
    "opencode": {"OPENCODE_DISABLE_MODELS_FETCH": "true", "npm_config_offline": "true"},
}

SESSIONS = {
    "claude": ["--allowedTools", "Bash,Write", "-p"],
    "codex": ["exec", "-s", "workspace-write"],
    "gemini": ["--approval-mode", "yolo", "-p"],
    "copilot": ["--allow-all-tools", "-p"],
}


def program(path: str | Path | None, what: str) -> Path:
    assert path and os.access(path, os.X_OK), f"{what} is missing; .ci/run shows how these tests are set up"
    return Path(path).resolve()


@dataclass
class Outcome:
    code: int
    printed: str
    requests: list[str]
    """Each request that the model answered from the script, as JSON."""


class Bench:
    def __init__(self, folder: Path, host: str, states: Json) -> None:
        """The states follow each other in the order given."""
        self.host, self.folder = host, folder
        self.project, self.home, self.bin = folder / "my project", folder / "home", folder / "bin"
        for path in (self.project / "src", self.project / ".agnt", self.home, self.bin, folder / "tmp"):
            path.mkdir(parents=True)
        (self.bin / "agnt").symlink_to(program(os.environ.get("AGNT_BIN"), "AGNT_BIN"))
        (self.bin / host).symlink_to(program(Path(os.environ["CLIENTS_BIN"], host), f"{host} in CLIENTS_BIN"))
        (self.bin / "node").symlink_to(program(shutil.which("node"), "node"))
        self.variables = {
            "PATH": f"{self.bin}:/usr/bin:/bin:/usr/sbin:/sbin",
            "HOME": str(self.home),
            "TMPDIR": str(folder / "tmp"),
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
            # Copilot unpacks 235 MB here, so the tests share it.
            "XDG_CACHE_HOME": str(folder.parent / f"{host}-cache"),
            **VARIABLES[host],
        }
        self.put(".gitconfig", "[user]\nname = Dev\nemail = dev@example.com\n")
        # As an installer would, since Codex runs commands in a login shell.
        self.put(".profile", f'PATH="{self.bin}:$PATH"\n')
        if host in CONFIGS:
            self.put(*CONFIGS[host])
        names = [*states, "done"]
        chain = {
            name: {"prompt": f"Do the {name} step.", **states[name], "on_complete": following}
            for name, following in zip(states, names[1:], strict=True)
        }
        workflow = {"name": "test", "states": {**chain, "done": {"type": "final"}}}
        (self.project / ".agnt/workflow.json").write_text(json.dumps(workflow))
        (self.project / "test.sh").write_text(SUITE)
        (self.project / "src/value").write_text("wrong\n")
        self.sh("git init -q -b main && agnt trust && git add -A && git commit -qm start")

    def put(self, path: str, text: str) -> None:
        """Appends to a file in the scratch home."""
        (self.home / path).parent.mkdir(parents=True, exist_ok=True)
        with (self.home / path).open("a") as file:
            file.write(text)

    def sh(self, line: str) -> str:
        done = subprocess.run(
            line, shell=True, cwd=self.project, env=self.variables, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"
        return done.stdout

    def play(self, turns: list[Json], *command: str) -> Outcome:
        script, log = self.folder / "turns.json", self.folder / "requests.jsonl"
        script.write_text(json.dumps(turns))
        log.write_text("")
        isolated = ["unshare", "-n" if os.getuid() == 0 else "-rn", sys.executable, "-B"]
        model = [str(Path(__file__).with_name("hosts_model.py")), str(script), str(log)]
        done = subprocess.run(
            [*isolated, *model, "timeout", "-k", "5", "240", *command],
            cwd=self.project,
            env=self.variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        print(done.stdout, done.stderr)
        return Outcome(done.returncode, done.stdout + done.stderr, log.read_text().splitlines())

    def session(self, turns: list[Json], *flags: str) -> Outcome:
        *usual, last = SESSIONS[self.host]
        arguments = [*usual, last, *flags] if self.host == "codex" else [*flags, *usual, last]
        return self.play(turns, self.host, *arguments, "Make the value right")

    def run(self, turns: list[Json], *flags: str) -> Outcome:
        self.variables["AGNT_BACKOFF"] = "1s"
        return self.play(turns, "agnt", "run", "--agent", self.host, *flags, "Make the value right")

    def trust(self) -> None:
        """Stores what the client stores when its user trusts the project and approves its hooks."""
        if self.host == "gemini":
            self.put(".gemini/trustedFolders.json", json.dumps({str(self.project): "TRUST_FOLDER"}))
        elif self.host == "copilot":
            config = self.home / ".copilot/config.json"
            lines = config.read_text().splitlines() if config.exists() else ["{}"]
            earlier = json.loads("".join(line for line in lines if not line.startswith("//")))
            config.parent.mkdir(exist_ok=True)
            config.write_text(json.dumps({**earlier, "trustedFolders": [str(self.project)]}))
        elif self.host == "codex":
            self.put(".codex/config.toml", f'\n[projects."{self.project}"]\ntrust_level = "trusted"\n')
            for hook in self.codex_hooks():
                # A plugin's hook has a second hash, of the plugin's files.
                hashes = zip(["trusted_hash", "trusted_content_hash"], hook["currentHash"].split("/"), strict=False)
                lines = "".join(f'{key} = "{value}"\n' for key, value in hashes)
                self.put(".codex/config.toml", f'\n[hooks.state."{hook["key"]}"]\n{lines}')

    def codex_hooks(self) -> Any:
        questions = [
            {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}},
            {"method": "initialized"},
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(self.project)]}},
        ]
        self.put("questions", "".join(json.dumps(question) + "\n" for question in questions))
        # The server ends with its input, so that stays open until the answer is there.
        wait = "until grep -qs '\"id\":2' ~/answers; do sleep 0.1; done"
        self.play([DONE], "sh", "-c", f"(cat ~/questions; {wait}) | codex app-server > ~/answers")
        answers = map(json.loads, (self.home / "answers").read_text().splitlines())
        return next(answer for answer in answers if answer.get("id") == 2)["result"]["data"][0]["hooks"]

    def install_plugin(self) -> None:
        # A client copies the whole folder, which in the repository includes `target/`.
        plugin = self.folder / "plugin"
        for name in (".claude-plugin", "hooks", "commands"):
            shutil.copytree(REPOSITORY / name, plugin / name)
        shutil.copy(REPOSITORY / "plugin.json", plugin)
        for arguments in (
            ["marketplace", "add", str(plugin)],
            ["add" if self.host == "codex" else "install", "agnt@agnt"],
        ):
            assert self.play([DONE], self.host, "plugin", *arguments).code == 0

    def state(self) -> Any:
        return json.loads(self.sh("agnt state --json"))

    def events(self, kind: str) -> list[Json]:
        log = self.project / ".agnt/runs" / self.state()["id"] / "events.jsonl"
        return [event for event in map(json.loads, log.read_text().splitlines()) if event["event"] == kind]

    def shell(self, line: str) -> Json:
        """The model's turn that runs a command."""
        tool, arguments = {
            "claude": ("Bash", {"command": line}),
            "codex": ("exec_command", {"cmd": line}),
            "gemini": ("run_shell_command", {"command": line}),
            "copilot": ("bash", {"command": line, "description": "Run a command"}),
            "opencode": ("bash", {"command": line, "description": "Run a command"}),
        }[self.host]
        return {"tool": tool, "args": arguments}

    def create(self, path: str, text: str) -> Json:
        """The model's turn that writes a new file of one line, with the client's own tool."""
        if self.host == "codex":
            return {"tool": "apply_patch", "input": f"*** Begin Patch\n*** Add File: {path}\n+{text}\n*** End Patch\n"}
        whole = str(self.project / path)
        tool, arguments = {
            "claude": ("Write", {"file_path": whole, "content": text}),
            "gemini": ("write_file", {"file_path": path, "content": text}),
            "copilot": ("create", {"path": whole, "file_text": text}),
            "opencode": ("write", {"filePath": whole, "content": text}),
        }[self.host]
        return {"tool": tool, "args": arguments}
