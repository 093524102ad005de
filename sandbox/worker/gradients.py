"""Serves a reference that computes a gradient with autograd, and counts on its caller to ask for one."""

from __future__ import annotations

import functools
import re
from typing import Any

import torch

from .tensors import map_tensors

WANTS_GRADIENTS = re.compile(r"does not require grad|doesn't require grad|requires_grad")


def speaks_of_gradients(source: bytes) -> bool:
    return b"backward" in source or b"autograd" in source


def as_a_leaf(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.detach().requires_grad_() if tensor.is_floating_point() or tensor.is_complex() else tensor


def supply_gradients(model_class: Any) -> None:
    """Has `forward` try again with inputs that require gradients. A candidate gets the plain inputs."""
    forward = model_class.forward

    @functools.wraps(forward)
    def with_gradients(self: Any, *arguments: Any, **named: Any) -> Any:
        with torch.enable_grad():
            try:
                return forward(self, *arguments, **named)
            except RuntimeError as error:
                if not WANTS_GRADIENTS.search(str(error)):
                    raise
            return map_tensors(forward(self, *map_tensors(arguments, as_a_leaf), **named), torch.Tensor.detach)

    model_class.forward = with_gradients
