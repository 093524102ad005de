"""Runs the reference in float64, which tells its own rounding from a candidate's error."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Sequence

import torch

from . import exchange
from .models import Draw, Models
from .tensors import flatten, map_tensors, tensors_in


def widen(value: Any) -> Any:
    return value.double() if isinstance(value, torch.nn.Module) or value.is_floating_point() else value


class Float64Reference:
    def __init__(self, model_class: Any, inputs: Path) -> None:
        self._class, self._inputs = model_class, inputs
        self._models: Models | None = None

    def call(self, draw: Draw, return_inputs: Sequence[int] = ()) -> list[Any]:
        """Many references accept only their own dtypes, and raise."""
        if self._models is None:
            self._models = Models(self._class, exchange.load(self._inputs / "model.pt"), widen)
        arguments = map_tensors(draw.arguments, widen)
        model = self._models.of(draw)
        with self._models.seeded():
            result = model(*arguments)
        if return_inputs:
            return [tensors_in(arguments)[index] for index in return_inputs]
        return flatten(model.postprocess_output(result, arguments) if hasattr(model, "postprocess_output") else result)


def largest_distance(output: torch.Tensor, exact: Any) -> float:
    """0 where float64 can settle nothing."""
    if not (isinstance(exact, torch.Tensor) and exact.dtype == torch.float64 and exact.numel() == output.numel() > 0):
        return 0
    return float((output.double().flatten() - exact.detach().flatten()).abs().nan_to_num(0, 0).max())
