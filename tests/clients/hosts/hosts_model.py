"""A scripted model on loopback, which speaks the wire format that the URL asks for.

usage: hosts_model.py TURNS.json REQUESTS.jsonl COMMAND [ARG...]

Run it in a new network namespace: it brings loopback up, serves port 8080 while COMMAND runs,
and exits with COMMAND's code. Each request that offers tools takes the next turn:

    {"text": "done"}
    {"tool": "NAME", "args": {...}}    a function call
    {"tool": "NAME", "input": "..."}   a free-form call (Responses only)
    {"status": 400}                    an HTTP error

The last turn repeats. Requests without tools (titles, routing) take none.
"""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]
PORT = 8080


def responses_events(turn: Json, number: int) -> list[Json]:
    item: Json = {"id": f"item_{number}", "status": "completed"}
    call = {"call_id": f"call_{number}", "name": turn.get("tool")}
    if "text" in turn:
        content = [{"type": "output_text", "text": turn["text"], "annotations": []}]
        item |= {"type": "message", "role": "assistant", "content": content}
    elif "input" in turn:
        item |= {"type": "custom_tool_call", **call, "input": turn["input"]}
    else:
        item |= {"type": "function_call", **call, "arguments": json.dumps(turn["args"])}
    head = {"id": f"resp_{number}", "object": "response", "created_at": 0, "model": "mock"}
    usage = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
    return [
        {"type": "response.created", "response": {**head, "status": "in_progress", "output": []}},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": {**head, "status": "completed", "output": [item], "usage": usage}},
    ]


def chat_events(turn: Json, number: int) -> list[Json]:
    if "text" in turn:
        delta, finish = {"content": turn["text"]}, "stop"
    else:
        function = {"name": turn["tool"], "arguments": json.dumps(turn["args"])}
        call = {"index": 0, "id": f"call_{number}", "type": "function", "function": function}
        delta, finish = {"tool_calls": [call]}, "tool_calls"
    head = {"id": f"chat_{number}", "object": "chat.completion.chunk", "created": 0, "model": "mock"}
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
    return [
        {**head, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": None}]},
        {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": usage},
    ]


def gemini_event(turn: Json) -> Json:
    part = turn if "text" in turn else {"functionCall": {"name": turn["tool"], "args": turn["args"]}}
    return {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15},
    }


def anthropic_events(turn: Json, number: int) -> list[Json]:
    block: Json
    if "text" in turn:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": turn["text"]}
    else:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": turn["tool"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(turn["args"])}
    usage = {"input_tokens": 10, "output_tokens": 5}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "mock", "content": []}
    ending = {"stop_reason": "end_turn" if "text" in turn else "tool_use"}
    return [
        {"type": "message_start", "message": {**message, "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": ending, "usage": usage},
        {"type": "message_stop"},
    ]


def frames(events: list[Json]) -> str:
    return "".join(
        (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n" for event in events
    )


class Model(ThreadingHTTPServer):
    def __init__(self, turns: list[Json], log: Path) -> None:
        super().__init__(("127.0.0.1", PORT), Handler)
        self.turns, self.log, self.taken, self.lock = turns, log, 0, threading.Lock()

    def take(self, body: Json) -> tuple[Json, int]:
        with self.lock:
            if not body.get("tools"):
                return {"text": "{}"}, self.taken
            self.taken += 1
            with self.log.open("a") as log:
                print(json.dumps(body), file=log)
            return self.turns[min(self.taken, len(self.turns)) - 1], self.taken


class Handler(BaseHTTPRequestHandler):
    server: Model

    def log_message(self, format: str, *args: object) -> None:
        pass

    def reply(self, body: str | Json, status: int = 200) -> None:
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/event-stream" if isinstance(body, str) else "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def do_GET(self) -> None:
        self.reply({"error": {"message": "not scripted"}}, 404)

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.split("?")[0]
        if path.endswith((":countTokens", "/count_tokens")):
            return self.reply({"totalTokens": 10, "input_tokens": 10})
        turn, number = self.server.take(body)
        if "status" in turn:
            self.reply({"error": {"code": turn["status"], "message": "scripted error"}}, turn["status"])
        elif path.endswith(":generateContent"):
            self.reply(gemini_event(turn))
        elif path.endswith(":streamGenerateContent"):
            self.reply(frames([gemini_event(turn)]))
        elif path.endswith("/responses"):
            self.reply(frames(responses_events(turn, number)))
        elif path.endswith("/messages"):
            self.reply(frames(anthropic_events(turn, number)))
        else:
            self.reply(frames(chat_events(turn, number)) + "data: [DONE]\n\n")


def main() -> int:
    turns, log, *command = sys.argv[1:]
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    model = Model(json.loads(Path(turns).read_text()), Path(log))
    threading.Thread(target=model.serve_forever, daemon=True).start()
    return subprocess.run(command, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
