"""Operators that make int8 or int4, or take it."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from .arithmetic import NotWritten, halves, only, pack_int4, require, saturate, unpack_int4, wide

INTEGER_TYPES = {torch.qint8: torch.int8, torch.quint8: torch.uint8, torch.qint32: torch.int32}


def bits_of(dst_type: Any) -> int:
    only("dst_type", dst_type, None, torch.int8, torch.quint4x2)
    return 4 if dst_type == torch.quint4x2 else 8


def by_group(x: Tensor, values: Tensor, ends: Tensor | None, otherwise: float) -> Tensor:
    """For each row of `x`, its group's entry of `values`; `otherwise` for the rows after the last group."""
    if ends is None:
        return wide(values).reshape(-1)
    require(len(values) == len(ends), f"there are {len(ends)} groups, but scales for {len(values)}")
    table = functional.pad(wide(values).reshape(len(ends), -1), (0, 0, 0, 1), value=otherwise)
    groups = torch.searchsorted(ends.long(), torch.arange(x.shape[:-1].numel()), right=True)
    return table[groups].reshape(*x.shape[:-1], -1)


def smoothed(x: Tensor, scales: Tensor | None, ends: Tensor | None) -> Tensor:
    return wide(x) if scales is None else wide(x) * by_group(x, scales, ends, 1)


def npu_dynamic_quant(
    input: Tensor,
    *,
    smooth_scales: Tensor | None = None,
    group_index: Tensor | None = None,
    dst_type: Any = None,
    quant_mode: str = "pertoken",
    dst_type_max: float = 0.0,
) -> tuple[Tensor, Tensor]:
    only("quant_mode", quant_mode, "pertoken")
    only("dst_type_max", dst_type_max, 0)
    bits = bits_of(dst_type)
    x = smoothed(input, smooth_scales, group_index)
    scale = x.abs().amax(-1) / (2 ** (bits - 1) - 1)
    y = saturate(x / scale[..., None], bits)
    return pack_int4(y, torch.int32) if bits == 4 else y, scale


def npu_dynamic_quant_asymmetric(
    input: Tensor,
    *,
    smooth_scales: Tensor | None = None,
    group_index: Tensor | None = None,
    dst_type: Any = None,
    quant_mode: str = "pertoken",
    dst_type_max: float = 0.0,
) -> tuple[Tensor, Tensor, Tensor]:
    only("quant_mode", quant_mode, "pertoken")
    only("dst_type_max", dst_type_max, 0)
    bits = bits_of(dst_type)
    x = smoothed(input, smooth_scales, group_index)
    scale = (x.amax(-1) - x.amin(-1)) / (2**bits - 1)
    offset = 2 ** (bits - 1) - 1 - x.amax(-1) / scale
    y = saturate(x / scale[..., None] + offset[..., None], bits)
    return pack_int4(y, torch.int32) if bits == 4 else y, scale, offset


def npu_swiglu_quant(
    x: Tensor,
    *,
    smooth_scales: Tensor | None = None,
    offsets: Tensor | None = None,
    group_index: Tensor | None = None,
    activate_left: bool = False,
    quant_mode: int = 0,
    group_list_type: int = 0,
    dst_type: Any = None,
) -> tuple[Tensor, Tensor]:
    require(quant_mode in (0, 1) and group_list_type in (0, 1), "quant_mode and group_list_type must be 0 or 1")
    bits = bits_of(dst_type)
    gate, linear = halves(wide(x))[:: 1 if activate_left else -1]
    ends = group_index.cumsum(0) if group_index is not None and group_list_type == 1 else group_index
    y = smoothed(functional.silu(gate) * linear, smooth_scales, ends)
    if quant_mode == 1:
        scale = (2 ** (bits - 1) - 1) / y.abs().amax(-1)  # The reciprocal of npu_dynamic_quant's.
        y = y * scale[..., None]
    else:
        scale = y.new_zeros(y.shape[:-1])  # The card computes none.
        y = y if offsets is None else y + by_group(y, offsets, ends, 0)
    return pack_int4(saturate(y, bits), torch.int8) if bits == 4 else saturate(y), scale


