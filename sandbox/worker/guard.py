"""Watches what a candidate has PyTorch do. The emulator's device does that itself; a card has every operator."""

from __future__ import annotations

import contextlib
import re
from typing import Any, Iterator

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from . import device, exchange

# These allocate, fill or copy. Views are allowed too.
ALLOWED = re.compile(
    r"aten::((new_)?(empty|zeros|ones|full)(_like|_strided)?|fill_|zero_|copy_|_to_copy|clone|_unsafe_view"
    r"|_local_scalar_dense|resize_|set_|lift_fresh|record_stream)"
)


def on_device(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and value.device.type == "npu"


def is_view(schema: Any) -> bool:
    aliases = [value.alias_info for value in schema.returns if value.alias_info is not None]
    return bool(aliases) and not any(alias.is_write for alias in aliases)


class Guard(TorchDispatchMode):
    """Make it before the candidate is loaded: operators that are registered later are the candidate's own."""

    def __init__(self) -> None:
        super().__init__()
        self.built_in = {name.split(".")[0] for name in torch._C._dispatch_get_all_op_names()}
        self.bytes_to_host = 0

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = func._schema.name
        uses_device = any(map(on_device, exchange.flatten([args, kwargs or {}])))
        is_allowed = ALLOWED.fullmatch(name) or is_view(func._schema)
        if uses_device and name in self.built_in and not is_allowed:
            raise RuntimeError(f"{name} is not allowed on the npu device: a kernel must do the computing")
        result = func(*args, **(kwargs or {}))
        if uses_device:
            for leaf in exchange.flatten(result):
                if isinstance(leaf, torch.Tensor) and not on_device(leaf):
                    self.bytes_to_host += leaf.numel() * leaf.element_size()
            self.bytes_to_host += 8 * (name == "aten::_local_scalar_dense")
        return result


class Watch:
    def __init__(self) -> None:
        self._guard = Guard() if device.IS_CARD else None

    def _counters(self) -> dict[str, int]:
        return (
            {"bytes_to_host": self._guard.bytes_to_host} if self._guard else dict(device.torch_npu.emulator_counters())
        )

    @contextlib.contextmanager
    def recording(self, record: dict[str, Any]) -> Iterator[None]:
        """Adds to `record` what happened inside, once the device has finished it."""
        before = self._counters()
        with self._guard or contextlib.nullcontext():
            yield
        device.npu.synchronize()
        record.update({name: count - before[name] for name, count in self._counters().items()})
        if not device.IS_CARD:
            record["notes"] = device.torch_npu.emulator_take_notes()
