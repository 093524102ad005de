"""Activations, gated and plain."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional

from .arithmetic import halves, only, wide


def npu_gelu(input: Tensor, *, approximate: str = "none") -> Tensor:
    return functional.gelu(wide(input), approximate=approximate).to(input.dtype)


def npu_fast_gelu(input: Tensor) -> Tensor:
    x = wide(input)
    return (x * torch.sigmoid(1.702 * x)).to(input.dtype)


def npu_gelu_mul(input: Tensor, *, approximate: str = "none") -> Tensor:
    gate, linear = halves(wide(input))
    return (functional.gelu(gate, approximate=approximate) * linear).to(input.dtype)


def npu_silu(input: Tensor) -> Tensor:
    return functional.silu(wide(input)).to(input.dtype)


def npu_mish(input: Tensor) -> Tensor:
    return functional.mish(wide(input)).to(input.dtype)


def npu_swiglu(input: Tensor, dim: int = -1) -> Tensor:
    gate, linear = halves(wide(input), dim)
    return (functional.silu(gate) * linear).to(input.dtype)


def npu_scaled_masked_softmax(x: Tensor, mask: Tensor, scale: float = 1, fixed_triu_mask: bool = False) -> Tensor:
    only("fixed_triu_mask", fixed_triu_mask, False)
    # Not -inf: a row that is masked throughout comes out uniform.
    return (wide(x) * scale).masked_fill(mask, -10000).softmax(-1).to(x.dtype)
