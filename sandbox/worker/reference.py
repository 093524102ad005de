"""Runs an operator's own code: to compute what is expected, to repeat that in float64, or for its output hook."""

from __future__ import annotations

import argparse
import json
import os
import re
from pathlib import Path
from typing import Any, Callable

from . import exchange
from .absent_packages import AbsentPackages
from .derived_expectations import DerivedExpectations
from .exact_outputs import save_exact_outputs
from .exchange import is_the_machines_fault
from .expectations import Expectations, derive_seed
from .float64 import Float64Reference, measure_rounding
from .large_cases import find_large_cases
from .layouts import new_folder, open_operator
from .models import Models, load_draw
from .operators import BadFile, Operator, Unsupported
from .pointed_keys import save_pointed_keys
from .shrinking import shrink
from .tensors import fetch_outputs, flatten, save_outputs
from .unchecked_arguments import checked_recurrent_layers
from .without_a_card import WithoutACard

# torch_npu words every failed call so, and most codes mean only that an argument was refused.
IS_THE_CARDS_FAULT = re.compile(r"error code(?: is|:) ?(207001|207004|507\d{3})\b|NPU out of memory")
NO_ROOM_FOR_TLS = re.compile(r"(\S+): cannot allocate memory in static TLS block")
NO_SUCH_OPERATOR = re.compile(r"aclnn\w+ or aclnn\w+ not in libopapi\.so|the virtual card has no operator \w+")


def find_lack(error: Exception, absent: list[str]) -> str | None:
    """What this Python lacks, if that is why the reference failed. `absent` are packages that it imported in vain."""
    if isinstance(error, ImportError) and not is_the_machines_fault(error):
        return f"imports what this Python lacks: {error}; give --python one that has it"
    missing = NO_SUCH_OPERATOR.search(str(error))
    if missing:
        return f"calls an operator that this toolkit lacks ({missing[0]}); try --backend emulator"
    if absent and isinstance(error, (AttributeError, NameError)):  # Importing them would have defined that name.
        return f"imports {', '.join(absent)}, which this Python lacks, and so: {error}; give --python one that has it"
    return None


def expect(own: Expectations, operator: Operator, job: dict[str, Any], is_on_the_cpu: bool) -> dict[str, Any]:
    summary = own.compute()
    exact = Float64Reference(operator.model_class, own.inputs) if is_on_the_cpu and own.has_light_weights() else None
    if exact:
        measure_rounding(own, exact, bool(job.get("quick")))
    if job.get("derives"):
        derived = DerivedExpectations(own, operator, exact, derive_seed(job["seed"], "derived"))
        with checked_recurrent_layers():
            summary["cases"] += derived.compute(own.count, job.get("resizes", True))
        summary["notes"] += derived.notes
    if job.get("exact"):
        summary["notes"] += save_exact_outputs(own, operator.model_class, job["max_case_bytes"])
    summary["notes"] += save_pointed_keys(operator.model_class, summary["cases"], own.inputs, own.expected)
    return summary


def repeat_in_float64(operator: Operator, job: dict[str, Any], inputs: Path, results: Path) -> None:
    exact = Float64Reference(operator.model_class, inputs)
    for name, choice in job["draws"].items():
        try:
            save_result(results, name, exact.call(load_draw(inputs / f"{name}.pt"), choice))
        except Exception as error:
            exchange.save_record(results / f"{name}.json", {"error": str(error)})


def postprocess(operator: Operator, job: dict[str, Any], inputs: Path, results: Path) -> None:
    models = Models(operator.model_class, exchange.load(inputs / "model.pt"))
    for call in job["calls"]:
        try:
            outputs = [
                exchange.read_output(Path(call["folder"]) / f"{call['name']}.{index}.bin", spec)
                for index, spec in enumerate(call["outputs"])
            ]
            draw = load_draw(inputs / f"{call['draw']}.pt")
            hook = models.of(draw).postprocess_output
            returned = len(outputs) - len(call["compared_inputs"])
            result = hook(outputs[0] if call["single"] else tuple(outputs[:returned]), draw.arguments)
            save_result(results, call["name"], [result, *outputs[returned:]])
        except Exception as error:
            exchange.save_record(results / f"{call['name']}.json", {"error": f"{type(error).__name__}: {error}"})


