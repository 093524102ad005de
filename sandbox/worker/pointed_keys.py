"""Saves the inputs that an operator's index outputs point into, so that an index is judged by what it points at."""

from __future__ import annotations

import json
import math
from pathlib import Path
from typing import Any, NamedTuple

import torch

from . import exchange
from .models import load_draw
from .tensors import dtype_name, on_host, raw


class Pointer(NamedTuple):
    indices: int  # which output they are
    values: int  # the output that holds what they point at, or -1
    keys: torch.Tensor
    axis: int


def save_pointed_keys(model_class: Any, cases: list[int], inputs: Path, expected: Path) -> list[str]:
    """Returns a note of the outputs whose values nothing checks."""
    for case in cases if getattr(model_class, "pointers", None) else ():
        record = json.loads((expected / f"{case}.json").read_bytes())
        for number, draw in enumerate(record.get("draws", [])):
            name = f"{case}.{number}"
            draw["pointers"] = [
                save_keys(pointer, expected / f"{name}.pointed{place}.bin")
                for place, pointer in enumerate(model_class.pointers(load_draw(inputs / f"{name}.pt").arguments))
            ]
        exchange.save_record(expected / f"{case}.json", record)
    unchecked = " and ".join(getattr(model_class, "unchecked_outputs", ()))
    return [f"the values of {unchecked} were not checked, as the operator asks"] if unchecked else []


def save_keys(pointer: Pointer, path: Path) -> dict[str, Any]:
    keys = on_host(pointer.keys)
    with open(path, "wb") as file:
        file.write(raw(keys))
    shape = keys.shape or (1,)
    axis = pointer.axis % len(shape)
    return {
        "indices": pointer.indices,
        "values": pointer.values,
        "dtype": dtype_name(keys.dtype),
        "length": shape[axis],
        "inner": math.prod(shape[axis + 1 :]),
    }
