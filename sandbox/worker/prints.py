"""Catches what a candidate prints, from Python, from host code and from kernels, in a file that outlasts a crash.

Run as a program, it keeps that file small. A thread could not: a launch may hold the interpreter's lock.
"""

from __future__ import annotations

import os
import select
import subprocess
import sys
from pathlib import Path

# Of a call's output, this much is shown from its start, and as much from its end.
SHOWN_BYTES = 2000
# A file that has passed this size is cut back to its start.
LARGEST_FILE = 2**20
SECONDS_BETWEEN_LOOKS = 0.02
GAP = b"\n[... more is left out ...]\n"


class Prints:
    """Takes the place of this process's standard output and error."""

    def __init__(self, path: Path) -> None:
        self._file = os.open(path, os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND, 0o644)
        self._trimmer = subprocess.Popen([sys.executable, "-S", __file__], stdin=subprocess.PIPE, stdout=self._file)
        self._trimmer.wait()  # Only for its first process. Its input stays open for as long as this one lives.
        for stream in (1, 2):
            os.dup2(self._file, stream)

    def take(self) -> str:
        """What has been printed since the last time. Workers run unbuffered, in Python and in C."""
        size = os.fstat(self._file).st_size
        text = os.pread(self._file, 2 * SHOWN_BYTES, 0)
        if size > 2 * SHOWN_BYTES:
            end = os.pread(self._file, SHOWN_BYTES, size - SHOWN_BYTES)
            text = text[:SHOWN_BYTES] + GAP + end
        os.ftruncate(self._file, 0)
        return text.replace(b"\0", b"").decode(errors="replace")


def trim_until_input_ends(file: int) -> None:
    while not select.select([sys.stdin], [], [], SECONDS_BETWEEN_LOOKS)[0]:
        if os.fstat(file).st_size > LARGEST_FILE:
            os.ftruncate(file, SHOWN_BYTES)
            os.write(file, GAP)


# As an orphan, since the emulator takes a worker that has a child to be waiting for a compiler, and not to hang.
if __name__ == "__main__" and os.fork() == 0:
    trim_until_input_ends(sys.stdout.fileno())
