"""A real client in a terminal, on a tmux server of the test's own, with a scripted model on loopback."""

import re
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from hosts_bench import Bench
from hosts_model import Json, Model
from rig.network import loopback_only
from rig.project import installed, wait_until


class TerminalModel(Model):
    def take(self, body: Json) -> tuple[Json, int]:
        # In a terminal, Codex offers a tool even when it only asks for a title.
        if "format" in body.get("text", {}):
            return {"text": '{"title": "Untitled"}'}, 0
        return super().take(body)


class Terminal:
    def __init__(self, bench: Bench) -> None:
        self.bench = bench

    def tmux(self, *arguments: str, check: bool = True) -> str:
        # A relative path, since a socket's may be only about a hundred bytes long.
        command = [installed("tmux"), "-u", "-f", "/dev/null", "-S", "../tmux", *arguments]
        environment, folder = self.bench.variables | {"TERM": "xterm-256color"}, self.bench.project
        return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=check).stdout

    def screen(self) -> str:
        return self.tmux("capture-pane", "-p", "-J", "-S", "-")

    def wait_for(self, text: str) -> None:
        wait_until(lambda: text in self.screen(), f"the screen never showed {text!r}")

    def enter(self, text: str) -> None:
        self.tmux("send-keys", "-l", text)
        self.wait_for(text)
        # An Enter that arrives together with the text is taken for part of a paste.
        time.sleep(1)
        self.tmux("send-keys", "Enter")

    def choose(self, option: str) -> None:
        self.wait_for(option)
        [number] = re.findall(rf"(\d)\. +{option}", self.screen())
        # A dialog ignores keys for a moment, lest it be answered by accident.
        time.sleep(1)
        self.tmux("send-keys", number)


@contextmanager
def open_terminal(bench: Bench, turns: list[Json], *flags: str) -> Iterator[Terminal]:
    terminal = Terminal(bench)
    with loopback_only(), TerminalModel(turns, bench.folder / "requests.jsonl") as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        terminal.tmux("new-session", "-d", "-x", "200", "-y", "100", "env", bench.host, *flags)
        try:
            yield terminal
        finally:
            print(terminal.tmux("capture-pane", "-p", check=False).rstrip())
            terminal.tmux("kill-server", check=False)
            model.shutdown()
