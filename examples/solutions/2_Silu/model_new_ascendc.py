import _silu_ext
import torch


class ModelNew(torch.nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        result: torch.Tensor = _silu_ext.run(x.contiguous())
        return result
