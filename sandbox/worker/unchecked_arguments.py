"""Checks arguments that PyTorch trusts. With a derived case's, it could read or write anywhere, or crash."""

from __future__ import annotations

import contextlib
import math
import re
from typing import Any, Iterator

import torch

GATES = {"LSTM": 4, "GRU": 3}
POOL_GRADIENT = re.compile(r"aten::\w*max_pool(\d)d\w*_backward")


def stays_in_bounds(name: str, args: Any) -> bool:
    if pool := POOL_GRADIENT.fullmatch(name):
        gradient, x, indices, axes = args[0], args[1], args[-1], int(pool[1])
        is_alike = indices.shape == gradient.shape and x.shape[:-axes] == gradient.shape[:-axes]
        return is_alike and bool((indices < math.prod(x.shape[-axes:])).all())
    if name == "aten::_ctc_loss":
        return bool((args[1] < args[0].shape[-1]).all())
    if name == "aten::_ctc_loss_backward":
        if not stays_in_bounds("aten::_ctc_loss", args[1:]):
            return False
        loss, alpha = torch.ops.aten._ctc_loss(*args[1:5], args[7])  # It checks the lengths.
        has_room = args[6].shape[:2] == alpha.shape[:2] and args[6].shape[2] >= alpha.shape[2]
        return bool(has_room and args[0].shape == args[5].shape == loss.shape)
    if name == "aten::native_layer_norm_backward":
        return bool(args[3].numel() == args[4].numel() == args[1].numel() // math.prod(args[2]))
    if name == "aten::native_batch_norm_backward":
        return all(each is None or each.numel() in (0, args[1].shape[1]) for each in args[2:7])
    return True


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
