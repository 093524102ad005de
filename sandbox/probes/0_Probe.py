"""The operator that checks a machine: small, and with lengths that end inside a block and inside a tile."""

from __future__ import annotations

import torch


class Model(torch.nn.Module):
    def forward(self, x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
        return 2 * x + y


def get_input_groups() -> list[list[torch.Tensor]]:
    return [[torch.randn(shape), torch.randn(shape)] for shape in ((64,), (8, 1024), (20001,))]
