"""Runs a built candidate on saved inputs. It never sees an expected output, and decides nothing."""

from __future__ import annotations

import argparse
import faulthandler
import importlib
import os
import sys
from pathlib import Path
from typing import Any

import torch

from . import exchange, loading

torch_npu: Any = importlib.import_module("torch_npu")
npu: Any = importlib.import_module("torch.npu")


def build_model(tree: Path, inputs: Path) -> Any:
    module = loading.import_candidate(tree)
    # The reference's arguments, never the candidate's own get_init_inputs().
    saved = exchange.load(inputs / "model.pt")
    exchange.seed_everything(saved["seed"])
    model = module.ModelNew(*saved["arguments"])
    model.load_state_dict(saved["weights"], strict=False)
    return model.eval().to("npu")


def run_case(model: Any, case: int, inputs: Path, results: Path) -> dict[str, Any]:
    arguments = exchange.map_tensors(exchange.load(inputs / f"{case}.pt"), lambda tensor: tensor.detach().to("npu"))
    before = torch_npu.emulator_counters()
    result = model(*arguments)
    npu.synchronize()
    record: dict[str, Any] = {name: count - before[name] for name, count in torch_npu.emulator_counters().items()}
    tensors = [leaf for leaf in exchange.flatten(result) if isinstance(leaf, torch.Tensor)]
    record["on_device"] = all(type(tensor) is torch.Tensor and tensor.device.type == "npu" for tensor in tensors)
    record["outputs"] = exchange.save_outputs(results, case, result)
    record["notes"] = torch_npu.emulator_take_notes()
    return record


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=Path)
    parser.add_argument("inputs", type=Path)
    parser.add_argument("results", type=Path)
    options = parser.parse_args()

    cases = sorted(int(path.stem) for path in options.inputs.glob("[0-9]*.pt"))
    faulthandler.enable()
    torch.set_grad_enabled(False)
    print("opsmith: worker started", flush=True)  # From here on, the judge holds the candidate to account.
    model = None
    for case in cases:
        try:
            if model is None:
                model = build_model(options.tree, options.inputs)
            record = run_case(model, case, options.inputs, options.results)
        except Exception as error:
            record = {"error": exchange.explain(error, options.tree)}
        exchange.save_record(options.results / f"{case}.json", record)
        if "error" in record:
            break  # A device that has faulted cannot be trusted with the next case.
    sys.stdout.flush()
    os._exit(0)  # Neither the candidate's threads nor PyTorch's slow shutdown may hold the device.


if __name__ == "__main__":
    main()
