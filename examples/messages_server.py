"""A loopback server that speaks the Messages API and chat completions, and lets a Python function play the model."""

from __future__ import annotations

import contextlib
import json
import threading
import time
import uuid
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Callable, Dict, Iterator

from chat_completions import chunks_of, completion_of

Json = Dict[str, Any]


@dataclass
class Request:
    path: str
    headers: dict[str, str]
    body: Json

    @property
    def turn(self) -> int:
        """How many replies the conversation has had."""
        return sum(message["role"] == "assistant" for message in self.body["messages"])

    @property
    def user_text(self) -> str:
        texts = []
        for message in self.body["messages"]:
            if message["role"] == "user":
                content = message["content"]
                texts += [content] if isinstance(content, str) else [block.get("text", "") for block in content]
        return "\n".join(texts)


@dataclass
class Reply:
    text: str = ""
    thinking: str = ""
    calls: list[tuple[str, Json | str]] = field(default_factory=list)  # Text is sent as it is, in chat completions.
    status: int = 200  # Any other makes `text` an error message.
    stream_fault: str = ""  # "cut" or "error", after a few events of a stream.
    headers: dict[str, str] = field(default_factory=dict)  # Of an error.
    stop_reason: str = ""
    tokens: tuple[int, int] = (1, 1)  # In and out.

    def message(self, model: str) -> Json:
        content: list[Json] = []
        if self.thinking:
            content.append({"type": "thinking", "thinking": self.thinking, "signature": "scripted"})
        if self.text:
            content.append({"type": "text", "text": self.text})
        for name, arguments in self.calls:
            content.append({"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": name, "input": arguments})
        return {
            "id": f"msg_{uuid.uuid4().hex}",
            "type": "message",
            "role": "assistant",
            "model": model,
            "content": content,
            "stop_reason": self.stop_reason or ("tool_use" if self.calls else "end_turn"),
            "usage": {"input_tokens": self.tokens[0], "output_tokens": self.tokens[1]},
        }


def events_of(message: Json) -> Iterator[Json]:
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "tool_use":
            opening, kind, key, whole = {**block, "input": {}}, "input_json", "partial_json", json.dumps(block["input"])
        else:
            kind = key = block["type"]
            opening, whole = {"type": kind, key: ""}, block[key]
        deltas = [{"type": f"{kind}_delta", key: whole[at : at + 100]} for at in range(0, len(whole), 100)]
        if "signature" in block:
            deltas.append({"type": "signature_delta", "signature": block["signature"]})
        yield {"type": "content_block_start", "index": index, "content_block": opening}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": message["stop_reason"]}, "usage": message["usage"]}
    yield {"type": "message_stop"}


def error_of(text: str) -> Json:
    return {"type": "error", "error": {"type": "api_error", "message": text}}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if "/count_tokens" in self.path:
            self.send_json(200, {"input_tokens": 1})
            return
        reply = self.server.model(Request(self.path, {k.lower(): v for k, v in self.headers.items()}, body))
        message = reply.message(body["model"])
        is_chat = self.path.endswith("/chat/completions")
        with contextlib.suppress(ConnectionError):  # The agent may have been ended meanwhile.
            if reply.status != 200:
                self.send_json(reply.status, error_of(reply.text), reply.headers)
            elif not body.get("stream"):
                self.send_json(200, completion_of(message) if is_chat else message)
            elif is_chat:
                chunks = chunks_of(completion_of(message), "stream_options" in body)
                self.send_stream(list(chunks), reply.stream_fault, "data: [DONE]\n\n")
            else:
                self.send_stream(list(events_of(message)), reply.stream_fault, "")

    def send_json(self, status: int, value: Json, headers: dict[str, str] | None = None) -> None:
        data = json.dumps(value).encode()
        self.send_response(status)
        for name, text in {"content-type": "application/json", "content-length": len(data), **(headers or {})}.items():
            self.send_header(name, str(text))
        self.end_headers()
        self.wfile.write(data)

    def send_stream(self, events: list[Json], fault: str, ending: str) -> None:
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        for event in events[:3] if fault else events:
            self.send_event(event)
        if fault == "cut":
            self.close_connection = True
            return
        if fault:
            time.sleep(0.3)  # So that the start has been passed on.
            self.send_event(error_of("scripted fault"))
        if ending:
            self.send_chunk(ending)
        self.send_chunk("")

    def send_event(self, event: Json) -> None:
        self.send_chunk((f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n")

    def send_chunk(self, text: str) -> None:
        self.wfile.write(b"%x\r\n%s\r\n" % (len(text.encode()), text.encode()))

    def log_message(self, format: str, *args: Any) -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128
    model: Callable[[Request], Reply]


@contextlib.contextmanager
def serve(model: Callable[[Request], Reply]) -> Iterator[str]:
    """Yields the base URL."""
    with Server(("127.0.0.1", 0), Handler) as server:
        server.model = model
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
