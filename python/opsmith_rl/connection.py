"""Sends one request to the daemon until it is answered."""

from __future__ import annotations

import contextlib
import http.client
import json
import logging
import random
import ssl
import threading
import time
from typing import Any, Dict
from urllib.parse import urlsplit

from opsmith_rl.errors import OpsmithError, Refused, Unreachable

Json = Dict[str, Any]

FIRST_DELAY = 0.1
LONGEST_DELAY = 5.0
LONGEST_ADVISED_DELAY = 60.0

log = logging.getLogger("opsmith_rl")


class Stopped(Exception):
    """The caller no longer wants the answer."""


class Connection:
    """Uses no proxy and follows no redirect, so the token goes only to the daemon."""

    def __init__(self, url: str, token: str, patience: float) -> None:
        try:
            self.address = urlsplit(url if "://" in url else f"http://{url}")
            is_valid = self.address.scheme in ("http", "https") and self.address.hostname and self.address.port != 0
        except ValueError:
            is_valid = False
        if not is_valid:
            raise OpsmithError(f"{url!r} is not the daemon's address; write it like http://127.0.0.1:8080")
        if not (token.isascii() and token.isprintable()):
            raise OpsmithError("the token has a character that no token has; give the token alone")
        self.url = url
        self.patience = patience
        self._token = token

    def send_once(self, method: str, route: str, body: Json | None, timeout: float) -> tuple[int, str, bytes]:
        """Returns the status, Retry-After and the body."""
        kind = http.client.HTTPSConnection if self.address.scheme == "https" else http.client.HTTPConnection
        # A decoder can leave half a surrogate pair, which no UTF-8 can hold.
        data = None if body is None else json.dumps(body, ensure_ascii=False).encode(errors="replace")
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        with contextlib.closing(kind(self.address.hostname or "", self.address.port, timeout=timeout)) as connection:
            # A daemon that refuses a body may answer, and close, before all of it is sent.
            with contextlib.suppress(BrokenPipeError, ConnectionResetError):
                connection.request(method, f"{self.address.path.rstrip('/')}/api/v1/{route}", data, headers)
            response = connection.getresponse()
            return response.status, response.getheader("Retry-After", ""), response.read()

    def send(self, method: str, route: str, body: Json | None, timeout: float, stop: threading.Event) -> Json:
        """Waits for a full daemon without limit, and for an absent one as long as its patience lasts."""
        absent_since = None
        delay = FIRST_DELAY
        while not stop.is_set():
            try:
                status, advice, data = self.send_once(method, route, body, timeout)
                trouble = f"HTTP {status}"
            except ssl.SSLCertVerificationError as error:
                raise Unreachable(f"cannot trust {self.url}: {error}") from error
            except (OSError, http.client.HTTPException) as error:
                status, advice, data, trouble = 0, "", b"", str(error) or type(error).__name__
            if status == 429:
                absent_since = None
            elif status in (0, 408) or status >= 500:
                if absent_since is None:
                    absent_since = time.monotonic()
                    log.warning("opsmith at %s does not answer (%s); trying again", self.url, trouble)
                if time.monotonic() - absent_since >= self.patience:
                    raise Unreachable(f"opsmith at {self.url} has not answered for {self.patience:g} s: {trouble}")
            else:
                return self._read(status, data)
            # The spread keeps a batch's requests from coming back all at once.
            advised = min(float(advice), LONGEST_ADVISED_DELAY) if advice.isdecimal() else 0
            stop.wait(max(advised, delay) * random.uniform(1, 1.5))
            delay = min(2 * delay, LONGEST_DELAY)
        raise Stopped

    def _read(self, status: int, data: bytes) -> Json:
        try:
            answer = json.loads(data)
        except ValueError:
            answer = None
        if status >= 300:
            text = answer.get("error") if isinstance(answer, dict) else None
            raise Refused(status, str(text or data[:200].decode(errors="replace")))
        if not isinstance(answer, dict):
            raise OpsmithError(f"{self.url} does not answer as opsmith does; check the address")
        return answer
