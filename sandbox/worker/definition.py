"""An operator in npu-kernelbench's layout: `definition.json`, and a workload on each line of `workload.jsonl`."""

from __future__ import annotations

import hashlib
import json
from pathlib import Path
from typing import Any, Callable, NamedTuple

import torch

from .axes import resolve_axes
from .case_lines import parse_lines, read_dtype, read_shape, read_type, reading, size_in_bytes
from .operators import BadFile, Operator, Recipe, run_as_module, speaks_of_halves, speaks_of_sorting
from .random_inputs import check_random, draw_tensor
from .safetensors_file import StoredTensor

INPUT_TYPES = ("random", "scalar", "tensor_list", "custom", "safetensors")
TOLERANCE_KEYS = ("max_atol", "max_rtol", "required_matched_ratio", "max_error_cap")


class Input(NamedTuple):
    draw: Callable[[], Any]
    size: int = 0


def open_definition(description: dict[str, Any], folder: Path) -> Operator:
    with reading(Path(description["file"]).name):
        try:
            definition = json.loads(description["definition"])
        except json.JSONDecodeError as error:
            raise BadFile(f"{Path(description['file']).name}:{error.lineno}: {error.msg}") from None
        check_definition(definition)
        file = folder / "reference.py"
        file.write_text(definition["reference"], encoding="utf-8")
    module = run_as_module(file)
    custom = definition.get("custom_inputs_entrypoint")
    with reading(Path(description["file"]).name):
        for name in filter(None, ("run", custom)):
            if not callable(getattr(module, name, None)):
                raise ValueError(f"its reference has no function {name}")
    # Each input's name, and its keyword if it cannot go by position.
    order = description.get("input_order") or [(name, "") for name in definition["inputs"]]
    definition["inputs"] = {name: definition["inputs"][name] for name, _ in order}

    class Model(torch.nn.Module):
        definition_inputs = tuple(name for name, _ in order)

        def forward(self, *arguments: Any) -> Any:
            by_name = {keyword: value for (_, keyword), value in zip(order, arguments) if keyword}
            return module.run(*arguments[: len(arguments) - len(by_name)], **by_name)

    def recipes() -> list[Recipe]:
        workloads = Workloads(definition, getattr(module, custom) if custom else None, description["data"])
        return [workloads.recipe(*line) for line in parse_lines(description["cases_name"], description["lines"])]

    source = file.read_bytes()
    return Operator(
        Model, list, recipes, speaks_of_sorting(source), speaks_of_halves(source), constant_sizes(definition)
    )


def constant_sizes(definition: dict[str, Any]) -> frozenset[int]:
    values = [axis.get("value") for axis in (definition.get("axes") or {}).values() if read_type(axis) == "const"]
    values += [axis for tensor in definition["inputs"].values() for axis in tensor.get("shape") or []]
    return frozenset(int(value) for value in values if str(value).isdigit())


def check_definition(definition: dict[str, Any]) -> None:
    for key, kind, words in (("reference", str, "Python source"), ("inputs", dict, "an object")):
        if not isinstance(definition[key], kind):
            raise ValueError(f"{key!r} must be {words}, not {json.dumps(definition[key]):.40}")
    axes = definition.get("axes") or {}
    for name, axis in axes.items():
        if read_type(axis) not in ("const", "var", "expr"):
            raise ValueError(f"the axis {name} has the type {axis['type']!r}, not const, var or expr")
    for name, tensor in [*definition["inputs"].items(), *definition["outputs"].items()]:
        for axis in tensor.get("shape") or []:
            if not str(axis).isdigit() and axis not in axes:
                raise ValueError(f"the shape of {name} has {axis!r}, which is not among the axes")
    promised = definition.get("reference_hash")
    if promised and promised.lower() != hashlib.sha256(definition["reference"].encode()).hexdigest():
        raise ValueError("its reference has changed since reference_hash was set")


