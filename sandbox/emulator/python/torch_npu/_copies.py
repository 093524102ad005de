"""PyTorch's operators that only move data or count, which the device does by way of the CPU."""

from __future__ import annotations

import functools
from typing import Any

import torch

from ._native import native

OPERATORS = (
    *("cat", "cat.out", "stack", "stack.out", "flip", "roll", "tril", "triu", "complex", "pixel_shuffle"),
    *("pixel_unshuffle", "index_select", "index.Tensor", "gather"),
    *(f"{edge}_pad{rank}d" for edge in ("reflection", "replication") for rank in (1, 2, 3)),
    # The forms that take a device allocate there, and then call these.
    *("arange.start_out", "linspace.out", "eye.out", "eye.m_out"),
)
# Its registrations last as long as it does.
library = torch.library.Library("aten", "IMPL")


def to_host(value: Any) -> Any:
    if isinstance(value, (list, tuple)):
        return [to_host(item) for item in value]
    return value.cpu() if isinstance(value, torch.Tensor) else value


def run_on_host(operator: Any, *args: Any, **kwargs: Any) -> Any:
    out = kwargs.pop("out", None)
    if out is not None:
        kwargs["out"] = torch.empty(0, dtype=out.dtype)
    was_held = native.drain_queue()
    result = operator(*to_host(args), **kwargs).to("npu")
    out = torch.empty_like(result) if out is None else out.resize_(result.shape)
    if was_held:  # On a card this operator waits in the task queue, so its last step does here.
        native.hold_queue()
    return out.copy_(result)


def register() -> None:
    for name in OPERATORS:
        packet, _, overload = name.partition(".")
        operator = getattr(getattr(torch.ops.aten, packet), overload or "default")
        library.impl(name, functools.partial(run_on_host, operator), "PrivateUse1")
