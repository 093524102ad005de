from __future__ import annotations

import math

import _layer_norm_ext
import torch


class ModelNew(torch.nn.Module):
    def forward(
        self,
        x: torch.Tensor,
        normalized_shape: list[int],
        weight: torch.Tensor | None = None,
        bias: torch.Tensor | None = None,
    ) -> torch.Tensor:
        result: torch.Tensor = _layer_norm_ext.run(x, math.prod(normalized_shape), weight, bias)
        return result