def save_result(folder: Path, name: str, result: Any) -> None:
    leaves = flatten(result)
    exchange.save_record(
        folder / f"{name}.json", {"outputs": save_outputs(folder, name, leaves, fetch_outputs(leaves))}
    )


class Task:
    def __init__(self, name: str, inputs: Path, results: Path) -> None:
        self._name, self._inputs, self._results = name, inputs, results
        self._job = json.loads((results / "job.json").read_bytes())
        self._folder = new_folder()
        self._cpu: WithoutACard | None = None
        self._explain: Callable[[BaseException, Path], str] = exchange.explain
        if name == "expect-on-card":
            # In the queue, an operator may fail unseen, and its unwritten output would be taken as expected.
            os.environ["TASK_QUEUE_ENABLE"] = "0"
            from . import device  # Not before now, because it imports torch_npu.

            device.open_device()
            self._explain = device.explain
        else:
            self._cpu = WithoutACard(self._folder, may_substitute=not self._job["has_cards"])
        self._absent = AbsentPackages(self._folder).names

    def summarise(self) -> dict[str, Any]:
        try:
            summary = self._cpu.run(self._load, self._do) if self._cpu else self._do(self._load())
        except Unsupported as lack:
            return {"error": f"the reference {lack}", "unsupported": True}
        except BadFile as error:
            return {"error": str(error), "bad_file": True}
        except Exception as error:
            return self._describe_failure(error)
        unused = [f"the reference imports {name}, which this Python lacks, but never uses it" for name in self._absent]
        return {**summary, "notes": [*summary.get("notes", []), *unused]}

    def _load(self) -> Operator:
        return open_operator((self._inputs / "operator.json").read_bytes(), self._folder)

    def _do(self, operator: Operator) -> dict[str, Any]:
        further = {"float64": repeat_in_float64, "postprocess": postprocess}.get(self._name)
        if further:
            further(operator, self._job, self._inputs, self._results)
            return {}
        if self._job.get("shrinks"):
            operator = shrink(operator)
        place = "cpu" if self._cpu else "npu"
        own = Expectations(operator, self._job, self._inputs, self._results, place, self._explain_case)
        if self._name == "large-cases":
            return find_large_cases(own, operator, self._job["max_case_bytes"])
        return expect(own, operator, self._job, place == "cpu")

    def _explain_case(self, error: Exception) -> str:
        """Raises again what is not the fault of one case."""
        lack = find_lack(error, self._absent)
        if lack:
            raise Unsupported(lack)
        if is_the_machines_fault(error) or (not self._cpu and IS_THE_CARDS_FAULT.search(str(error))):
            raise error
        if self._cpu:
            self._cpu.consider(error)
        return exchange.explain(error, self._folder)

    def _describe_failure(self, error: Exception) -> dict[str, Any]:
        text = self._explain(error, self._folder)
        library = NO_ROOM_FOR_TLS.search(str(error))
        if library:
            text += f"\nMemory has not run out: that library must be loaded first. Set LD_PRELOAD={library[1]}"
        lack = find_lack(error, self._absent)
        if lack:
            return {"error": f"the reference {lack}", "unsupported": True}
        return {"error": text, "machine_at_fault": is_the_machines_fault(error)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=("expect", "expect-on-card", "large-cases", "float64", "postprocess"))
    parser.add_argument("inputs", type=Path)
    parser.add_argument("results", type=Path)
    options = parser.parse_args()
    task = Task(options.task, options.inputs, options.results)
    exchange.announce_start()
    exchange.finish(options.results, task.summarise())


if __name__ == "__main__":
    main()
