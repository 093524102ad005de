"""Holds torch_npu's task queue back during a call, so that a launch which does not wait for it is wrong every time."""

from __future__ import annotations

import ctypes
from pathlib import Path
from typing import Any, Iterator

from . import device
from .dispatch import Key, Mode, has_kernel, is_view

# On a card, each may cost 25 ms.
MOST_HOLDS = 64


class QueueHolder(Mode):
    """Make it before the candidate is loaded. `tree` has the library that holds a card's queue."""

    def __init__(self, tree: Path) -> None:
        super().__init__()
        library = ctypes.CDLL(str(tree / ".opsmith/hold_queue.so")) if device.IS_CARD else device.runtime()
        self._hold_queue = library.opsmith_device_hold_queue
        self._holds = 0

    def holding(self) -> QueueHolder:
        if device.IS_CARD:
            poison_cached_memory()
        self._holds = 0
        self._hold_queue()
        return self

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        uses_device = self.uses_device(args, kwargs)
        if uses_device and not is_view(func._schema) and self._holds < MOST_HOLDS:
            self._holds += 1
            self._hold_queue()
        if not func._schema.name.startswith("aten::"):
            return self.enter_custom_operator(func, args, kwargs)
        if uses_device and has_kernel(func, Key.CompositeImplicitAutograd):
            return self.enter(func, (), args, kwargs)
        return func(*args, **kwargs)


def poison_cached_memory() -> None:
    """Or a copy that has not happened yet could find its values left there by an earlier call."""
    for address, size in list(free_blocks()):
        device.runtime().aclrtMemset(ctypes.c_void_p(address), ctypes.c_size_t(size), 0xFF, ctypes.c_size_t(size))


def free_blocks() -> Iterator[tuple[int, int]]:
    device.npu.empty_cache()
    for segment in device.npu.memory_snapshot():
        address = segment["address"]
        for block in segment["blocks"]:
            if block["state"] == "inactive":
                yield address, block["size"]
            address += block["size"]
