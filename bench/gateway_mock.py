"""A provider that does next to nothing, in a process of its own: it reads a request unparsed, and streams a reply."""

from __future__ import annotations

import json
import multiprocessing
import socket
import threading
import time
from typing import Any

PIECES = ["word "] * 100 + ["the end"]


def chunk(*events: Any) -> bytes:
    data = "".join(f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n" for event in events).encode()
    return b"%x\r\n%s\r\n" % (len(data), data)


HEAD = b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n"
MESSAGES = [
    HEAD + chunk({"type": "message_start", "message": {"usage": {"input_tokens": 1}}}),
    chunk({"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}),
    *(chunk({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": p}}) for p in PIECES),
    chunk({"type": "message_stop"}) + chunk(),
]
CHAT = [
    HEAD + chunk({"choices": [{"delta": {"role": "assistant"}}]}),
    *(chunk({"choices": [{"delta": {"content": piece}}]}) for piece in PIECES),
    chunk({"choices": [{"delta": {}, "finish_reason": "stop"}]}, "[DONE]") + chunk(),
]


class Mock:
    def __init__(self) -> None:
        context = multiprocessing.get_context("fork")
        self.listener = socket.create_server(("127.0.0.1", 0), backlog=512)
        self.port: int = self.listener.getsockname()[1]
        self.may_finish = context.Event()
        self.process = context.Process(target=self.accept, daemon=True)

    def __enter__(self) -> Mock:
        self.release()
        self.process.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.process.terminate()
        self.listener.close()

    def hold(self) -> None:
        """From now on, each stream stays open after its first event."""
        self.may_finish.clear()

    def release(self) -> None:
        self.may_finish.set()

    def accept(self) -> None:
        while True:
            threading.Thread(target=self.serve, args=self.listener.accept()[:1], daemon=True).start()

    def serve(self, connection: socket.socket) -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with connection, connection.makefile("rb") as reader:
            while request_line := reader.readline():
                headers = b"".join(iter(reader.readline, b"\r\n")).lower()
                reader.read(int(headers.split(b"content-length:")[1].split()[0]))
                first, *rest = CHAT if b"/chat/" in request_line else MESSAGES
                connection.sendall(first)
                time.sleep(0.01)  # Like a model, it takes no core from the first event on its way.
                self.may_finish.wait()
                for piece in rest:
                    connection.sendall(piece)
