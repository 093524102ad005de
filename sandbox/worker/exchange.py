"""The files that the workers leave for each other and for the judge.

inputs/model.pt         constructor arguments, weights and the seed
inputs/<case>.pt        one case's arguments
<folder>/<case>.json    one case's record: {"outputs": [{"dtype", "shape"}]}, {"skip"}, or its times
<folder>/<case>.<n>.bin the bytes of its output n, contiguous
<folder>/summary.json   written last; has "error" if an exception ended the run
"""

from __future__ import annotations

import ctypes
import importlib.util
import json
import os
import random
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any, Callable, NoReturn

import torch


def import_file(path: Path) -> ModuleType:
    sys.path.insert(0, str(path.parent))
    spec = importlib.util.spec_from_file_location(path.stem, path)
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    sys.modules[spec.name] = module
    spec.loader.exec_module(module)
    return module


def seed_everything(seed: int) -> None:
    random.seed(seed)
    torch.default_generator.manual_seed(seed)
    if "numpy" in sys.modules:
        sys.modules["numpy"].random.seed(seed)


def map_tensors(value: Any, change: Callable[[torch.Tensor], Any]) -> Any:
    if isinstance(value, torch.Tensor):
        return change(value)
    if isinstance(value, dict):
        return {key: map_tensors(item, change) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map_tensors(item, change) for item in value)
    return value


def flatten(value: Any) -> list[Any]:
    if isinstance(value, dict):
        value = [value[key] for key in sorted(value)]
    if isinstance(value, (list, tuple)):
        return [leaf for item in value for leaf in flatten(item)]
    return [value]


def dtype_name(tensor: torch.Tensor) -> str:
    return str(tensor.dtype).replace("torch.", "")


def load(path: Path) -> Any:
    return torch.load(path, weights_only=False)  # Written by the reference's worker, so trusted.


def save_outputs(folder: Path, case: int, result: Any) -> list[dict[str, Any]]:
    records = []
    for index, output in enumerate(flatten(result)):
        tensor = torch.empty(0) if output is None else torch.as_tensor(output).detach().cpu()
        tensor = tensor.resolve_conj().resolve_neg().contiguous()
        with open(folder / f"{case}.{index}.bin", "wb") as file:
            if tensor.numel() > 0:
                file.write((ctypes.c_char * (tensor.numel() * tensor.element_size())).from_address(tensor.data_ptr()))
        records.append({"dtype": "None" if output is None else dtype_name(tensor), "shape": list(tensor.shape)})
    return records


def save_record(path: Path, record: dict[str, Any]) -> None:
    partial = path.with_suffix(".partial")
    partial.write_bytes(json.dumps(record, ensure_ascii=False).encode("utf-8", "replace"))
    partial.rename(path)


def announce_start() -> None:
    """From here on, the judge holds the code under test to account."""
    print("opsmith: worker started", flush=True)


def finish(folder: Path, summary: dict[str, Any]) -> NoReturn:
    save_record(folder / "summary.json", summary)
    sys.stdout.flush()
    os._exit(0)  # Neither stray threads nor PyTorch's slow shutdown may hold the device.


def explain(error: BaseException, folder: Path) -> str:
    """The error, followed by the lines under `folder` that led to it."""
    lines = [f"{type(error).__name__}: {error}"[:8000]]
    for frame in reversed(traceback.extract_tb(error.__traceback__)[-20:]):
        if folder in Path(frame.filename).parents:
            lines.append(f"  from {Path(frame.filename).relative_to(folder)}:{frame.lineno}: {frame.line}")
    return "\n".join(lines)
