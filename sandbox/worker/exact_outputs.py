"""Saves what the `cann-bench` rule compares with: the reference's results in float64, rounded to its own dtypes."""

from __future__ import annotations

from typing import Any

import torch

from . import exchange
from .expectations import Expectations
from .float64 import Float64Reference
from .models import Draw, load_draw
from .operators import Unsupported
from .tensors import fetch_outputs, flatten, save_outputs, tensors_in


def save_exact_outputs(own: Expectations, model_class: Any, most_bytes: int) -> list[str]:
    """Returns a note of the cases that have none. Their own outputs stand in."""
    reference = Float64Reference(model_class, own.inputs)
    draws_numbers = exchange.load(own.inputs / "model.pt")["forward_draws"]
    failures: dict[int, str] = {}

    def call(draw: Draw, choice: dict[str, Any]) -> list[Any]:
        if draws_numbers:
            raise ValueError("it draws random numbers, which would be others")
        if hasattr(model_class, "call_exactly") and not choice["compared_inputs"]:
            return flatten(model_class.call_exactly(draw.arguments))
        return reference.call(draw, choice)

    for case, record in own.records.items():
        for number, described in enumerate(record.get("draws", [])):
            draw = load_draw(own.inputs / f"{case}.{number}.pt")
            size = sum(each.numel() * widened_size(each) for each in tensors_in(draw.arguments))
            if size > most_bytes:
                record["skip"] = (
                    f"its inputs take {size >> 20} MiB in float64, and --max-case-mib is {most_bytes >> 20}"
                )
                break
            try:
                leaves = call(draw, described)
                save_outputs(own.expected, f"{case}.{number}.exact", leaves, rounded(leaves, described["outputs"]))
                described["has_exact"] = True
            except (Exception, Unsupported) as error:
                if exchange.is_the_machines_fault(error):
                    raise
                failures.setdefault(case, f"{error!s:.200}")
        exchange.save_record(own.expected / f"{case}.json", record)
    if not failures:
        return []
    first = min(failures)
    return [
        f"the reference has no float64 result for {len(failures)} of its cases, so they were compared with its "
        f"result in their own dtypes. In case {first + 1}: {failures[first]}"
    ]


def widened_size(tensor: torch.Tensor) -> int:
    return 8 if tensor.is_floating_point() else tensor.element_size()


def rounded(leaves: list[Any], specs: list[dict[str, Any]]) -> list[torch.Tensor]:
    outputs = fetch_outputs(leaves)
    if [list(output.shape) for output in outputs] != [spec["shape"] for spec in specs]:
        raise ValueError("its outputs have other shapes in float64")
    return [output.to(getattr(torch, spec["dtype"], torch.float32)) for output, spec in zip(outputs, specs)]
