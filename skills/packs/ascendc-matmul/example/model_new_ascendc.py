import _linear_relu_ext
import torch


class ModelNew(torch.nn.Module):
    def forward(self, x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
        result: torch.Tensor = _linear_relu_ext.run(x.contiguous(), weight.contiguous(), bias.contiguous())
        return result
