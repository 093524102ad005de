import _scaled_add_ext
import torch


class ModelNew(torch.nn.Module):
    def forward(self, x: torch.Tensor, y: torch.Tensor, alpha: float) -> torch.Tensor:
        result: torch.Tensor = _scaled_add_ext.run(x.contiguous(), y.contiguous(), alpha)
        return result
