import torch


class Model(torch.nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        """The sum along the last axis, accumulated in float32."""
        return x.float().sum(dim=-1).to(x.dtype)
