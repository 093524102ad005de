"""Normalisations, which also return their statistics."""

from __future__ import annotations

import torch
from torch import Tensor

from .arithmetic import require, wide


def npu_rms_norm(input: Tensor, gamma: Tensor, epsilon: float = 1e-6) -> tuple[Tensor, Tensor]:
    x = wide(input)
    axes = range(-gamma.dim(), 0)
    require(x.shape[-gamma.dim() :] == gamma.shape, "gamma must have the shape of the input's last axes")
    rstd = torch.rsqrt(x.square().mean(tuple(axes), keepdim=True) + epsilon)
    return (x * rstd * wide(gamma)).to(input.dtype), rstd


def npu_gemma_rms_norm(input: Tensor, gamma: Tensor, epsilon: float = 1e-6) -> tuple[Tensor, Tensor]:
    return npu_rms_norm(input, 1 + wide(gamma), epsilon)


def npu_add_rms_norm(x1: Tensor, x2: Tensor, gamma: Tensor, epsilon: float = 1e-6) -> tuple[Tensor, Tensor, Tensor]:
    total = (wide(x1) + wide(x2)).to(x1.dtype)
    return (*npu_rms_norm(total, gamma, epsilon), total)


def npu_group_norm_swish(
    input: Tensor,
    num_groups: int,
    weight: Tensor | None,
    bias: Tensor | None,
    eps: float | None = 1e-5,
    swish_scale: float | None = 1.0,
) -> tuple[Tensor, Tensor, Tensor]:
    batch, channels = input.shape[:2]
    require(channels % num_groups == 0, f"{channels} channels do not make {num_groups} groups")
    groups = wide(input).reshape(batch, num_groups, -1)
    variance, mean = torch.var_mean(groups, -1, unbiased=False)
    rstd = torch.rsqrt(variance + (1e-5 if eps is None else eps))
    y = ((groups - mean[..., None]) * rstd[..., None]).reshape(batch, channels, -1)
    y = y if weight is None else y * wide(weight)[:, None]
    y = y if bias is None else y + wide(bias)[:, None]
    y = y * torch.sigmoid(y if swish_scale is None else swish_scale * y)
    return y.reshape(input.shape).to(input.dtype), mean.to(input.dtype), rstd.to(input.dtype)


def npu_group_norm_silu(
    input: Tensor, weight: Tensor | None, bias: Tensor | None, group: int, eps: float = 1e-5
) -> tuple[Tensor, Tensor, Tensor]:
    return npu_group_norm_swish(input, group, weight, bias, eps)
