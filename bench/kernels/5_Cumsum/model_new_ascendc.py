import _cumsum_ext
import torch


class ModelNew(torch.nn.Module):
    def forward(self, x: torch.Tensor, dim: int) -> torch.Tensor:
        result: torch.Tensor = _cumsum_ext.run(x.contiguous(), dim)
        return result
