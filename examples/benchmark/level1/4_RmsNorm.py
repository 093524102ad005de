import torch


class Model(torch.nn.Module):
    def forward(self, x: torch.Tensor, weight: torch.Tensor, eps: float) -> torch.Tensor:
        """Divides each row by its root mean square and scales it by `weight`, in float32."""
        rows = x.float()
        return (rows * torch.rsqrt(rows.square().mean(dim=-1, keepdim=True) + eps) * weight.float()).to(x.dtype)
