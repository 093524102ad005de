"""Limits the work that a candidate's kernels do on the emulator, and reads what the emulator reports about them."""

from __future__ import annotations

import contextlib
import ctypes
import secrets
from typing import Iterator

from . import device

CONCERNS = ("notes", "warnings", "hazards")


class EmulatorControls:
    """Make it before the candidate is loaded: it locks the emulator, and from then on uses nothing shared."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._key = secrets.randbits(64) | 1
        self._concerns = CONCERNS
        self._launches_reported = 0
        library = device.runtime()  # Indexing it gives functions that nothing else holds.
        self._limit_work = library["opsmith_device_limit_work"]
        self._limit_work.argtypes = (ctypes.c_uint64, ctypes.c_double)
        self._launches = library["opsmith_device_launches"]
        self._launches.restype = ctypes.c_uint64
        self._report = library["opsmith_device_report"]
        self._report.argtypes = (ctypes.c_char_p, ctypes.c_uint64, ctypes.c_size_t)
        self._report.restype = ctypes.c_char_p
        self._limit_work(self._key, 0)

    @contextlib.contextmanager
    def limiting_work(self) -> Iterator[None]:
        self._limit_work(self._key, self._seconds)
        try:
            yield
        finally:
            self._limit_work(self._key, 0)

    def new_reports(self) -> dict[str, list[str]]:
        """By concern, on the launches since the last time."""
        since, self._launches_reported = self._launches_reported, self._launches()
        reports: dict[str, list[str]] = {concern: [] for concern in self._concerns}
        for concern, texts in reports.items():
            index = 0
            while text := self._report(concern.encode(), since, index):
                texts.append(text.decode(errors="replace"))
                index += 1
        return reports
