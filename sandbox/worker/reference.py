"""Runs an operator's own code: to compute what is expected, to repeat that in float64, or for its output hook."""

from __future__ import annotations

import argparse
import json
import re
import sys
from pathlib import Path
from types import ModuleType
from typing import Any, Callable

import torch

from . import exchange
from .case_lines import read_dtype
from .expectations import Expectations
from .layouts import new_folder, open_operator
from .models import Models, load_draw
from .operators import BadFile, NeedsCard, Operator
from .tensors import fetch_outputs, flatten, from_bytes, map_tensors, save_outputs

NAMES_THE_DEVICE = re.compile(r"no attribute 'npu'|device string: npu|'_OpNamespace' '(npu|atb)'")
IS_THE_CARDS_FAULT = re.compile(r"error code is \d+|NPU out of memory")


class AbsentVendorLibrary(ModuleType):
    """Lets a reference import torch_npu, as many do without using it."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        raise NeedsCard(f"it calls torch_npu.{name}")


def is_the_machines_fault(error: BaseException) -> bool:
    return isinstance(error, (ImportError, MemoryError)) or any(
        words in str(error) for words in ("allocate memory", "No space left")
    )


def widen(value: Any) -> Any:
    return value.double() if isinstance(value, torch.nn.Module) or value.is_floating_point() else value


def repeat_in_float64(operator: Operator, job: dict[str, Any], inputs: Path, results: Path) -> None:
    models = Models(operator.model_class, exchange.load(inputs / "model.pt"), widen)
    for name in job["draws"]:
        draw = load_draw(inputs / f"{name}.pt")
        arguments = map_tensors(draw.arguments, widen)
        try:
            model = models.of(draw)
            with models.seeded():
                result = model(*arguments)
            save_result(results, name, getattr(model, "postprocess_output", lambda *both: both[0])(result, arguments))
        except Exception as error:
            exchange.save_record(results / f"{name}.json", {"error": str(error)})  # Many accept only their own dtypes.


def postprocess(operator: Operator, job: dict[str, Any], inputs: Path, results: Path) -> None:
    models = Models(operator.model_class, exchange.load(inputs / "model.pt"))
    for call in job["calls"]:
        try:
            outputs = [
                read_output(Path(call["folder"]) / f"{call['name']}.{index}.bin", spec)
                for index, spec in enumerate(call["outputs"])
            ]
            draw = load_draw(inputs / f"{call['draw']}.pt")
            hook = models.of(draw).postprocess_output
            result = hook(outputs[0] if call["single"] else tuple(outputs), draw.arguments)
            save_result(results, call["name"], result)
        except Exception as error:
            exchange.save_record(results / f"{call['name']}.json", {"error": f"{type(error).__name__}: {error}"})


def read_output(path: Path, spec: dict[str, Any]) -> torch.Tensor | None:
    return None if spec["dtype"] == "None" else from_bytes(path.read_bytes(), read_dtype(spec["dtype"]), spec["shape"])


def save_result(folder: Path, name: str, result: Any) -> None:
    leaves = flatten(result)
    exchange.save_record(
        folder / f"{name}.json", {"outputs": save_outputs(folder, name, leaves, fetch_outputs(leaves))}
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=("expect", "expect-on-card", "float64", "postprocess"))
    parser.add_argument("inputs", type=Path)
    parser.add_argument("results", type=Path)
    options = parser.parse_args()
    on_card = options.task == "expect-on-card"

    explain: Callable[[BaseException, Path], str] = exchange.explain
    if on_card:
        from . import device  # Not before now, because it imports torch_npu.

        device.open_device()
        explain = device.explain
    else:
        sys.modules["torch_npu"] = AbsentVendorLibrary("torch_npu")
    exchange.announce_start()
    folder = new_folder()

    def explain_fault(error: Exception) -> str:
        if is_the_machines_fault(error) or (IS_THE_CARDS_FAULT if on_card else NAMES_THE_DEVICE).search(str(error)):
            raise error
        return exchange.explain(error, folder)

    summary: dict[str, Any] = {}
    try:
        job = json.loads((options.results / "job.json").read_bytes())
        operator = open_operator((options.inputs / "operator.json").read_bytes(), folder)
        if options.task == "float64":
            repeat_in_float64(operator, job, options.inputs, options.results)
        elif options.task == "postprocess":
            postprocess(operator, job, options.inputs, options.results)
        else:
            place = "npu" if on_card else "cpu"
            summary = Expectations(operator, job, options.inputs, options.results, place, explain_fault).compute()
    except NeedsCard as need:
        summary["needs_card"] = str(need)
    except BadFile as error:
        summary.update(error=str(error), bad_file=True)
    except Exception as error:
        summary.update(error=explain(error, folder), machine_at_fault=is_the_machines_fault(error))
        if not on_card and NAMES_THE_DEVICE.search(str(error)):
            summary["needs_card"] = "it uses the npu device"
    exchange.finish(options.results, summary)


if __name__ == "__main__":
    main()
