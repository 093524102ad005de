import torch


class Model(torch.nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        """x * sigmoid(x)."""
        return torch.nn.functional.silu(x)
