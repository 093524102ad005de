"""Where a numbered operator's cases come from."""

from __future__ import annotations

import json
from pathlib import Path
from types import ModuleType
from typing import Any, Iterator

import torch

from .exchange import dtype_name

ITEM_TYPES = ("tensor", "tensor_list", "scalar", "attr")
SHORT_DTYPE_NAMES = {"fp16": "float16", "bf16": "bfloat16", "fp32": "float32", "fp64": "float64"}


def generate_cases(module: ModuleType, case_file: Path) -> Iterator[list[Any]]:
    if hasattr(module, "get_input_groups"):
        groups = list(module.get_input_groups())[::-1]
        while groups:
            yield list(groups.pop())  # Popped, so that a finished case's memory is freed.
    elif hasattr(module, "get_inputs"):
        yield list(module.get_inputs())
    elif case_file.exists():
        yield from interpret_case_file(case_file)
    else:
        raise ValueError(f"the operator has neither get_input_groups(), get_inputs() nor {case_file.name}")


def interpret_case_file(path: Path) -> Iterator[list[Any]]:
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").split("\n"), 1):
        if not line.strip():
            continue
        try:
            arguments = [make_argument(item) for item in json.loads(line)["inputs"]]
        except json.JSONDecodeError as error:
            raise ValueError(f"{path.name}:{number}: {error.msg}; each line must be one whole case in JSON") from None
        except KeyError as error:
            raise ValueError(f"{path.name}:{number}: the key {error} is missing") from None
        except (ValueError, TypeError, AttributeError) as error:
            raise ValueError(f"{path.name}:{number}: {type(error).__name__}: {error}") from None
        yield arguments


def make_argument(item: dict[str, Any]) -> Any:
    if item["type"] not in ITEM_TYPES:
        raise ValueError(f"the type {item['type']!r} is none of {', '.join(ITEM_TYPES)}")
    if item["type"] == "tensor":
        return None if item["shape"] is None else make_tensor(item, item["shape"])
    if item["type"] == "tensor_list":
        return [make_tensor(item, shape) for shape in item["shapes"]]
    if item["type"] == "scalar" and "value" not in item:
        values = item["range_values"]
        return values[0] if isinstance(values, list) else values
    return item["value"]


def make_tensor(item: dict[str, Any], shape: list[int]) -> torch.Tensor:
    if not all(isinstance(length, int) and length >= 0 for length in shape):
        raise ValueError(f"the shape {shape} is not a list of whole numbers")
    dtype = getattr(torch, SHORT_DTYPE_NAMES.get(item["dtype"], item["dtype"]))
    if item.get("value") is not None:
        return torch.tensor(item["value"], dtype=dtype).reshape(shape)
    if dtype == torch.bool:
        return torch.rand(shape) < 0.5
    if not dtype.is_floating_point and not dtype.is_complex:
        low, high = item.get("range", (0, 9))
        return torch.randint(int(low), int(high) + 1, shape).to(dtype)
    if "range" in item:
        return torch.empty(shape).uniform_(*item["range"]).to(dtype)
    return torch.randn(shape, dtype=dtype)


def describe(value: Any) -> str:
    if isinstance(value, torch.Tensor):
        return f"{dtype_name(value)}{list(value.shape)}"
    if isinstance(value, (list, tuple)):
        return "(" + ", ".join(describe(item) for item in value) + ")"
    return repr(value)
