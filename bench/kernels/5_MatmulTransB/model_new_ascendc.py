import _matmul_ext
import torch


class ModelNew(torch.nn.Module):
    def forward(self, a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
        result: torch.Tensor = _matmul_ext.run(a.contiguous(), b.contiguous())
        return result
