"""Draws a workload's `random` tensors by npu-kernelbench's rules."""

from __future__ import annotations

import random
from typing import Any

import torch

DISTRIBUTIONS = ("uniform", "normal", "mixed", "randn", "zeros", "ones", "uniform_signed")
FILLS = {"inf": float("inf"), "-inf": float("-inf"), "nan": float("nan"), "zero": 0.0}
E2M1_MAGNITUDES = (0.0, 0.5, 1.0, 1.5, 2.0)


def check_random(item: dict[str, Any]) -> None:
    for key, known in (("distribution", DISTRIBUTIONS), ("fill", FILLS)):
        if item.get(key) is not None and item[key] not in known:
            raise ValueError(f"the {key} {item[key]!r} is none of {', '.join(known)}")
    if item.get("range") is not None and (len(item["range"]) != 2 or item["range"][0] > item["range"][1]):
        raise ValueError(f"the range {item['range']!r} is not [low, high)")


def draw_tensor(item: dict[str, Any], shape: list[int], dtype: torch.dtype) -> torch.Tensor:
    if item.get("fill") is not None:
        return torch.full(shape, FILLS[item["fill"]]).to(dtype)
    if dtype == torch.bool:
        return torch.rand(shape) < 0.5
    if "float4" in str(dtype):
        return draw_four_bit_pairs(shape).view(dtype)
    if "float8" in str(dtype):
        return torch.randn(shape).clamp_(-2, 2).to(dtype)
    if dtype.is_complex:
        return torch.randn(shape, dtype=dtype)
    if dtype.is_floating_point:
        return draw_floats(item, torch.empty(shape, dtype=dtype))
    limit = 128 if torch.iinfo(dtype).bits == 8 else 1024
    low, high = item.get("range") or ((-limit, limit) if dtype.is_signed else (0, 2 * limit))
    return torch.randint(int(low), int(high), shape, dtype=dtype)


def draw_floats(item: dict[str, Any], tensor: torch.Tensor) -> torch.Tensor:
    def setting(key: str, otherwise: float) -> float:
        return otherwise if item.get(key) is None else float(item[key])

    distribution = item.get("distribution") or "normal"  # What npu-kernelbench's fixed seed picks for every case.
    if distribution == "mixed":
        distribution = random.choice(("uniform", "normal"))
    if distribution == "uniform":
        return tensor.uniform_(setting("low", -5), setting("high", 5))
    if distribution == "normal":
        mean = random.uniform(setting("mu_low", -5), setting("mu_high", 5))
        return tensor.normal_(mean, random.uniform(setting("sigma_low", 0.1), setting("sigma_high", 2)))
    if distribution == "uniform_signed":
        tensor.uniform_(setting("low", 0.3), setting("high", 3))
        return torch.where(torch.rand(tensor.shape) < 0.5, tensor, -tensor)
    return tensor.normal_() if distribution == "randn" else tensor.fill_(distribution == "ones")


def draw_four_bit_pairs(shape: list[int]) -> torch.Tensor:
    values = torch.randn([*shape, 2]).clamp_(-2, 2)
    codes = (values.abs().unsqueeze(-1) - torch.tensor(E2M1_MAGNITUDES)).abs().argmin(-1) + 8 * (values < 0)
    return (codes[..., 0] + 16 * codes[..., 1]).to(torch.uint8)
