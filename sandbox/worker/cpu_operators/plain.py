"""Operators that are one of PyTorch's under another name."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from .arithmetic import NotWritten, only, wide


def npu_dtype_cast(input: Tensor, dtype: Any, input_dtype: Any = None) -> Tensor:
    only("input_dtype", input_dtype, None)
    if not isinstance(dtype, torch.dtype):
        raise NotWritten(f"dtype={dtype!r}")
    return input.to(dtype, copy=True)


def npu_format_cast(input: Tensor, acl_format: Any, *, customize_dtype: Any = None, input_dtype: Any = None) -> Tensor:
    """A format changes where a card keeps each element, and not what PyTorch sees."""
    only("customize_dtype", customize_dtype, None)
    only("input_dtype", input_dtype, None)
    return input.clone()


def npu_linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if not input.is_floating_point():
        raise NotWritten("integer matrices")
    return functional.linear(wide(input), wide(weight), None if bias is None else wide(bias)).to(input.dtype)
