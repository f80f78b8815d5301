"""A scripted stand-in for the Anthropic Messages API. It shows what agnt enforces, and nothing about real models."""

import json
import threading
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from .network import Request, Response
from .project import Json


@dataclass
class Call:
    tool: str
    input: Json


@dataclass
class Failure:
    status: int
    kind: str


# Text ends the turn. A function is asked for the turn when that is due, and may take its time.
Turn = str | Call | Failure | Callable[["Exchange"], "Turn"]


def bash(command: str) -> Call:
    return Call("Bash", {"command": command})


def write(path: object, content: str) -> Call:
    return Call("Write", {"file_path": str(path), "content": content})


def text_of(content: str | list[Json]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(block.get("text") or text_of(block.get("content", "")) for block in content)


@dataclass
class Exchange:
    """One request: all that the model was told."""

    body: Json

    @property
    def messages(self) -> list[Json]:
        return self.body["messages"]

    @property
    def _last_reply(self) -> int:
        return max((at for at, message in enumerate(self.messages) if message["role"] == "assistant"), default=-1)

    @property
    def is_fresh(self) -> bool:
        return self._last_reply < 0

    @property
    def opening(self) -> str:
        return next(text_of(message["content"]) for message in self.messages if message["role"] == "user")

    @property
    def news(self) -> str:
        """What was added since the model last spoke."""
        return "\n".join(text_of(message["content"]) for message in self.messages[self._last_reply + 1 :])

    def is_in(self, state: str) -> bool:
        return f"[{state}]" in self.opening


class Model:
    def __init__(self) -> None:
        self.exchanges: list[Exchange] = []
        self.otherwise: Turn = "All done."
        self._turns: dict[str, list[Turn]] = {}
        self._lock = threading.Lock()

    def script(self, *turns: Turn, when: str = "") -> None:
        """Queues turns for conversations that open with `when` in them. The longest match wins."""
        self._turns.setdefault(when, []).extend(turns)

    @property
    def unplayed(self) -> list[Turn]:
        return [turn for turns in self._turns.values() for turn in turns]

    def told(self, text: str) -> list[str]:
        return [exchange.news for exchange in self.exchanges if text in exchange.news]

    def answer(self, request: Request) -> Response:
        if request.path != "/v1/messages":
            return Response.json({}, 404)
        exchange = Exchange(json.loads(request.body))
        # A request that offers no tools only asks for a session's title or the like.
        turn = self._next(exchange) if exchange.body.get("tools") else "Untitled"
        while callable(turn):
            turn = turn(exchange)
        if isinstance(turn, Failure):
            return Response.json({"type": "error", "error": {"type": turn.kind, "message": "scripted"}}, turn.status)
        events = (f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in stream(turn, exchange))
        return Response(200, "".join(events).encode(), {"Content-Type": "text/event-stream"})

    def _next(self, exchange: Exchange) -> Turn:
        with self._lock:
            self.exchanges.append(exchange)
            when = max((when for when in self._turns if when in exchange.opening), key=len, default="")
            turns = self._turns.get(when)
            turn = turns.pop(0) if turns else self.otherwise
            _, tag, said = exchange.news.partition("[agnt]")
            print(f"--- the model is told:\n{(tag + said)[:1500] or exchange.news[-400:]}\n--- and answers: {turn}")
            return turn


def stream(turn: str | Call, exchange: Exchange) -> Iterator[Json]:
    if isinstance(turn, str):
        block, delta, reason = {"type": "text", "text": ""}, {"type": "text_delta", "text": turn}, "end_turn"
    else:
        block = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": turn.tool, "input": {}}
        delta, reason = {"type": "input_json_delta", "partial_json": json.dumps(turn.input)}, "tool_use"
    usage = {"input_tokens": 1000, "output_tokens": 100}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "content": [], "usage": usage}
    yield {"type": "message_start", "message": {**message, "model": exchange.body["model"], "stop_reason": None}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": reason, "stop_sequence": None}, "usage": usage}
    yield {"type": "message_stop"}
