"""Claude Code in a terminal, on a tmux server of the test's own."""

import re
import subprocess
import time
from pathlib import Path

from .project import SOURCE, Project, installed, wait_until

BUSY = "esc to interrupt"


class Terminal:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.plugin: Path | None = SOURCE

    def _tmux(self, *arguments: str, check: bool = True) -> str:
        # A relative path, since a socket's may be only about a hundred bytes long.
        command = [installed("tmux"), "-u", "-f", "/dev/null", "-S", "../tmux", *arguments]
        environment, folder = self.project.environment, self.project.root
        return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=check).stdout

    def open(self, *options: str, mode: str = "default") -> None:
        plugins = ["--plugin-dir", str(self.plugin)] if self.plugin else []
        self.start("claude", *plugins, "--permission-mode", mode, *options)
        self.wait_for("mode on")

    def start(self, *command: str) -> None:
        self._tmux("new-session", "-d", "-x", "200", "-y", "200", *command)

    def close(self) -> None:
        print(self._tmux("capture-pane", "-p", check=False).rstrip())
        self._tmux("kill-server", check=False)

    def screen(self) -> str:
        return self._tmux("capture-pane", "-p", "-J", "-S", "-")

    def press(self, key: str) -> None:
        self._tmux("send-keys", key)

    def enter(self, text: str) -> None:
        self.wait_until_idle()
        shown = self.screen().count(text)
        self._tmux("send-keys", "-l", text)
        # An Enter that arrives together with the text is taken for part of a paste.
        wait_until(lambda: self.screen().count(text) > shown)
        time.sleep(0.3)
        self.press("Enter")

    def choose(self, option: str) -> None:
        [number] = re.findall(rf"(\d)\. .*{option}", self.screen())
        # A dialog ignores keys for a moment, lest it be answered by accident.
        time.sleep(1)
        self.press(number)

    def wait_until_idle(self) -> None:
        wait_until(lambda: BUSY not in self.screen())

    def wait_for(self, text: str) -> None:
        wait_until(lambda: text in self.screen(), f"the screen never showed {text!r}")
