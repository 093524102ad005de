"""An operator in CANN Bench's layout: `proto.yaml`, `cases.yaml`, and `golden.py` with the reference and its hooks."""

from __future__ import annotations

import inspect
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from .cann_bench_inputs import bytes_of, draw_input, plan_inputs
from .case_lines import parse_lines, reading
from .float64 import widen
from .operators import BadFile, Operator, Recipe, run_as_module, speaks_of_halves, speaks_of_sorting
from .pointed_keys import Pointer
from .tensors import map_tensors


def open_cann_bench(description: dict[str, Any], folder: Path) -> Operator:
    file = folder / "golden.py"
    file.write_text(description["golden"], encoding="utf-8")
    module = run_as_module(file)
    with reading("proto.yaml"):
        task = CannBenchTask(module, description["function"], description["arguments"], description["proto"])

    class Model(torch.nn.Module):
        definition_inputs = tuple(task.names)
        unchecked_outputs = task.unchecked_outputs
        pointers = staticmethod(task.pointers) if task.gathers else None
        call_exactly = staticmethod(task.call_exactly)

        def forward(self, *arguments: Any) -> Any:
            return task.in_own_dtypes(**dict(zip(task.names, arguments)))

        def forward_in_float64(self, *arguments: Any) -> Any:
            return task.in_float64(**dict(zip(task.names, arguments)))

        if task.get_output:
            postprocess_output = staticmethod(task.postprocess)

    def recipes() -> list[Recipe]:
        return [task.recipe(*line) for line in parse_lines(description["cases_name"], description["lines"])]

    source = file.read_bytes()
    return Operator(Model, list, recipes, speaks_of_sorting(source), speaks_of_halves(source))


class CannBenchTask:
    """A case's arguments are in the order of the schema, which `names` has."""

    def __init__(self, module: ModuleType, function: str, names: list[str], proto: dict[str, Any]) -> None:
        if not callable(getattr(module, function, None)):
            raise BadFile(f"golden.py: it has no function {function}, which the schema in proto.yaml names")
        golden = getattr(module, function)
        self.names = names
        self._parameters = inspect.signature(golden).parameters
        if set(names) != set(self._parameters):
            raise ValueError(f"the schema has ({', '.join(names)}), but golden.py has ({', '.join(self._parameters)})")
        self.in_own_dtypes = getattr(module, f"{function}_bench", golden)
        self.in_float64 = getattr(module, f"{function}_oracle", golden)
        self._get_input = getattr(module, "get_input", None)
        self.get_output: Any = getattr(module, "get_output", None)

        self._inputs = [each["name"] for each in proto["inputs"]]
        for name in sorted(set(self._inputs) - set(names)):
            raise ValueError(f"the input {name} is not in the schema")
        outputs = proto["outputs"]
        self._outputs = [each["name"] for each in outputs]
        self.gathers = {place: each["index_gather"] for place, each in enumerate(outputs) if each.get("index_gather")}
        for gather in self.gathers.values():
            self._check_gather(gather)
        uncompared = [place for place, each in enumerate(outputs) if each.get("compare") is False]
        self.unchecked_outputs = [self._outputs[place] for place in uncompared if place not in self.gathers]
        self._tolerance = {"thresholds": read_thresholds(proto), "uncompared": uncompared}

    def _check_gather(self, gather: dict[str, Any]) -> None:
        if ("value_output" in gather) == ("value_reduce" in gather):
            raise ValueError("an index_gather needs either value_output or value_reduce")
        given = {"dim_attr": "dim", "input": None, **gather}
        choices = {
            "input": self._inputs,
            "dim_attr": self.names,
            "value_output": self._outputs,
            "value_reduce": ["amax", "amin"],
        }
        for key, known in choices.items():
            if key in given and given[key] not in known:
                raise ValueError(f"the {key} of an index_gather is {given[key]!r}, which is none of {', '.join(known)}")

    def call_exactly(self, arguments: list[Any]) -> Any:
        """What the harness compares with. It does not widen inputs that have been through `get_input`."""
        given = arguments if self._get_input else map_tensors(arguments, widen)
        result = self.in_float64(**dict(zip(self.names, given)))
        return self.postprocess(result, arguments) if self.get_output else result

    def postprocess(self, result: Any, arguments: list[Any]) -> Any:
        attrs = {name: value for name, value in zip(self.names, arguments) if name not in self._inputs}
        outputs = result if isinstance(result, (list, tuple)) else [result]
        return self.get_output(**{**attrs, **dict.fromkeys(self._outputs), **dict(zip(self._outputs, outputs))})

    def pointers(self, arguments: list[Any]) -> list[Pointer]:
        given = dict(zip(self.names, arguments))
        return [
            Pointer(
                place,
                self._outputs.index(gather["value_output"]) if "value_output" in gather else -1,
                given[gather["input"]],
                given[gather.get("dim_attr", "dim")],
            )
            for place, gather in self.gathers.items()
        ]

    def recipe(self, place: str, case: dict[str, Any]) -> Recipe:
        with reading(place):
            plans = plan_inputs(case)
            if len(plans) > len(self._inputs):
                raise ValueError(f"it has {len(plans)} shapes, but the inputs are {', '.join(self._inputs)}")
            attrs = {name: read_attr(value) for name, value in (case.get("attrs") or {}).items()}
            values = {name: self._value_of(name, attrs) for name in self.names if name not in self._inputs}

        def draw() -> list[list[Any]]:
            absent = dict.fromkeys(self._inputs)
            tensors = {**absent, **dict(zip(self._inputs, map(draw_input, plans)))}
            if self._get_input:
                tensors = {**absent, **dict(zip(self._inputs, self._get_input(**{**attrs, **tensors})))}
            return [[{**values, **tensors}[name] for name in self.names]]

        return Recipe(draw, place, bytes_of(plans), True, self._tolerance)

    def _value_of(self, name: str, attrs: dict[str, Any]) -> Any:
        value = attrs.get(name, self._parameters[name].default)
        if value is inspect.Parameter.empty:
            raise ValueError(f"its attrs lack {name}, which has no default in golden.py")
        return value


def read_attr(value: Any) -> Any:
    """As in the harness, a string such as "inf" or "1e-8" is a number."""
    try:
        return float(value) if isinstance(value, str) else value
    except ValueError:
        return value


def read_thresholds(proto: dict[str, Any]) -> dict[str, float]:
    thresholds = {dtype.lower(): float(value) for dtype, value in (proto.get("precision_thresholds") or {}).items()}
    for dtype, value in thresholds.items():
        if not 0 <= value <= 1e300:
            raise ValueError(f"the precision threshold of {dtype} cannot be {value}")
    return thresholds
