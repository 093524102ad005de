"""Draws an operator's cases and computes what its reference returns for them."""

from __future__ import annotations

import argparse
import re
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from . import exchange
from .cases import describe, generate_cases
from .models import build_model, saved_cases

NO_CPU_KERNEL = re.compile(r"not implemented for '\w+'")
NAMES_THE_DEVICE = re.compile(r"no attribute 'npu'|device string: npu")


class NeedsCard(Exception):
    """The reference calls an operator that only the vendor's library has."""


class AbsentVendorLibrary(ModuleType):
    """Lets a reference import torch_npu, as many do without using it."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        raise NeedsCard(f"it calls torch_npu.{name}")


def quantises(arguments: list[Any]) -> bool:
    """Whether a byte-sized output can only have come from rounding floats."""
    tensors = [leaf for leaf in exchange.flatten(arguments) if isinstance(leaf, torch.Tensor)]
    has_bytes = any(tensor.dtype in (torch.int8, torch.uint8) for tensor in tensors)
    return not has_bytes and any(tensor.is_floating_point() for tensor in tensors)


def compute_all(operator: Path, seed: int, inputs: Path, expected: Path, on_card: bool) -> dict[str, int]:
    module = exchange.import_file(operator)
    exchange.seed_everything(seed)
    constructor_arguments = list(module.get_init_inputs()) if hasattr(module, "get_init_inputs") else []
    exchange.seed_everything(seed)
    model = module.Model(*constructor_arguments).eval()
    torch.save({"arguments": constructor_arguments, "weights": model.state_dict(), "seed": seed}, inputs / "model.pt")

    place = "npu" if on_card else "cpu"
    model.to(place)
    count = 0
    for arguments in generate_cases(module, operator.with_suffix(".json")):
        record: dict[str, Any] = {"inputs": describe(arguments)[1:-1][:300], "quantises": quantises(arguments)}
        torch.save(arguments, inputs / f"{count}.pt")  # First, because some references change their inputs.
        if on_card:
            arguments = exchange.map_tensors(arguments, lambda tensor: tensor.to(place))
        try:
            record["outputs"] = exchange.save_outputs(expected, count, model(*arguments))
        except RuntimeError as error:
            if on_card or not NO_CPU_KERNEL.search(str(error)):
                raise
            record["skip"] = f"PyTorch cannot run the reference on the CPU: {error}"
            (inputs / f"{count}.pt").unlink()
        exchange.save_record(expected / f"{count}.json", record)
        count += 1
    return {"cases": count, "skipped": count - len(saved_cases(inputs))}


def compute_in_float64(operator: Path, cases: list[int], inputs: Path, expected: Path) -> None:
    model = build_model(exchange.import_file(operator).Model, inputs).double()
    for case in cases:
        arguments = exchange.map_tensors(
            exchange.load(inputs / f"{case}.pt"),
            lambda tensor: tensor.double() if tensor.is_floating_point() else tensor,
        )
        try:
            record: dict[str, Any] = {"outputs": exchange.save_outputs(expected, case, model(*arguments))}
        except Exception as error:
            record = {"error": str(error)}  # Many references accept only their own dtypes.
        exchange.save_record(expected / f"{case}.json", record)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("operator", type=Path)
    parser.add_argument("inputs", type=Path)
    parser.add_argument("expected", type=Path)
    parser.add_argument("--seed", type=int)
    parser.add_argument("--on-card", action="store_true")
    parser.add_argument("--float64", type=int, nargs="+", metavar="CASE")
    options = parser.parse_args()

    explain = exchange.explain
    if options.on_card:
        from . import device  # Not before now, because it imports torch_npu.

        device.open_device()
        explain = device.explain
    else:
        sys.modules["torch_npu"] = AbsentVendorLibrary("torch_npu")
        exchange.announce_start()
    summary: dict[str, Any] = {}
    try:
        if options.float64:
            compute_in_float64(options.operator, options.float64, options.inputs, options.expected)
        else:
            summary = compute_all(options.operator, options.seed, options.inputs, options.expected, options.on_card)
    except NeedsCard as need:
        summary["needs_card"] = str(need)
    except Exception as error:
        summary["error"] = explain(error, options.operator.parent)
        summary["machine_at_fault"] = isinstance(error, (ImportError, MemoryError)) or "allocate memory" in str(error)
        if not options.on_card and NAMES_THE_DEVICE.search(str(error)):
            summary["needs_card"] = "it moves tensors to the npu"
    exchange.finish(options.expected, summary)


if __name__ == "__main__":
    main()
