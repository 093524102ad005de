"""This operator draws its own cases. The other examples leave that to opsmith, and only list them in a .json."""

from __future__ import annotations

import torch

SHAPES = [(1,), (13,), (4096,), (17, 301), (3, 5, 7, 11), (257, 1031)]


class Model(torch.nn.Module):
    def forward(self, x: torch.Tensor, y: torch.Tensor, alpha: float) -> torch.Tensor:
        """x + alpha * y, for tensors of one shape."""
        return (x.float() + alpha * y.float()).to(x.dtype)


def get_input_groups() -> list[list[object]]:
    return [
        [torch.randn(shape).to(dtype), torch.randn(shape).to(dtype), 0.5 * (index - 2.5)]
        for dtype in (torch.float32, torch.float16, torch.bfloat16)
        for index, shape in enumerate(SHAPES)
    ]
