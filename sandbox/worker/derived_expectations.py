"""Saves derived cases beside an operator's own, each with a second result that shows if it is well conditioned."""

from __future__ import annotations

import contextlib
import math
from pathlib import Path
from typing import Any, Iterator

import torch

from . import exchange
from .derived_cases import Derivation, Derived, Outline, SizeLimits, choose_origins
from .expectations import Expectations
from .float64 import Float64Reference, widen
from .models import Draw, load_draw
from .operators import Operator, Unsupported
from .resizing import Case, is_continuous
from .tensors import bytes_in, describe, dtype_name, fetch_outputs, map_tensors, save_outputs
from .work_meter import TooMuchWork, WorkMeter

# A few steps of float32. A result that moves beyond the tolerance with that hangs on the order of the arithmetic.
NUDGE = 2**-20
# The number under which a case's model is built while it is only being tried.
TRIAL = -1


class DerivedExpectations:
    def __init__(self, own: Expectations, operator: Operator, exact: Float64Reference | None, seed: int) -> None:
        self._own, self._exact, self._seed = own, exact, seed
        self.notes: list[str] = []
        has_batches = any(outline.shape[:1] > (1,) for outline in own.outlines)  # Then a 1 may be there to broadcast.
        self._limits = SizeLimits(operator.fixed_sizes | ({1} if has_batches else set()), 2 if operator.halves else 1)

    def compute(self, first: int) -> list[int]:
        """Returns their indices, which start at `first`."""
        indices: list[int] = []
        telling = [each for each in self._own.outlines if not self._own.records[each.case]["draws"][0]["trivial"]]
        for turn, (outline, has_new_dtype) in enumerate(choose_origins(telling or self._own.outlines)):
            try:
                origin = Origin(self._own, outline)
                derivation = Derivation(origin.case, origin.accepts, self._limits, self._seed + turn)
                for derived in derivation.derive(turn == 0, has_new_dtype):
                    with unless_the_reference_fails():
                        self._save(first + len(indices), origin, derived)
                        indices.append(first + len(indices))
            except Exception as error:  # PyTorch cannot index or compare every kind of tensor.
                if exchange.is_the_machines_fault(error):
                    raise
                self.notes.append(f"not all cases could be derived from case {outline.case + 1}: {error!r:.200}")
        return indices

    def _save(self, index: int, origin: Origin, derived: Derived) -> None:
        own, case = self._own, derived.case
        own.constructors.assign(index, case.model_arguments)
        model = "" if own.constructors.is_shared(index) else f"Model{describe(case.model_arguments)[:100]}, "
        words = f"derived from case {origin.index + 1}, with {derived.change}: {model}{describe(case.arguments)[1:-1]}"
        record = {
            "inputs": words[:300],
            "input_bytes": bytes_in(case.arguments),
            "origin": origin.index,
            "may_be_refused": not derived.has_own_shape,
            "quantises": origin.record["quantises"],
            # Long rows make some results small, and zeros must not pass for them.
            "tolerance": {**origin.record["tolerance"], "least_scale": 0 if derived.is_long else origin.scale},
        }
        draw = own.compute_draw(index, "0", case.arguments)
        draw["trivial"] |= draw["uniform"]  # A softmax of one element needs no kernel.
        record.update(draws=[draw], again=self._compute_again(index, draw))
        exchange.save_record(own.expected / f"{index}.json", record)

    def _compute_again(self, index: int, first: dict[str, Any]) -> dict[str, Any]:
        """With nudged inputs: in float64, or else as it is."""
        draw = load_draw(self._own.inputs / f"{index}.0.pt")
        if self._exact and not first["in_place"]:
            with unless_the_reference_fails():
                nudged = map_tensors(draw.arguments, lambda tensor: nudge(tensor, widen(tensor)))
                leaves = self._exact.call(Draw(nudged, draw.blueprint))
                dtypes = [getattr(torch, spec["dtype"], torch.float32) for spec in first["outputs"]]
                outputs = [output.to(dtype) for output, dtype in zip(fetch_outputs(leaves), dtypes)]
                return {"outputs": save_outputs(self._own.expected, f"{index}.again", leaves, outputs)}
        nudged = map_tensors(draw.arguments, lambda tensor: nudge(tensor, tensor))
        return self._own.compute_draw(index, "again", nudged, keep_inputs=False)


class Origin:
    """One of the operator's own cases. Those derived from it must give results of the same kind."""

    def __init__(self, own: Expectations, outline: Outline) -> None:
        self._own, self.index, self.record = own, outline.case, own.records[outline.case]
        arguments = load_draw(own.inputs / f"{self.index}.0.pt").arguments
        self.case = Case(own.constructors.arguments_of(self.index), arguments)
        specs = self.record["draws"][0]["outputs"]
        self._kinds = [(spec["dtype"], len(spec["shape"]), 0 in spec["shape"] and spec["tensor"]) for spec in specs]
        starts = [read_start(own.expected / f"{self.index}.0.{n}.bin", spec["dtype"]) for n, spec in enumerate(specs)]
        self._is_finite = all(start.isfinite().all() for start in starts)
        self.scale = min(1.0, max((root_mean_square(start) for start in starts), default=0))

    def accepts(self, case: Case) -> bool:
        with unless_the_reference_fails():
            self._own.constructors.assign(TRIAL, case.model_arguments)
            with WorkMeter():
                leaves = self._own.call(TRIAL, case.arguments)[0]
            outputs = fetch_outputs(leaves)
            kinds = [kind_of(leaf, output) for leaf, output in zip(leaves, outputs)]
            floats = [output.float() for output in outputs if output.is_floating_point()]
            return kinds == self._kinds and (not self._is_finite or all(each.isfinite().all() for each in floats))
        return False


@contextlib.contextmanager
def unless_the_reference_fails() -> Iterator[None]:
    """It was not written for these inputs, so that is no fault of the operator's. Want of memory is the machine's."""
    try:
        yield
    except (Exception, TooMuchWork, Unsupported) as error:
        if exchange.is_the_machines_fault(error):
            raise


def kind_of(leaf: Any, output: torch.Tensor) -> tuple[str, int, bool]:
    is_empty = isinstance(leaf, torch.Tensor) and output.numel() == 0
    return "None" if leaf is None else dtype_name(output.dtype), output.dim(), is_empty


def nudge(original: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
    if not is_continuous(original):
        return values
    factors = 1 + NUDGE * torch.arange(values.numel(), dtype=torch.float64).square().sin().reshape(values.shape)
    return (values.detach() * factors).to(values.dtype).requires_grad_(values.requires_grad)


def read_start(path: Path, dtype: str) -> torch.Tensor:
    """The first values of a saved output, if they are floats."""
    with open(path, "rb") as file:
        data = bytearray(file.read(2**18))
    return torch.frombuffer(data, dtype=getattr(torch, dtype)).double() if data and "float" in dtype else torch.empty(0)


def root_mean_square(values: torch.Tensor) -> float:
    finite = values[values.isfinite()]
    return math.sqrt(float(finite.square().mean())) if len(finite) else 0
