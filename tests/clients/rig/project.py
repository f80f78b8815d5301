"""A git repository with a scratch home, an empty environment and a PATH of its own."""

import json
import os
import shutil
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Json = dict[str, Any]

SOURCE = Path(__file__).resolve().parents[3]
WRONG = "exports.total = (prices) => prices.reduce((sum, price) => sum - price, 0);\n"
RIGHT = WRONG.replace("sum - price", "sum + price")
TEST = """\
const test = require("node:test");
const assert = require("node:assert");
const { total } = require("../src/cart.js");
test("adds up prices", () => assert.equal(total([2, 3]), 5));
"""


def given(variable: str, name: str = "") -> Path:
    """A path that `.ci/run` provides. Its absence is an error, since a skip would pass for a proof."""
    if not os.environ.get(variable):
        raise RuntimeError(f"{variable} is not set; `bash .ci/run` installs what these tests need and sets it")
    return (Path(os.environ[variable]) / name).resolve(strict=True)


def installed(name: str) -> Path:
    path = shutil.which(name)
    if not path:
        raise RuntimeError(f"{name} is not on PATH")
    return Path(path)


def wait_until(condition: Callable[[], object], complaint: str = "it never happened", seconds: int = 60) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, complaint
        time.sleep(0.1)


class Project:
    def __init__(self, scratch: Path) -> None:
        self.scratch, self.root, self.bin = scratch, scratch / "shop", scratch / "bin"
        for name in ("shop", "bin", "home", "tmp"):
            (scratch / name).mkdir()
        self.environment = {
            "PATH": f"{self.bin}:/usr/bin:/bin",
            "HOME": str(scratch / "home"),
            "TMPDIR": str(scratch / "tmp"),
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
            "TERM": "xterm-256color",
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        self.provide("agnt", given("AGNT_BIN"))
        self.provide("git", installed("git"))
        self.provide("node", installed("node"))
        self.git("init", "--quiet", "--initial-branch", "main")
        self.git("config", "user.name", "Test")
        self.git("config", "user.email", "test@example.invalid")
        self.commit({"src/cart.js": WRONG, "test/cart.test.js": TEST})

    def provide(self, name: str, program: Path) -> None:
        (self.bin / name).symlink_to(program)

    def run(self, *command: str | Path, stdin: str = "", **variables: str) -> subprocess.CompletedProcess[str]:
        environment = self.environment | variables
        done = subprocess.run(
            command, cwd=self.root, env=environment, input=stdin, capture_output=True, text=True, timeout=180
        )
        # pytest shows this when the test fails.
        print(f"$ {' '.join(map(str, command))}\n{done.stdout[-6000:]}{done.stderr[-6000:]}[exit {done.returncode}]")
        return done

    def succeed(self, *command: str | Path) -> str:
        done = self.run(*command)
        assert done.returncode == 0
        return done.stdout.strip()

    def git(self, *arguments: str | Path) -> str:
        return self.succeed("git", *arguments)

    def read(self, path: str) -> str:
        return (self.root / path).read_text()

    def write(self, files: dict[str, str]) -> None:
        for path, text in files.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_text(text)

    def commit(self, files: dict[str, str]) -> str:
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--message", "Change")
        return self.git("rev-parse", "HEAD")

    def workflow(self, states: Json, **top: object) -> None:
        """Commits and trusts a workflow whose states follow one another, and then reach `done`."""
        names = [*states, "done"]
        chain = {name: {"on_complete": after, **states[name]} for name, after in zip(names, names[1:])}
        text = json.dumps({"name": "test", **top, "states": chain | {"done": {"type": "final"}}}, indent=2)
        self.write({".agnt/workflow.json": text})
        self.succeed("agnt", "trust")
        self.commit({})

    def gate(self, check: Json) -> None:
        self.workflow({"work": {"prompt": "Do the work.", "checks": [check]}})

    def check(self, **variables: str) -> Json:
        """The evidence of the gate's only check, tried once."""
        done = self.run("agnt", "check", "--json", **variables)
        [evidence] = json.loads(done.stdout)["checks"]
        assert done.returncode == {"passed": 0, "failed": 1, "undetermined": 13}[evidence["outcome"]]
        return evidence

    def stop(self) -> Json:
        """A session's stop, as the hook answers it. Unlike `agnt check`, this waits where a check says so."""
        event = {"hook_event_name": "Stop", "session_id": "one", "cwd": str(self.root), "stop_hook_active": False}
        return json.loads(self.run("agnt", "hook", stdin=json.dumps(event)).stdout)

    def state(self) -> Json:
        done = subprocess.run(
            ["agnt", "state", "--json"], cwd=self.root, env=self.environment, capture_output=True, check=True
        )
        return json.loads(done.stdout)

    def standing(self) -> tuple[str, str | None]:
        state = self.state()
        return state["status"], state.get("current_state")

    def runs(self) -> list[Path]:
        return sorted(log.parent for log in self.root.glob(".agnt/runs/*/events.jsonl"))

    def report(self) -> str:
        [run] = self.runs()
        return (run / "report.md").read_text()
