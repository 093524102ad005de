import _row_sum_ext
import torch


class ModelNew(torch.nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        result: torch.Tensor = _row_sum_ext.run(x.contiguous())
        return result