def npu_dequant_swiglu_quant(
    x: Tensor,
    *,
    weight_scale: Tensor | None = None,
    activation_scale: Tensor | None = None,
    bias: Tensor | None = None,
    quant_scale: Tensor | None = None,
    quant_offset: Tensor | None = None,
    group_index: Tensor | None = None,
    activate_left: bool = False,
    quant_mode: int = 0,
    dst_type: Any = None,
    round_mode: int | None = None,
    activate_dim: int | None = None,
    swiglu_mode: int = 0,
    clamp_limit: float = 7.0,
    glu_alpha: float = 1.702,
    glu_bias: float = 1.0,
) -> tuple[Tensor, Tensor]:
    only("quant_mode", quant_mode, 1)  # The documentation has no formula for static quantisation, where offsets apply.
    only("dst_type", dst_type, None, torch.int8)
    only("round_mode", round_mode, None, 0)
    only("activate_dim", activate_dim, None, -1, x.dim() - 1)
    only("swiglu_mode", swiglu_mode, 0, 1, 2)
    ends = None if group_index is None else group_index.cumsum(0)
    if ends is not None and ends[-1] != len(x):
        raise NotWritten("groups that do not add up to the rows of x")
    y = smoothed(x if bias is None else x + bias, weight_scale, ends)
    y = y if activation_scale is None else y * wide(activation_scale).reshape(-1, 1)
    gate, linear = (y[..., ::2], y[..., 1::2]) if swiglu_mode == 1 else halves(y)[:: 1 if activate_left else -1]
    if swiglu_mode == 0:
        y = functional.silu(gate) * linear
    else:
        gate = gate.clamp(max=clamp_limit)
        y = gate * torch.sigmoid(glu_alpha * gate) * (linear.clamp(-clamp_limit, clamp_limit) + glu_bias)
    return npu_dynamic_quant(y, smooth_scales=quant_scale, group_index=ends)


def npu_quantize(
    input: Tensor, scales: Tensor, zero_points: Tensor | None, dtype: Any, axis: int = 1, div_mode: bool = True
) -> Tensor:
    dtype = INTEGER_TYPES.get(dtype, dtype)
    only("dtype", dtype, *(INTEGER_TYPES.values() if div_mode else (torch.int8, torch.quint4x2)))
    axis = axis if div_mode or axis == -2 else -1

    def along_axis(values: Tensor) -> Tensor:
        return wide(values).reshape(-1, *[1] * (input.dim() - 1 - axis % input.dim()))

    y = wide(input) / along_axis(scales) if div_mode else wide(input) * along_axis(scales)
    y = y if zero_points is None else y + along_axis(zero_points)
    if dtype == torch.quint4x2:
        return pack_int4(saturate(y, 4), torch.int32)
    return y.round().nan_to_num(0).double().clamp(torch.iinfo(dtype).min, torch.iinfo(dtype).max).to(dtype)


def npu_anti_quant(
    x: Tensor, scale: Tensor, *, offset: Tensor | None = None, dst_dtype: Any = None, src_dtype: Any = None
) -> Tensor:
    only("dst_dtype", dst_dtype, None, torch.float16, torch.bfloat16)
    only("src_dtype", src_dtype, None, torch.int8, torch.quint4x2)
    y = wide(unpack_int4(x) if x.dtype == torch.int32 else x)
    return ((y if offset is None else y + wide(offset)) * wide(scale)).to(dst_dtype or torch.float16)


def npu_weight_quant_batchmatmul(
    x: Tensor,
    weight: Tensor,
    antiquant_scale: Tensor,
    antiquant_offset: Tensor | None = None,
    quant_scale: Tensor | None = None,
    quant_offset: Tensor | None = None,
    bias: Tensor | None = None,
    antiquant_group_size: int = 0,
    inner_precise: int = 0,
    weight_dtype: Any = None,
) -> Tensor:
    only("weight_dtype", weight_dtype, None)
    if weight.dtype in (torch.int32, torch.float32):
        raise NotWritten("a weight of packed 4-bit values")
    if any(scale is not None and scale.dtype == torch.int64 for scale in (antiquant_scale, quant_scale)):
        raise NotWritten("a scale packed into int64")
    depth = weight.shape[-2]

    def for_each_row(values: Tensor) -> Tensor:
        if values.dim() < 2 or values.shape[-2] in (1, depth):
            return wide(values)
        require(antiquant_group_size > 0, "scales for groups of rows need an antiquant_group_size")
        return wide(values)[..., torch.arange(depth) // antiquant_group_size, :]

    shifted = wide(weight) if antiquant_offset is None else wide(weight) + for_each_row(antiquant_offset)
    # The cube unit takes both matrices in the dtype of x.
    y = wide(x) @ wide((shifted * for_each_row(antiquant_scale)).to(x.dtype))
    y = y if bias is None else y + wide(bias)
    if quant_scale is None:
        return y.to(x.dtype)
    return saturate(y * quant_scale if quant_offset is None else y * quant_scale + quant_offset)
