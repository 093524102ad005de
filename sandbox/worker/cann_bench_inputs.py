"""The tensors of one of CANN Bench's cases, drawn as its own harness draws them."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import torch

from .case_lines import read_dtype, read_shape, size_in_bytes

# Floats are drawn in float64, a piece at a time, since a case may have 600 million of them.
PIECE = 2**18
INFINITE_SHARE = 20


class TensorPlan(NamedTuple):
    shape: list[int]
    dtype: torch.dtype
    low: float
    high: float

    def draw(self) -> torch.Tensor:
        if self.dtype == torch.bool:
            low, high = sorted(min(1, max(0, int(end))) for end in (self.low, self.high))
            return TensorPlan(self.shape, torch.int64, low, high).draw().bool()
        if not (math.isfinite(self.low) and math.isfinite(self.high)):
            return self._draw_special()
        if self.low == self.high:
            return torch.full(self.shape, self.low, dtype=self.dtype)
        if not self.dtype.is_floating_point:
            return torch.randint(int(self.low), int(self.high) + 1, self.shape, dtype=self.dtype)
        return self._draw_uniform()

    def _draw_uniform(self) -> torch.Tensor:
        largest = torch.finfo(self.dtype).max
        low, high = max(self.low, -largest), min(self.high, largest)

        def uniform(shape: Any) -> torch.Tensor:
            return torch.rand(shape, dtype=torch.float64).mul_(high - low).add_(low).clamp_(-largest, largest)

        values = torch.empty(self.shape, dtype=self.dtype)
        if values.is_meta:  # Only its shape and a few values are wanted.
            return uniform(self.shape).to(self.dtype)
        for piece in values.view(-1).split(PIECE):
            piece.copy_(uniform(piece.shape))
        return values

    def _draw_special(self) -> torch.Tensor:
        values = torch.rand(self.shape, dtype=torch.float32).mul_(2).sub_(1).to(self.dtype)
        if math.isnan(self.low) and math.isnan(self.high):
            return values.masked_fill_(torch.rand(self.shape, dtype=torch.float32) < 0.5, math.nan)
        if self.low == -math.inf or self.high == math.inf:
            count = max(1, values.numel() // INFINITE_SHARE)
            values.view(-1)[:count] = -math.inf
            values.view(-1)[-count:] = math.inf
        return values


def plan_inputs(case: dict[str, Any]) -> list[Any]:
    """For each input that the case lists: a plan, a list of them, or None."""
    shapes = case["input_shape"]
    if not isinstance(shapes, list) or not shapes:
        raise ValueError(f"input_shape must be a list of shapes, not {shapes!r:.80}")
    shapes = [shapes] if isinstance(shapes[0], int) else shapes
    ranges = case.get("value_range") or [None]
    ranges = ranges if holds_ranges(ranges) else [ranges]
    return [
        plan_input(shape, item_of(case.get("dtype") or "float32", place), item_of(ranges, place))
        for place, shape in enumerate(shapes)
    ]


def plan_input(shape: Any, dtype: Any, value_range: Any) -> Any:
    if shape is None:
        return None
    if not (isinstance(shape, list) and shape and isinstance(shape[0], list)):
        return plan_tensor(shape, item_of(dtype, 0), value_range)
    # The harness gives a list's tensors the default range, unless each has a range of its own.
    ranges = value_range if holds_ranges(value_range) else None
    return [plan_tensor(each, item_of(dtype, place), item_of(ranges, place)) for place, each in enumerate(shape)]


def plan_tensor(shape: Any, dtype_name: Any, value_range: Any) -> TensorPlan:
    dtype = read_dtype(dtype_name)
    if dtype.is_complex:
        raise ValueError(f"CANN Bench has no rule for drawing {dtype_name}")
    if value_range is None or holds_ranges(value_range):
        value_range = [0, 1 if dtype.is_floating_point else 100]
    if not isinstance(value_range, list) or len(value_range) != 2:
        raise ValueError(f"a value_range must be [low, high], not {value_range!r:.80}")
    low, high = (end if isinstance(end, int) else float(end) for end in value_range)
    if not dtype.is_floating_point and not (math.isfinite(low) and math.isfinite(high) and low <= high):
        raise ValueError(f"no {dtype_name} lies in the value_range {value_range}")
    return TensorPlan(read_shape(shape), dtype, low, high)


def holds_ranges(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and (value[0] is None or isinstance(value[0], list))


def item_of(items: Any, place: int) -> Any:
    """A short list repeats its last item, and a single value serves every place."""
    return items[min(place, len(items) - 1)] if isinstance(items, list) else items


def draw_input(plan: Any) -> Any:
    return [each.draw() for each in plan] if isinstance(plan, list) else plan and plan.draw()


def bytes_of(plan: Any) -> int:
    if isinstance(plan, list):
        return sum(map(bytes_of, plan))
    return size_in_bytes(plan.shape, plan.dtype) if plan else 0
