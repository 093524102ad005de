"""Notices that a tensor is sorted, symmetric or triangular, which a kernel may rely on, and keeps a changed one so."""

from __future__ import annotations

from typing import Callable

import torch

# Fewer values may have a form by chance.
SHORTEST = 6
PARTS: tuple[Callable[[torch.Tensor], torch.Tensor], ...] = (
    lambda ones: ones.triu(1),
    lambda ones: ones.tril(-1),
    lambda ones: ones.triu().tril(),
)


class CannotResize(Exception):
    pass


def restore_form(values: torch.Tensor, original: torch.Tensor) -> torch.Tensor:
    """Goes by the original's first rows, or its first matrix."""
    if original.dim() == 0 or original.shape[-1] < SHORTEST or original.numel() == 0 or original.is_complex():
        return values
    matrix = original.detach()[(0,) * (original.dim() - 2)] if original.dim() > 1 else original.detach()[None]
    corner = matrix[:64, :64].double()
    if (corner == corner[0, 0]).all():
        return values
    if matrix.shape[0] == matrix.shape[1]:
        constants = [(part, corner[part(torch.ones_like(corner, dtype=torch.bool))].unique()) for part in PARTS]
        constants = [(part, constant) for part, constant in constants if len(constant) == 1]
        is_symmetric = torch.equal(corner, corner.T)
        if constants or is_symmetric:
            if values.shape[-1] != values.shape[-2]:
                raise CannotResize
            ones = torch.ones(values.shape[-2:], dtype=torch.bool)
            for part, constant in constants:
                values = values.masked_fill(part(ones), constant[0].to(values.dtype))
            return torch.where(ones.triu(), values, values.transpose(-1, -2)) if is_symmetric else values
    for descending, is_in_order in ((False, corner.diff() >= 0), (True, corner.diff() <= 0)):
        if original.is_floating_point() and is_in_order.all() and (corner.diff() != 0).any():
            return values.float().sort(descending=descending).values
    return values
