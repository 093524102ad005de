"""`torch.npu`. There is one device with one stream, and a launch has finished by the time it returns."""

from __future__ import annotations

import contextlib
from typing import Any, ContextManager

import torch

from ._native import native


def synchronize(device: Any = None) -> None:
    """Raises RuntimeError if any kernel has faulted."""
    native.synchronize()


class Stream:
    def __init__(self, device: Any = None, priority: int = 0) -> None:
        self.device = torch.device("npu", 0)

    @property
    def npu_stream(self) -> int:
        native.drain_queue()
        return 0

    def synchronize(self) -> None:
        synchronize()

    def wait_stream(self, stream: Stream) -> None:
        pass


def current_stream(device: Any = None) -> Stream:
    return Stream()


def default_stream(device: Any = None) -> Stream:
    return Stream()


def stream(stream: Stream | None) -> ContextManager[None]:
    return contextlib.nullcontext()


def is_available() -> bool:
    return True


def is_initialized() -> bool:
    return True


def device_count() -> int:
    return 1


def current_device() -> int:
    return 0


def set_device(device: Any) -> None:
    """Every index names the one device."""


def device(device: Any) -> ContextManager[None]:
    return contextlib.nullcontext()


def get_device_name(device: Any = None) -> str:
    return "opsmith emulator"


def empty_cache() -> None:
    """Freed memory is never cached."""


def manual_seed(seed: int) -> None:
    """The device draws no random numbers."""


def manual_seed_all(seed: int) -> None:
    """torch.manual_seed calls this on every registered device."""


def _is_in_bad_fork() -> bool:
    return False


def get_amp_supported_dtype() -> list[torch.dtype]:
    return [torch.float16, torch.bfloat16]
