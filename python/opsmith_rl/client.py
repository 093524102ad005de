"""Has `opsmith serve --http` judge candidates."""

from __future__ import annotations

import asyncio
import contextlib
import functools
import http.client
import os
import threading
import uuid
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from typing import Iterable, Mapping
from urllib.parse import urlencode

from opsmith_rl.connection import Connection, Json, Stopped
from opsmith_rl.errors import OpsmithError, Refused

POLL_SECONDS = 20
TIMEOUT_SECONDS = POLL_SECONDS + 40
REQUESTS_AT_ONCE = 128
PROMPTS_A_PAGE = 100


@dataclass(frozen=True)
class Candidate:
    """Has a model's `completion`, or else `files` by path. Equal groups are judged on the same hidden inputs."""

    operator: str
    completion: str | None = None
    files: Mapping[str, str] | None = None
    language: str | None = None
    group: str | None = None


@dataclass(frozen=True)
class Judgement:
    reward: float | None  # None if the trouble is not the candidate's.
    verdict: Json
    feedback: str
    was_too_large: bool = False

    @property
    def status(self) -> str:
        return str(self.verdict.get("status", "CANCELLED"))


@dataclass(frozen=True)
class Prompt:
    operator: str
    language: str
    system: str
    task: str

    @property
    def messages(self) -> list[dict[str, str]]:
        return [{"role": "system", "content": self.system}, {"role": "user", "content": self.task}]


@functools.lru_cache(maxsize=None)
def threads_of(process: int) -> ThreadPoolExecutor:
    """By process, because a fork has none of its parent's threads."""
    return ThreadPoolExecutor(REQUESTS_AT_ONCE, f"opsmith-{process}")


class Client:
    """Safe across threads. `patience` is for how many seconds the daemon may be away, as in a restart."""

    def __init__(self, url: str | None = None, token: str | None = None, *, patience: float = 600) -> None:
        url = (url or os.environ.get("OPSMITH_URL", "")).strip()
        token = (token or os.environ.get("OPSMITH_HTTP_TOKEN", "")).strip()
        if not url:
            raise OpsmithError("set OPSMITH_URL to the daemon's address, such as http://127.0.0.1:8080")
        if not token:
            raise OpsmithError("set OPSMITH_HTTP_TOKEN to the token that the daemon was started with")
        self._connection = Connection(url, token, patience)

    def judge(self, candidate: Candidate) -> Judgement:
        return self.judge_all([candidate])[0]

    def judge_all(self, candidates: Iterable[Candidate]) -> list[Judgement]:
        """In their order. An error or an interrupt cancels the rest."""
        stop = threading.Event()
        try:
            futures = [threads_of(os.getpid()).submit(self._judge, candidate, stop) for candidate in candidates]
            for future in wait(futures, return_when=FIRST_EXCEPTION).done:
                future.result()
            return [future.result() for future in futures]
        finally:
            stop.set()

    async def judge_async(self, candidate: Candidate) -> Judgement:
        stop = threading.Event()
        try:
            return await asyncio.wrap_future(threads_of(os.getpid()).submit(self._judge, candidate, stop))
        finally:
            stop.set()

    def prompts(self, language: str = "ascendc") -> list[Prompt]:
        """One for each of the daemon's operators."""
        prompts: list[Prompt] = []
        while True:
            query = urlencode({"language": language, "offset": len(prompts), "limit": PROMPTS_A_PAGE})
            page = self._connection.send("GET", f"prompts?{query}", None, TIMEOUT_SECONDS, threading.Event())
            prompts += [Prompt(row["operator"], language, page["system"], row["prompt"]) for row in page["prompts"]]
            if not page["prompts"] or len(prompts) >= page["total"]:
                return prompts

    def _judge(self, candidate: Candidate, stop: threading.Event) -> Judgement:
        try:
            return self._poll(candidate, stop)
        except Refused as refusal:
            if refusal.status != 413 or not (candidate.completion or candidate.files):
                raise
            # The policy chose the length, so it scores as no kernel and does not end the training.
            return replace(
                self._poll(replace(candidate, completion="", files=None), stop),
                feedback=refusal.message,
                was_too_large=True,
            )

    def _poll(self, candidate: Candidate, stop: threading.Event) -> Judgement:
        """The same request submits, polls, and submits again to a daemon that has been restarted."""
        body: Json = {name: value for name, value in vars(candidate).items() if value is not None}
        if candidate.files is not None:
            body["files"] = dict(candidate.files)
        body.update(id=uuid.uuid4().hex, wait=POLL_SECONDS)
        if stop.is_set():
            raise Stopped
        try:
            while True:
                answer = self._connection.send("POST", "judgements", body, TIMEOUT_SECONDS, stop)
                if answer.get("state") not in ("queued", "running"):
                    return Judgement(answer["reward"], answer.get("verdict") or {}, answer.get("feedback") or "")
        except Stopped:
            with contextlib.suppress(OSError, http.client.HTTPException):
                self._connection.send_once("DELETE", f"judgements/{body['id']}", None, timeout=5)
            raise
