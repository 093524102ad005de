"""Runs the reference in float64, which tells its own rounding from a candidate's error."""

from __future__ import annotations

import contextlib
from pathlib import Path
from typing import Any

import torch

from . import exchange
from .changed_inputs import outputs_of
from .expectations import Expectations
from .models import Draw, Models, load_draw
from .operators import Unsupported
from .tensors import map_tensors, tensors_in

BYTES_MEASURED, QUICK_BYTES_MEASURED, MOST_CASES_MEASURED = 2**21, 2**26, 128


def widen(value: Any) -> Any:
    return value.double() if isinstance(value, torch.nn.Module) or value.is_floating_point() else value


class Float64Reference:
    def __init__(self, model_class: Any, inputs: Path) -> None:
        self._class, self._inputs = model_class, inputs
        self._models: Models | None = None

    def call(self, draw: Draw, choice: dict[str, Any]) -> list[Any]:
        """`choice` says which inputs are compared. Many references accept only their own dtypes, and raise."""
        if self._models is None:
            self._models = Models(self._class, exchange.load(self._inputs / "model.pt"), widen)
        arguments = map_tensors(draw.arguments, widen)
        model = self._models.of(draw)
        with self._models.seeded():
            result = getattr(model, "forward_in_float64", model)(*arguments)
        if hasattr(model, "postprocess_output") and not choice["in_place"]:
            result = model.postprocess_output(result, arguments)
        return outputs_of(result, tensors_in(arguments), choice)


def measure_rounding(own: Expectations, exact: Float64Reference, is_quick: bool) -> None:
    """Notes how far the smallest cases are from float64. A candidate that is much further off needs no second run."""
    cheap = [(record["input_bytes"], case) for case, record in own.records.items() if "again" in record]
    total = 0
    for size, case in sorted(cheap)[:MOST_CASES_MEASURED]:
        draw = own.records[case].get("draws", [{}])[0]
        total += size + draw.get("output_bytes", 0)
        if total > (QUICK_BYTES_MEASURED if is_quick else BYTES_MEASURED):
            return
        with contextlib.suppress(Exception, Unsupported):
            leaves = exact.call(load_draw(own.inputs / f"{case}.0.pt"), draw)
            outputs = [
                exchange.read_output(own.expected / f"{case}.0.{n}.bin", spec) for n, spec in enumerate(draw["outputs"])
            ]
            draw["rounding"] = [
                0 if each is None else largest_distance(each, leaf) for each, leaf in zip(outputs, leaves)
            ]
            exchange.save_record(own.expected / f"{case}.json", own.records[case])


def largest_distance(output: torch.Tensor, exact: Any) -> float:
    """0 where float64 can settle nothing."""
    if not (isinstance(exact, torch.Tensor) and exact.dtype == torch.float64 and exact.numel() == output.numel() > 0):
        return 0
    return float((output.double().flatten() - exact.detach().flatten()).abs().nan_to_num(0, 0).max())
