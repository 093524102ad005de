import _leaky_relu_ext
import torch


class ModelNew(torch.nn.Module):
    def forward(self, x: torch.Tensor, slope: float) -> torch.Tensor:
        result: torch.Tensor = _leaky_relu_ext.run(x.contiguous(), slope)
        return result
