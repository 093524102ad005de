"""Calls a candidate for the cost model alone: on a case that is too large to compute, or to trace one that passed."""

from __future__ import annotations

from typing import Any

import torch

from .dispatch import Key, Mode, has_kernel
from .emulator_controls import EmulatorControls
from .guard import COPIES, FILLS, PICKS, SEQUENCES, read_write
from .tensors import bytes_in, copy_to, extent, map_tensors

LARGEST_COPY_MADE = 16 * 2**20


def place_input(host: torch.Tensor, emulator: EmulatorControls) -> torch.Tensor:
    """A tensor of the meta device has kept some values, which are repeated all through it."""
    if not host.is_meta:
        return copy_to("npu", host)
    storage = torch.empty(extent(host).shape, dtype=host.dtype, device="npu")
    emulator.fill_lazily(storage, vars(host)["kept_values"])
    return storage.as_strided(host.shape, host.stride(), host.storage_offset())


class TimesCopies(Mode):
    """Does so in the guard's place. While blocks are sampled, it only allocates the result of a large copy."""

    def __init__(self, emulator: EmulatorControls, samples_blocks: bool) -> None:
        super().__init__()
        self._emulator, self._samples_blocks = emulator, samples_blocks

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        name = func._schema.name
        if not name.startswith("aten::"):
            return self.enter_custom_operator(func, args, kwargs)
        if not self.uses_device(args, kwargs):
            return func(*args, **kwargs)
        if has_kernel(func, Key.CompositeImplicitAutograd):
            return self.enter(func, (), args, kwargs)
        if not any(pattern.fullmatch(name) for pattern in (FILLS, COPIES, PICKS, SEQUENCES)):
            return func(*args, **kwargs)
        write = read_write(name, args, kwargs)
        result = self._allocate_if_large(func, args, kwargs) if self._samples_blocks and write.is_on_device else None
        if result is None:
            result = func(*args, **kwargs)
        self._emulator.time_copy(name, write.sources, result)
        return result

    @staticmethod
    def _allocate_if_large(func: Any, args: Any, kwargs: Any) -> torch.Tensor | None:
        target = args[0] if func._schema.name.endswith("_") else kwargs.get("out")
        if target is not None:
            return target if bytes_in(target) > LARGEST_COPY_MADE else None
        shapes = map_tensors(args, lambda tensor: torch.empty_like(tensor, device="meta"))
        shape = func(*shapes, **{**kwargs, **({"device": torch.device("meta")} if "device" in kwargs else {})})
        return torch.empty_like(shape, device="npu") if bytes_in(shape) > LARGEST_COPY_MADE else None
