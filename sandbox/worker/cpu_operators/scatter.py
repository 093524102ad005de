"""Operators that write updates into a tensor at given indices."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from ..operators import IndexBeyondAxis
from .arithmetic import only, require, saturate, wide


def npu_quant_scatter_(
    input: Tensor,
    indices: Tensor,
    updates: Tensor,
    quant_scales: Tensor,
    quant_zero_points: Tensor | None = None,
    axis: int = -2,
    quant_axis: int = -1,
    reduce: str = "update",
    dst_type: Any = None,
    round_mode: str | None = "rint",
) -> Tensor:
    only("reduce", reduce, "update")
    only("dst_type", dst_type, None, torch.int8)
    only("round_mode", round_mode, None, "rint")
    only("the dtype of input", input.dtype, torch.int8)
    axis %= input.dim()
    require(0 < axis < input.dim() - 1, "axis can be neither the first nor the last")
    require(quant_axis % input.dim() == input.dim() - 1, "quant_axis must be the last")
    values = wide(updates) / wide(quant_scales).reshape(-1)
    values = values if quant_zero_points is None else values + wide(quant_zero_points).reshape(-1)

    batches, starts = (torch.arange(len(indices)), indices) if indices.dim() == 1 else indices.unbind(1)
    count = updates.shape[axis]
    room = input.shape[axis] - count + 1
    require(room > 0, "updates is longer than the tensor along axis")
    if ((starts < 0) | (starts >= room)).any():
        raise IndexBeyondAxis("npu_quant_scatter", starts, room)
    places = starts.long()[:, None] + torch.arange(count)
    input.movedim(axis, 1)[batches.long()[:, None], places] = saturate(values).movedim(axis, 1)
    return input


def npu_quant_scatter(input: Tensor, *arguments: Any, **named: Any) -> Tensor:
    return npu_quant_scatter_(input.clone(), *arguments, **named)


vars(npu_quant_scatter)["__wrapped__"] = npu_quant_scatter_  # Where `inspect` finds its parameters.


def npu_scatter_nd_update_(input: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    return input.index_put_(tuple(indices.long().unbind(-1)), updates)


def npu_scatter_nd_update(input: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    return npu_scatter_nd_update_(input.clone(), indices, updates)
