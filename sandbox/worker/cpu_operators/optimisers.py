"""Steps of an optimiser, which change their tensors in place."""

from __future__ import annotations

from typing import Sequence

import torch
from torch import Tensor

from .arithmetic import wide


def npu_apply_adam(
    beta1_power: float,
    beta2_power: float,
    lr: float,
    beta1: float,
    beta2: float,
    epsilon: float,
    grad: Tensor,
    use_locking: bool | None,
    use_nesterov: bool | None,
    *,
    out: Sequence[Tensor],
) -> tuple[Tensor, Tensor, Tensor]:
    var, m, v = out
    g = wide(grad)
    # The card subtracts these from 1 after it has rounded them.
    b1, b2, b1_power, b2_power = torch.tensor([beta1, beta2, beta1_power, beta2_power], dtype=g.dtype)
    mean = wide(m) + (1 - b1) * (g - wide(m))
    square = wide(v) + (1 - b2) * (g * g - wide(v))
    direction = b1 * mean + (1 - b1) * g if use_nesterov else mean
    rate = lr * torch.sqrt(1 - b2_power) / (1 - b1_power)
    return var.copy_(wide(var) - rate * direction / (square.sqrt() + epsilon)), m.copy_(mean), v.copy_(square)
