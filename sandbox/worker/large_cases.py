"""Finds the cases that are too large to compute, and saves their inputs' shapes with a few of their values."""

from __future__ import annotations

import math
from typing import Any

import torch

from .dispatch import Mode
from .expectations import Expectations
from .models import Draw
from .operators import Operator
from .tensors import bytes_in, describe, map_tensors, tensors_in

# Whole pages of any dtype, on any machine.
KEPT_VALUES = 2**16
KEEPS_ITS_VALUES = ("aten::_to_copy", "aten::uniform_", "aten::normal_", "aten::random_", "aten::fill_", "aten::zero_")


def kept_values(tensor: torch.Tensor) -> torch.Tensor:
    return vars(tensor).get("kept_values", tensor)  # type: ignore[no-any-return]


class ShapesOnly(Mode):
    """Makes large tensors on the meta device. Each keeps some values, which follow it through elementwise steps."""

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        tensors = tensors_in([args, kwargs])
        size = next((arg for arg in args if isinstance(arg, (list, tuple))), ())
        if not tensors and math.prod(size) > KEPT_VALUES:
            values = func(*([KEPT_VALUES] if arg is size else arg for arg in args), **kwargs)
            result = torch.empty(size, dtype=values.dtype, device="meta")
        elif large := [tensor for tensor in tensors if tensor.is_meta]:
            on_meta = map_tensors([args, kwargs], lambda tensor: tensor.to("meta"))
            result = func(*on_meta[0], **{**on_meta[1], **({"device": large[0].device} if "device" in kwargs else {})})
            values = kept_values(large[0])
            if func._schema.name.endswith("_like") or is_elementwise(func, tensors):
                values = func(*map_tensors(args, kept_values), **{**kwargs, **on_the_cpu(kwargs)})
        else:
            return func(*args, **kwargs)
        for tensor in tensors_in(result):
            vars(tensor)["kept_values"] = values.to(tensor.dtype)
        return result


def on_the_cpu(kwargs: dict[str, Any]) -> dict[str, Any]:
    return {"device": torch.device("cpu")} if "device" in kwargs else {}


def is_elementwise(func: Any, tensors: list[torch.Tensor]) -> bool:
    is_pointwise = torch.Tag.pointwise in func.tags or func._schema.name in KEEPS_ITS_VALUES
    return is_pointwise and all(tensor.is_meta or tensor.dim() == 0 for tensor in tensors)


def find_large_cases(own: Expectations, operator: Operator, most_bytes: int) -> dict[str, Any]:
    """Lists every case, or none if the generator needs the values of a large tensor."""
    recipes = operator.recipes()
    own.choose_constructors(recipes)
    cases: list[dict[str, Any]] = []
    for turn, recipe in enumerate(recipes):
        if recipe.is_one_case and 0 < recipe.input_bytes <= most_bytes:
            cases.append({})
            continue
        try:
            with ShapesOnly():
                groups = own.draw(recipe, turn, 0)
        except Exception:
            if not recipe.is_one_case:
                return {"cases": []}
            groups = [[]]  # It is then drawn in earnest, and judged or skipped like any other.
        for arguments in groups:
            case, size = len(cases), bytes_in(arguments)
            cases.append({})
            if size > most_bytes:
                cases[-1].update(inputs=describe(arguments)[1:-1][:300], input_bytes=size, skip=own.too_large(size))
                blueprint = None if own.constructors.is_shared(case) else own.constructors.of(case)[1]
                Draw(arguments, blueprint).save(own.inputs / f"{case}.pt")
    if any(cases):
        own.save_model()
    return {"cases": cases}
