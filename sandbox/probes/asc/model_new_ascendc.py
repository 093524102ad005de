import torch


class ModelNew(torch.nn.Module):
    def forward(self, x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
        result: torch.Tensor = torch.ops.opsmith.probe(x.contiguous(), y.contiguous())
        return result
