"""What the CPU versions share: widening, rounding to integers, and refusing."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor


class NotWritten(Exception):
    """The vendor's operator takes this argument, but the CPU version does not."""


def only(name: str, value: Any, *written: Any) -> None:
    if isinstance(value, Tensor):
        raise NotWritten(name)
    if value not in written:
        raise NotWritten(f"{name}={value!r}")


def require(condition: Any, otherwise: str) -> None:
    """For what the vendor's operator refuses too, or leaves undefined."""
    if not condition:
        raise ValueError(otherwise)


def wide(x: Tensor) -> Tensor:
    return x if x.dtype == torch.float64 else x.float()


def halves(x: Tensor, dim: int = -1) -> tuple[Tensor, ...]:
    require(x.shape[dim] % 2 == 0, f"an axis of {x.shape[dim]} cannot be halved")
    return tuple(x.chunk(2, dim))


def saturate(x: Tensor, bits: int = 8) -> Tensor:
    """Rounds halves to even, as the chip's cast does, and NaN to 0."""
    return x.round().nan_to_num(0).clamp(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1).to(torch.int8)


def pack_int4(values: Tensor, dtype: torch.dtype) -> Tensor:
    """Along the last axis, with the first value in the lowest bits."""
    count = torch.iinfo(dtype).bits // 4
    require(values.shape[-1] % count == 0, f"int4 needs a last axis that is a multiple of {count}")
    return ((values[..., ::2] & 15) | (values[..., 1::2] << 4)).contiguous().view(dtype)


def unpack_int4(packed: Tensor) -> Tensor:
    pairs = packed.contiguous().view(torch.int8)
    return torch.stack([((pairs & 15) ^ 8) - 8, pairs >> 4], -1).flatten(-2)
