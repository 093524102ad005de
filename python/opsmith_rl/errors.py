"""What the package raises. None of these is ever turned into a reward."""

from __future__ import annotations


class OpsmithError(Exception):
    pass


class Refused(OpsmithError):
    """The daemon will not take the request, so sending it again would not help."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(status, message)  # So that it can be pickled, as Ray does.
        self.status = status
        self.message = message

    def __str__(self) -> str:
        return f"opsmith refused the request with HTTP {self.status}: {self.message}"


class Unreachable(OpsmithError):
    """The daemon has not answered for as long as the client's patience lasts."""


class Unscored(OpsmithError):
    """A candidate has no reward, through no fault of its own, and the trainer has no way to leave it out."""
