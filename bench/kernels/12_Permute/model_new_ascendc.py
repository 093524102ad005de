from __future__ import annotations

import _permute_ext
import torch


class ModelNew(torch.nn.Module):
    def forward(self, x: torch.Tensor, dims: tuple[int, ...]) -> torch.Tensor:
        result: torch.Tensor = _permute_ext.run(x.contiguous().permute(dims))
        return result
