"""PyTorch's recurrent layers do not check their weights, and crash the process if those are too short for the gates."""

from __future__ import annotations

import contextlib
from typing import Any, Iterator

import torch

GATES = {"LSTM": 4, "GRU": 3}


def check_gates(module: torch.nn.Module, _: Any) -> None:
    if isinstance(module, torch.nn.RNNBase):
        rows = GATES.get(module.mode, 1) * module.hidden_size
        for name, weight in module.named_parameters():
            if name.startswith(("weight_ih", "weight_hh", "bias_")) and weight.shape[:1] != (rows,):
                raise ValueError(f"{name} must have {rows} rows")


@contextlib.contextmanager
def checked_recurrent_layers() -> Iterator[None]:
    """For a reference that takes such weights as inputs, and is tried at other sizes."""
    hook = torch.nn.modules.module.register_module_forward_pre_hook(check_gates)
    try:
        yield
    finally:
        hook.remove()
