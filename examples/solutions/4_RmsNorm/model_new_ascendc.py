import _rms_norm_ext
import torch


class ModelNew(torch.nn.Module):
    def forward(self, x: torch.Tensor, weight: torch.Tensor, eps: float) -> torch.Tensor:
        result: torch.Tensor = _rms_norm_ext.run(x.contiguous(), weight.contiguous(), eps)
        return result
