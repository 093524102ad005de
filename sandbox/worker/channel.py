"""The socket on which the judge sends requests, one at a time. Each is a line of JSON, perhaps with an open file."""

from __future__ import annotations

import array
import json
import os
import socket
from typing import Any, BinaryIO, NoReturn

from . import exchange


class Channel:
    def __init__(self) -> None:
        self._socket = socket.socket(fileno=int(os.environ.pop("OPSMITH_CHANNEL")))
        self._socket.set_inheritable(False)

    def receive(self) -> tuple[dict[str, Any], BinaryIO | None]:
        """Ends the process when the judge has no more requests."""
        line = b""
        descriptors = array.array("i")
        while not line.endswith(b"\n"):
            data, extras, _, _ = self._socket.recvmsg(1 << 16, socket.CMSG_SPACE(descriptors.itemsize))
            if not data:
                exchange.leave()
            line += data
            for _, _, extra in extras:
                descriptors.frombytes(extra)
        return json.loads(line), os.fdopen(descriptors[0], "rb") if descriptors else None

    def close(self) -> None:
        self._socket.close()

    def answer(self, record: dict[str, Any]) -> None:
        self._socket.sendall(exchange.encode(record) + b"\n")

    def answer_and_leave(self, record: dict[str, Any]) -> NoReturn:
        self.answer(record)
        exchange.leave()