class Workloads:
    def __init__(self, definition: dict[str, Any], make_custom: Any, data_files: dict[str, str]) -> None:
        self._definition = definition
        self._make_custom = make_custom
        self._data_files = data_files

    def recipe(self, place: str, workload: dict[str, Any]) -> Recipe:
        declared = self._definition["inputs"]
        with reading(place):
            axes = resolve_axes(self._definition.get("axes") or {}, workload.get("axes") or {})
            items = workload["inputs"]
            for name in items.keys() - declared.keys():
                raise ValueError(f"the definition has no input {name}, only {', '.join(declared)}")
            custom = [name for name, item in items.items() if read_type(item) == "custom"]
            if custom and self._make_custom is None:
                raise ValueError(f"{custom[0]} is custom, but the definition has no custom_inputs_entrypoint")
            inputs = {name: self._read_input(name, items.get(name), axes) for name in declared if name not in custom}
            tolerance = read_tolerance(workload.get("tolerance") or {})

        def draw() -> list[list[Any]]:
            made = self._make_custom(dict(axes), torch.device("cpu")) if custom else {}
            with reading(f"{place}: the custom inputs"):
                values = {name: made[name] for name in [*custom, *made.keys() - items.keys()]}
            return [[values[name] if name in values else inputs[name].draw() for name in declared]]

        return Recipe(draw, place, sum(value.size for value in inputs.values()), True, tolerance)

    def _read_input(self, name: str, item: dict[str, Any] | None, axes: dict[str, int]) -> Input:
        spec = self._definition["inputs"][name]
        if item is None and (spec.get("shape") is None or spec.get("dtype") is None):
            return Input(lambda: None)
        given = item or {"type": "random"}
        if read_type(given) not in INPUT_TYPES:
            raise ValueError(f"{name} has the type {given['type']!r}, which is none of {', '.join(INPUT_TYPES)}")
        if read_type(given) == "scalar":
            value = given["value"]
            return Input(lambda: value)

        shape = given.get("shape") if given.get("shape") is not None else spec.get("shape")
        if isinstance(shape, list):
            shape = read_shape([axes.get(n, n) if isinstance(n, str) else n for n in shape])
        if read_type(given) == "safetensors":
            return self._read_stored(given, shape)
        if not (given.get("dtype") or spec.get("dtype")):
            raise ValueError(f"neither the workload nor the definition gives {name} a dtype")
        dtype = read_dtype(given.get("dtype") or spec["dtype"])
        check_random(given)
        if read_type(given) == "tensor_list":
            shapes = [read_shape(each) for each in given["shapes"]]
            size = sum(size_in_bytes(each, dtype) for each in shapes)
            return Input(lambda: [draw_tensor(given, each, dtype) for each in shapes], size)
        if shape is None:  # A definition's way of saying that it is a number.
            return Input(lambda: draw_tensor(given, [], dtype).item())
        return Input(lambda: draw_tensor(given, shape, dtype), size_in_bytes(read_shape(shape), dtype))

    def _read_stored(self, item: dict[str, Any], shape: list[int] | None) -> Input:
        if item["path"] not in self._data_files:
            raise ValueError(f"{item['path']} is not beside the workload, nor in a folder above it")
        stored = StoredTensor(Path(self._data_files[item["path"]]), item["tensor_key"])
        if shape is not None and stored.shape != shape:
            raise ValueError(f"{item['tensor_key']} in {item['path']} has the shape {stored.shape}, not {shape}")
        return Input(stored.read, stored.size)


def read_tolerance(given: dict[str, Any]) -> dict[str, Any]:
    tolerance: dict[str, Any] = {key: float(given[key]) for key in TOLERANCE_KEYS if given.get(key) is not None}
    for key, value in tolerance.items():
        if not 0 <= value <= (1 if key == "required_matched_ratio" else 1e300):
            raise ValueError(f"the tolerance's {key} cannot be {value}")
    return {**tolerance, "allow_negative_inf": given.get("allow_negative_inf") is True}
