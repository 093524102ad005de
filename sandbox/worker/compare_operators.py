"""For `opsmith doctor`: calls each of torch_npu's operators on a card, and its CPU version, with the same samples."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Any, Callable

import torch

from . import exchange
from .cpu_operators.samples import Call
from .cpu_operators.table import OPERATORS, CpuVersion
from .tensors import describe, map_tensors, on_host, tensors_in

# Relative, and also as a share of the output's root mean square. They allow for rounding, and not for another formula.
TOLERANCES = {torch.float16: 2**-8, torch.bfloat16: 2**-5, torch.float32: 2**-12}


def outcome(function: Callable[..., Any], call: Call, place: str) -> dict[str, list[torch.Tensor]]:
    arguments, named = map_tensors([call.arguments, call.named], lambda tensor: tensor.to(place, copy=True))
    outputs = [on_host(tensor) for tensor in tensors_in(function(*arguments, **named))]
    return {"output": call.comparable(outputs), "input": [on_host(each) for each in tensors_in([arguments, named])]}


def find_difference(ours: dict[str, list[torch.Tensor]], theirs: dict[str, list[torch.Tensor]]) -> str:
    """Inputs are compared too, as the call left them."""
    for kind in ours:
        if describe(ours[kind]) != describe(theirs[kind]):
            return f"its {kind}s are {describe(ours[kind])}, and the card's {describe(theirs[kind])}"
        for index, (mine, real) in enumerate(zip(ours[kind], theirs[kind])):
            x, y = mine.double().flatten(), real.double().flatten()
            share = TOLERANCES.get(mine.dtype, 0)
            size = float(x.nan_to_num(0, 0, 0).square().mean().sqrt())
            wrong = ~torch.isclose(x, y, rtol=share, atol=share * size, equal_nan=True)
            # A value that lies near a half may round either way, but only few do.
            if mine.dtype == torch.int8 and wrong.sum() <= len(x) / 10:
                wrong = (x - y).abs() > 1
            if wrong.any():
                first = int(wrong.nonzero()[0])
                return (
                    f"{kind} {index} differs in {int(wrong.sum())} of {len(x)} elements; "
                    f"element {first} is {x[first]:.6g}, and {y[first]:.6g} on the card"
                )
    return ""


def compare(name: str, version: CpuVersion, library: Any, place: str) -> dict[str, str]:
    """A difference in any sample outweighs a sample that the card could not run."""
    torch.default_generator.manual_seed(0)
    calls = list(version.samples())
    refusal = ""
    for number, call in enumerate(calls, 1):
        ours = outcome(version.compute, call, "cpu")
        try:
            theirs = outcome(getattr(library, name), call, place)
        except Exception as error:
            refusal = refusal or f"sample {number} of {len(calls)}: {type(error).__name__}: {error}"[:1000]
            continue
        difference = find_difference(ours, theirs)
        if difference:
            result = "differs_by_version" if version.varies else "differs"
            return {"name": name, "result": result, "detail": f"in sample {number}, {difference}"}
    return {"name": name, "result": "not_run" if refusal else "agrees", "detail": refusal}


def main() -> None:
    os.environ["TASK_QUEUE_ENABLE"] = "0"  # A queued call fails later, and takes the calls after it along.
    from . import device  # Not before now, because it imports torch_npu.

    folder = Path(sys.argv[1])
    device.open_device()
    exchange.announce_start()
    comparisons = []
    for name, version in OPERATORS.items():
        # What stays on record if the call ends this process.
        comparisons.append({"name": name, "result": "not_run", "detail": "it ended the worker, so none after it ran"})
        exchange.save_record(folder / "comparisons.json", {"operators": comparisons})
        comparisons[-1] = compare(name, version, device.torch_npu, "npu")
    exchange.save_record(folder / "comparisons.json", {"operators": comparisons})
    exchange.finish(folder, {})


if __name__ == "__main__":
    main()
