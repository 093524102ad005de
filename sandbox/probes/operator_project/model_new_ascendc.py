import _probe_ext
import torch


class ModelNew(torch.nn.Module):
    def forward(self, x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
        result: torch.Tensor = _probe_ext.run(x.contiguous(), y.contiguous())
        return result
