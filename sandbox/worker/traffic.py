"""What passes between host and device below PyTorch: launches on the emulator, and copies through ACL."""

from __future__ import annotations

import contextlib
import ctypes
from pathlib import Path
from typing import Iterator

from . import device


class Copy(ctypes.Structure):
    """As in copy_log.cpp."""

    _fields_ = (
        ("address", ctypes.c_uint64),
        ("size", ctypes.c_uint64),
        ("crc", ctypes.c_uint32),
        ("to_host", ctypes.c_uint32),
    )


class Traffic:
    """Make it before the candidate is loaded, whose calls of ACL then pass through the log."""

    def __init__(self) -> None:
        self._log = ctypes.CDLL(str(Path(__file__).with_name("libopsmith_copy_log.so")), ctypes.RTLD_GLOBAL)
        self._log.opsmith_copies_pass_to(ctypes.c_void_p(device.runtime()._handle))
        self._log.opsmith_copies_at.restype = Copy
        self.begin()

    def begin(self) -> None:
        self._log.opsmith_copies_keep(0)
        self._start = self._emulated()

    @contextlib.contextmanager
    def unobserved(self) -> Iterator[None]:
        count, before = self._log.opsmith_copies_count(), self._emulated()
        yield
        self._log.opsmith_copies_keep(count)
        self._start = {name: self._start[name] + total - before[name] for name, total in self._emulated().items()}

    def copies(self) -> list[Copy]:
        return [self._log.opsmith_copies_at(index) for index in range(self._log.opsmith_copies_count())]

    def counts(self) -> dict[str, int]:
        """Since `begin`."""
        emulated = {name: total - self._start[name] for name, total in self._emulated().items()}
        return {"bytes_to_host": sum(copy.size for copy in self.copies() if copy.to_host), **emulated}

    @staticmethod
    def _emulated() -> dict[str, int]:
        return {} if device.IS_CARD else dict(device.torch_npu.emulator_counters())
