"""Runs a built candidate on saved inputs. It never sees an expected output, and decides nothing."""

from __future__ import annotations

import argparse
import faulthandler
from pathlib import Path
from typing import Any

import torch

from . import device, exchange
from .guard import Watch, on_device
from .loading import import_candidate
from .models import build_model, saved_cases


def run_cases(tree: Path, inputs: Path, results: Path) -> None:
    watch = Watch()
    model = build_model(import_candidate(tree).ModelNew, inputs).to("npu")
    for case in saved_cases(inputs):
        arguments = device.to_device(exchange.load(inputs / f"{case}.pt"))
        record: dict[str, Any] = {}
        with watch.recording(record):
            result = model(*arguments)
        tensors = [leaf for leaf in exchange.flatten(result) if isinstance(leaf, torch.Tensor)]
        record["on_device"] = all(type(tensor) is torch.Tensor and on_device(tensor) for tensor in tensors)
        record["outputs"] = exchange.save_outputs(results, case, result)
        exchange.save_record(results / f"{case}.json", record)
        del arguments, result, tensors  # Before the next case's are loaded.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=Path)
    parser.add_argument("inputs", type=Path)
    parser.add_argument("results", type=Path)
    options = parser.parse_args()

    faulthandler.enable()
    torch.set_grad_enabled(False)
    device.open_device()
    try:
        run_cases(options.tree, options.inputs, options.results)
    except Exception as error:
        # A device that has faulted cannot be trusted with the next case.
        exchange.finish(options.results, {"error": device.explain(error, options.tree)})
    exchange.finish(options.results, {})


if __name__ == "__main__":
    main()
