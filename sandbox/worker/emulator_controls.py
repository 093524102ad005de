"""Limits the work that a candidate's kernels do on the emulator, and reads its reports and its estimates."""

from __future__ import annotations

import contextlib
import ctypes
import re
import secrets
from typing import Iterator

import torch

from . import device
from .dispatch import on_device
from .tensors import bytes_in

CONCERNS = ("notes", "warnings", "hazards")
# A guess, for copies that cannot move whole rows, such as a transposition.
SCATTERED_SLOWDOWN = 3
MOVES_SINGLE_ELEMENTS = re.compile(r"index|gather|flip|shuffle")


def has_gaps_in_rows(tensor: torch.Tensor) -> bool:
    return next((step > 1 for size, step in zip(tensor.shape[::-1], tensor.stride()[::-1]) if size > 1), False)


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
        self._begin_estimate = library["opsmith_device_begin_estimate"]
        self._begin_estimate.argtypes = (ctypes.c_uint64, ctypes.c_bool, ctypes.c_bool)
        self._time_copy = library["opsmith_device_time_copy"]
        self._time_copy.argtypes = (ctypes.c_char_p, ctypes.c_uint64, ctypes.c_uint64, ctypes.c_bool)
        self._estimate = library["opsmith_device_estimate"]
        self._estimate.argtypes = (ctypes.c_uint64, ctypes.c_uint64)
        self._estimate.restype = ctypes.c_char_p
        self._trace = library["opsmith_device_trace"]
        self._trace.restype = ctypes.c_char_p
        self._fill_lazily = library["opsmith_device_fill_lazily"]
        self._fill_lazily.argtypes = (ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t)
        self._fill_lazily.restype = ctypes.c_bool
        self._limit_work(self._key, 0)

    @contextlib.contextmanager
    def limiting_work(self) -> Iterator[None]:
        self._limit_work(self._key, self._seconds)
        try:
            yield
        finally:
            self._limit_work(self._key, 0)

    def restart_clock(self) -> None:
        """For a host that waits for a kernel in another process, which keeps its own time."""
        self._limit_work(self._key, self._seconds)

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

    def begin_estimate(self, samples_blocks: bool = False, traces: bool = False) -> None:
        self._begin_estimate(self._key, samples_blocks, traces)

    def time_copy(self, name: str, sources: list[torch.Tensor], result: torch.Tensor) -> None:
        """For one of PyTorch's copies or fills."""
        written = bytes_in(result)
        read = min(bytes_in(sources), result.numel() * max((source.element_size() for source in sources), default=0))
        is_scattered = MOVES_SINGLE_ELEMENTS.search(name) or any(map(has_gaps_in_rows, [*sources, result]))
        slowdown = SCATTERED_SLOWDOWN if is_scattered else 1
        if written > 0:
            self._time_copy(
                name.encode(), slowdown * read, slowdown * written, not all(map(on_device, [*sources, result]))
            )

    def estimate(self, input_bytes: int, output_bytes: int) -> str:
        """As JSON, on the launches and copies since `begin_estimate`."""
        return str(self._estimate(input_bytes, output_bytes).decode())

    def trace(self) -> bytes:
        return bytes(self._trace())

    def fill_lazily(self, tensor: torch.Tensor, values: torch.Tensor) -> None:
        if tensor.numel() > 0 and not self._fill_lazily(tensor.data_ptr(), values.data_ptr(), bytes_in(values)):
            raise MemoryError(f"the emulator cannot map an input of {bytes_in(tensor)} bytes")
