"""A numbered operator: `<id>_<Name>.py`, whose cases come from its own code or from the lines beside it."""

from __future__ import annotations

import contextlib
import functools
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from .case_lines import is_whole, parse_lines, read_dtype, read_shape, read_type, reading, size_in_bytes
from .gradients import speaks_of_gradients, supply_gradients
from .models import find_model_class
from .one_at_a_time import split_generator
from .operators import BadFile, Operator, Recipe, run_as_module, speaks_of_halves, speaks_of_sorting

ITEM_TYPES = ("tensor", "tensor_list", "scalar", "attr")


def open_numbered(description: dict[str, Any], folder: Path) -> Operator:
    """Runs it from `folder`, among links to its neighbours, so that it reads a clean copy of its cases."""
    original = Path(description["file"])
    file = folder / original.name
    file.write_bytes(original.read_bytes())
    lines = parse_lines(description["cases_name"], description["lines"])
    for name in description.get("case_files", ()):
        (folder / name).write_text(description["cases"], encoding="utf-8")
    for neighbour in map(Path, description["neighbours"]):
        if not (folder / neighbour.name).exists():
            (folder / neighbour.name).symlink_to(neighbour)
    sys.path.insert(0, str(folder))
    module = run_as_module(file)
    model_class = find_model_class(module, "Model")
    if model_class is None:
        raise BadFile(f"{file.name} defines no Model")
    if speaks_of_gradients(file.read_bytes()):
        supply_gradients(model_class)
    has_one_case = hasattr(module, "get_inputs") and not hasattr(module, "get_input_groups")
    return Operator(
        model_class,
        lambda: list(getattr(module, "get_init_inputs", list)()),
        lambda: find_recipes(module, file, lines),
        speaks_of_sorting(file.read_bytes()),
        speaks_of_halves(file.read_bytes()),
        module_of_one_case=module if has_one_case else None,
    )


def find_recipes(module: ModuleType, file: Path, lines: list[tuple[str, Any]]) -> list[Recipe]:
    if hasattr(module, "get_input_groups"):
        draws = split_generator(module, file.read_bytes(), str(file))
        if len(draws) != len(lines):
            return [Recipe(draw) for draw in draws]
        return [Recipe(draw, place, estimate_bytes(line)) for draw, (place, line) in zip(draws, lines)]
    if hasattr(module, "get_inputs"):
        return [Recipe(lambda: [list(module.get_inputs())], is_one_case=True)]
    if not lines:
        raise BadFile(f"{file.name} has neither get_input_groups(), get_inputs() nor cases in {file.stem}.json")
    return [
        Recipe(functools.partial(interpret, place, line), place, estimate_bytes(line), True) for place, line in lines
    ]


def estimate_bytes(line: Any) -> int:
    total = 0
    with contextlib.suppress(KeyError, TypeError, ValueError, AttributeError):  # The operator may read any form.
        for item in line["inputs"]:
            for shape in item.get("shapes") or [item.get("shape")]:
                total += size_in_bytes(read_shape(shape), read_dtype(item["dtype"])) if shape else 0
    return total


def interpret(place: str, line: Any) -> list[list[Any]]:
    with reading(place):
        return [[make_argument(item) for item in line["inputs"]]]


def make_argument(item: dict[str, Any]) -> Any:
    kind = read_type(item)
    if kind not in ITEM_TYPES:
        raise ValueError(f"the type {item['type']!r} is none of {', '.join(ITEM_TYPES)}")
    if kind == "tensor":
        return None if item["shape"] is None else make_tensor(item, read_shape(item["shape"]))
    if kind == "tensor_list":
        return [make_tensor(item, read_shape(shape)) for shape in item["shapes"]]
    if kind == "scalar" and "value" not in item:
        values = item["range_values"]
        value = values[0] if isinstance(values, list) else values["mean"] if isinstance(values, dict) else values
        return float(value) if isinstance(value, str) else value[0] if isinstance(value, list) else value
    is_an_integer = str(item.get("dtype")).lower().startswith("int") and is_whole(item["value"])
    return int(item["value"]) if is_an_integer else item["value"]


def make_tensor(item: dict[str, Any], shape: list[int]) -> torch.Tensor:
    dtype = read_dtype(item["dtype"])
    for key in ("value", "data"):
        if item.get(key) is not None:
            return torch.tensor(item[key], dtype=dtype).reshape(shape)
    if item.get("fill") is not None:
        return torch.full(shape, item["fill"], dtype=dtype)
    if dtype == torch.bool:
        return torch.rand(shape) < 0.5
    if not dtype.is_floating_point and not dtype.is_complex:
        low, high = item.get("range") or (0, 9)
        return torch.randint(int(low), int(high) + 1, shape).to(dtype)
    if item.get("range"):
        return torch.empty(shape).uniform_(*item["range"]).to(dtype)
    return torch.randn(shape, dtype=dtype)
