"""Gives a case values that break what kernels assume: very small, large, negative, or of both signs."""

from __future__ import annotations

import math
from typing import Callable, Iterator

import torch

from .resizing import Case, change_values, is_continuous
from .tensors import tensors_in

Change = Callable[[torch.Tensor], torch.Tensor]
# Beyond what half holds exactly, and well within what float does.
LARGE_INTEGER = 2**14


def other_values(case: Case, is_first: bool) -> Iterator[tuple[str, list[Case]]]:
    """Each change in words, with ways to make it. The first that the reference takes will do."""
    data = data_in(case)
    changes: dict[str, Change] = {}
    if data:
        changes = {"small values": scaled_to(2**-7), "very small values": very_small(data[0]), "large values": large}
    elif is_first:
        data = integer_data_in(case)
        changes = {"large values": large_integers} if data and data[0].element_size() >= 4 else {}
    if data and is_first:
        changes["negative values"] = negative
    if data and is_first and not data[0].min() < 0 < data[0].max():
        changes["values of both signs"] = lambda values: values * (scattered(values) > 0).mul(2).sub(1)
    for words, change in changes.items():
        yield words, ways_to_change(case, data, change)
    if is_first and len(data) > 1 and data[0].is_floating_point():  # A small gate would hide the error of a norm.
        yield "very small values in one input", ways_to_change(case, data[:1], very_small(data[0]))


def negative_values(case: Case) -> list[Case]:
    return ways_to_change(case, data_in(case), negative)


def mixed_values(case: Case) -> list[Case]:
    """For a case that is too costly to run many times: a third of its rows each are very small, large and negative."""
    data = data_in(case)

    def mix(values: torch.Tensor) -> torch.Tensor:
        axis = next((axis for axis, length in enumerate(values.shape) if length > 1), 0)
        parts = zip(values.chunk(3, axis), (very_small(data[0]), large, negative))
        return torch.cat([change(part) for part, change in parts], axis)

    return [change_values(case, data, change) for change in (mix, very_small(data[0]))] if data else []


def ways_to_change(case: Case, data: list[torch.Tensor], change: Change) -> list[Case]:
    """All the data, or else its first tensor: another may have to stay positive."""
    counts = sorted({len(data), 1} if data else (), reverse=True)
    return [change_values(case, data[:count], change) for count in counts]


def data_in(case: Case) -> list[torch.Tensor]:
    """The first tensor of the highest rank with continuous values, and those of its shape. Not weights or masks."""
    floats = [tensor for tensor in tensors_in(case.arguments) if is_continuous(tensor) and tensor.isfinite().all()]
    shape = max((tensor.shape for tensor in floats), key=len, default=None)
    return [tensor for tensor in floats if tensor.shape == shape]


def integer_data_in(case: Case) -> list[torch.Tensor]:
    """Only where all is signed integers of one shape, as in arithmetic. Elsewhere they are indices or counts."""
    tensors = tensors_in(case.arguments)
    is_plain = all(not each.is_floating_point() and each.is_signed() and not each.is_complex() for each in tensors)
    is_alike = len(tensors) > 1 and len({(each.shape, each.dtype) for each in tensors}) == 1
    return tensors if is_plain and is_alike and not case.model_arguments else []


def scattered(values: torch.Tensor) -> torch.Tensor:
    """Numbers from -1 to 1 in no order, one for each value."""
    return torch.empty(values.shape).uniform_(-1, 1, generator=torch.Generator().manual_seed(0))


def negative(values: torch.Tensor) -> torch.Tensor:
    return -values.abs()


def large(values: torch.Tensor) -> torch.Tensor:
    return scaled_to(2**8)(values)


def large_integers(values: torch.Tensor) -> torch.Tensor:
    return values + (scattered(values).abs() * LARGE_INTEGER).round()


def very_small(like: torch.Tensor) -> Change:
    return scaled_to(2**-11 if like.dtype == torch.float16 else 2**-18)


def scaled_to(peak: float) -> Change:
    """By a power of two, which rounds nothing."""
    return lambda values: values * 2.0 ** math.floor(math.log2(peak / (float(values.abs().max()) or peak)))
