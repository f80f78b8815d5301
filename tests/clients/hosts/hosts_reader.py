"""A scripted model that plays both the agent and the reader, each from its own turns."""

import json
import subprocess
import threading
from collections.abc import Callable

from hosts_bench import Bench
from hosts_model import Json, Model
from rig import job
from rig.network import loopback_only

# A function is given the text of the request.
Turn = Json | Callable[[str], Json]


def text_in(value: object) -> str:
    """Every string in a request, whatever its wire format."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return "\n".join(map(text_in, value))
    return value if isinstance(value, str) else ""


class Part:
    """One role's turns, of which the last repeats, and the requests that they answered."""

    def __init__(self, *turns: Turn) -> None:
        self.turns = turns
        self.requests: list[Json] = []

    @property
    def told(self) -> list[str]:
        return [text_in(request) for request in self.requests]

    @property
    def is_played_once(self) -> bool:
        return len(self.requests) == len(self.turns)

    def answer(self, request: Json) -> Json:
        self.requests.append(request)
        turn = self.turns[min(len(self.requests), len(self.turns)) - 1]
        return turn(text_in(request)) if callable(turn) else turn


class Cast(Model):
    def __init__(self, bench: Bench, agent: Part, reader: Part) -> None:
        super().__init__([], bench.folder / "requests.jsonl")
        self.agent, self.reader = agent, reader

    def take(self, body: Json) -> tuple[Json, int]:
        with self.lock:
            if not body.get("tools"):
                return {"text": "{}"}, self.taken
            self.taken += 1
            part = self.reader if job.READER in json.dumps(body) else self.agent
            return part.answer(body), self.taken


def play(bench: Bench, agent: Part, reader: Part, *command: str) -> str:
    """Runs a command that has to succeed, and returns all that it printed."""
    with loopback_only(), Cast(bench, agent, reader) as model:
        threading.Thread(target=model.serve_forever, args=[0.02], daemon=True).start()
        done = subprocess.run(
            ["timeout", "-k", "5", "240", *command],
            cwd=bench.project,
            env=bench.variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        model.shutdown()
    print(done.stdout, done.stderr)
    assert done.returncode == 0
    return done.stdout + done.stderr
