"""Small calls of each operator, within the limits that the vendor documents, for comparing the two versions."""

from __future__ import annotations

from typing import Any, Callable, Iterator, NamedTuple

import torch
from torch import Tensor

from .arithmetic import unpack_int4
from .rotary import CACHE_MODES


class Call(NamedTuple):
    arguments: list[Any]
    named: dict[str, Any]
    comparable: Callable[[list[Tensor]], list[Tensor]] = list  # Leaves out outputs that a card does not define.


Calls = Iterator[Call]


def call(*arguments: Any, **named: Any) -> Call:
    return Call(list(arguments), named)


def half(*shape: int) -> Tensor:
    return torch.randn(shape).half()


def positive(*shape: int) -> Tensor:
    return torch.rand(shape) + 0.5


def int32(values: Any) -> Tensor:
    return torch.as_tensor(values).int()


def int8(*shape: int) -> Tensor:
    return torch.randint(-100, 100, shape, dtype=torch.int8)


def unpacking(outputs: list[Tensor]) -> list[Tensor]:
    return [unpack_int4(outputs[0]), *outputs[1:]]


def elementwise() -> Calls:
    yield call(half(8, 64))
    yield call(3 * torch.randn(8, 64))


def gelu() -> Calls:
    yield call(3 * torch.randn(8, 64))
    yield call(3 * torch.randn(8, 64), approximate="tanh")


def masked_softmax() -> Calls:
    yield call(half(2, 2, 32, 32), torch.ones(2, 1, 32, 32).triu().bool(), 0.5)


def rms_norm() -> Calls:
    yield call(half(2, 4, 64), half(64))
    yield call(torch.randn(2, 4, 64), torch.randn(4, 64), 0.1)


def add_rms_norm() -> Calls:
    yield call(half(2, 4, 64), half(2, 4, 64), half(64), 0.1)


def group_norm_swish() -> Calls:
    yield call(half(2, 8, 32) + 1, 4, half(8), half(8), 0.1, 1.5)


def group_norm_silu() -> Calls:
    yield call(half(2, 8, 32) + 1, half(8), half(8), 4, 0.1)


def rotary_mul() -> Calls:
    for mode in ("half", "interleave"):
        yield call(half(2, 8, 4, 128), half(1, 8, 1, 128), half(1, 8, 1, 128), mode)


def interleave_rope() -> Calls:
    yield call(half(2, 4, 8, 64), half(2, 1, 8, 64), half(2, 1, 8, 64))


def kv_cache() -> Calls:
    for mode in CACHE_MODES:
        index = torch.tensor([384, 128]) if "BLK" in mode else torch.randperm(512)[:16]
        shape = (2, 1, 512) if mode == "Norm" else (4, 128, 1)
        tokens = half(2, 1, 8, 576), half(512), half(2, 1, 8, 64), half(2, 1, 8, 64)
        caches = index.view(2, 8) if mode == "Norm" else index, half(*shape, 64), half(*shape, 512)
        sample = call(*tokens, *caches, cache_mode=mode, is_output_kv=mode != "Norm")
        yield sample._replace(comparable=lambda outputs: outputs[:2]) if mode == "Norm" else sample


def dynamic_quant() -> Calls:
    yield call(half(2, 4, 64))
    yield call(half(8, 64), smooth_scales=half(2, 64), group_index=int32([3, 8]))
    yield call(half(8, 64), smooth_scales=half(64), dst_type=torch.quint4x2)._replace(comparable=unpacking)


def swiglu_quant() -> Calls:
    dynamic = {"smooth_scales": positive(2, 64), "group_index": int32([3, 8]), "quant_mode": 1}
    yield call(half(8, 128), **dynamic, activate_left=True)
    yield call(half(8, 128), **dynamic, dst_type=torch.quint4x2)._replace(comparable=unpacking)
    static = {"smooth_scales": 20 * positive(2, 64), "offsets": 5 * positive(2, 64), "group_index": int32([3, 5])}
    yield call(half(8, 128), **static, group_list_type=1)._replace(comparable=lambda outputs: outputs[:1])


def dequant_swiglu_quant() -> Calls:
    scales = {"weight_scale": positive(2, 128) / 20, "activation_scale": positive(8, 1), "quant_scale": positive(2, 64)}
    for mode in (0, 1):
        yield call(int8(8, 128).int(), **scales, group_index=torch.tensor([3, 5]), quant_mode=1, swiglu_mode=mode)


def quantize() -> Calls:
    yield call(torch.randn(4, 8, 32), positive(8) / 20, int32(range(8)), torch.qint8)
    yield call(half(4, 8, 32), 20 * half(32), half(32), torch.qint8, -1, False)


def anti_quant() -> Calls:
    yield call(int8(8, 64), positive(64), offset=positive(64))


def weight_quant_matmul() -> Calls:
    yield call(half(16, 128), int8(128, 64), half(1, 64) / 100, half(1, 64), bias=half(64))
    yield call(half(16, 128), int8(128, 64), half(2, 64) / 100, antiquant_group_size=64)


def quant_scatter() -> Calls:
    scales, zero_points = positive(1, 1, 32) / 20, int32(range(32)).view(1, 1, 32)
    yield call(int8(3, 16, 32), int32([5, 0, 14]), half(3, 2, 32), scales, zero_points, -2, -1)


def scatter_nd_update() -> Calls:
    yield call(half(4, 5, 16), int32([[0, 1], [3, 4], [2, 0]]), half(3, 16))


def gating() -> Calls:
    yield call(torch.randn(6, 16), torch.arange(6) % 3 == 0, 4)


def init_routing() -> Calls:
    yield call(half(6, 32), int32(range(12)).view(2, 6).t().contiguous(), int32(torch.randint(4, (6, 2))), 6)


def expert_tokens() -> Calls:
    yield call(int32([0, 0, 1, 3, 3, 3]), 5)


def finalize_routing() -> Calls:
    for mode in range(4):
        rows = half(4, 3, 32) if mode % 2 else half(12, 32)
        routes = int32(torch.randperm(12)), int32(torch.randint(4, (6, 2)))
        yield call(rows, half(6, 32), half(6, 32), half(4, 32), half(6, 2), *routes, mode)


def top_k_top_p() -> Calls:
    yield call(torch.randn(3, 2048), torch.tensor([0.3, 0.7, 0.9]), int32([10, 50, 200]))


def advance_step() -> Calls:
    tokens, positions, lengths, slots = torch.randint(1, 30, (4, 6))
    state = tokens.clone(), torch.randint(1, 30, (4, 1)), positions.clone(), lengths.clone(), slots.clone()
    yield call(*state, torch.randint(1, 30, (6, 4)), 6, 4, 8)


def adam() -> Calls:
    for nesterov in (False, True):
        state = torch.randn(8, 64), torch.randn(8, 64), positive(8, 64)
        yield call(0.9, 0.99, 0.5, 0.9, 0.99, 0.01, torch.randn(8, 64), False, nesterov, out=state)


def iou() -> Calls:
    corners = 2 * positive(24, 2)
    boxes = torch.cat([corners, corners + 2 * positive(24, 2)], 1).half()
    for mode in (0, 1):
        yield call(boxes[:16].clone(), boxes[16:].clone(), mode)


def dtype_cast() -> Calls:
    yield call(torch.randn(8, 64), torch.float16)


def format_cast() -> Calls:
    yield call(half(32, 32), 2)  # ND


def linear() -> Calls:
    yield call(half(16, 32), half(48, 32), half(48))
