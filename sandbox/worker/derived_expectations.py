"""Saves derived cases beside an operator's own, each with a second result that shows if it is well conditioned."""

from __future__ import annotations

import contextlib
import math
from pathlib import Path
from typing import Any, Iterator, NamedTuple

import torch

from . import exchange
from .derived_sizes import DerivedSizes, SizeLimits
from .derived_values import mixed_values, negative_values, other_values, scattered
from .expectations import Expectations
from .float64 import Float64Reference, widen
from .models import Draw, load_draw
from .operators import Operator, Unsupported
from .origins import Outline, choose_origins
from .resizing import Case, is_continuous
from .tensors import bytes_in, describe, dtype_name, fetch_outputs, map_tensors, save_outputs, tensors_in
from .work_meter import TooMuchWork, count_or_refuse, metering_work

# A few steps of float32. A result that moves beyond the tolerance with that hangs on the order of the arithmetic.
NUDGE = 2**-20
# The number under which a case's model is built while it is only being tried.
TRIAL = -1
# No host may refuse other values at the operator's own shape. A case up to the first size gets many, and then one.
LARGEST_FOR_MANY_VALUES, LARGEST_FOR_MIXED_VALUES = 4 * 2**20, 256 * 2**20


class Derived(NamedTuple):
    change: str  # in words
    case: Case
    has_own_shape: bool = False
    is_long: bool = False
    has_other_values: bool = False


class DerivedExpectations:
    def __init__(self, own: Expectations, operator: Operator, exact: Float64Reference | None, seed: int) -> None:
        self._own, self._exact, self._seed = own, exact, seed
        self.notes: list[str] = []
        has_batches = any(outline.shape[:1] > (1,) for outline in own.outlines)  # Then a 1 may be there to broadcast.
        self._limits = SizeLimits(operator.fixed_sizes | ({1} if has_batches else set()), 2 if operator.halves else 1)

    def compute(self, first: int, may_resize: bool) -> list[int]:
        """Returns their indices, which start at `first`."""
        indices: list[int] = []
        if not may_resize:
            self.notes.append("the reference crashes at other sizes, so derived cases have only other values")
        nontrivial = [each for each in self._own.outlines if not self._own.records[each.case]["draws"][0]["trivial"]]
        for turn, (outline, has_new_dtype) in enumerate(choose_origins(nontrivial or self._own.outlines)):
            try:
                origin = Origin(self._own, outline)
                accepts = origin.accepts if may_resize else lambda case: False
                sizes = DerivedSizes(origin.case, accepts, self._limits, self._seed + turn)
                for derived in derive(origin, sizes, turn == 0, has_new_dtype):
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
        record.update(draws=[draw], again=self._compute_again(index, draw, derived))
        exchange.save_record(own.expected / f"{index}.json", record)

    def _compute_again(self, index: int, first: dict[str, Any], derived: Derived) -> dict[str, Any]:
        """With nudged inputs: in float64, or else as it is."""
        draw = load_draw(self._own.inputs / f"{index}.0.pt")
        if self._exact:
            with unless_the_reference_fails():
                nudged = map_tensors(draw.arguments, lambda tensor: nudge(tensor, widen(tensor)))
                leaves = self._exact.call(Draw(nudged, draw.blueprint), first)
                dtypes = [getattr(torch, spec["dtype"], torch.float32) for spec in first["outputs"]]
                outputs = [output.to(dtype) for output, dtype in zip(fetch_outputs(leaves), dtypes)]
                return {"outputs": save_outputs(self._own.expected, f"{index}.again", leaves, outputs)}
        is_narrow = any(each.is_floating_point() and each.element_size() < 4 for each in tensors_in(draw.arguments))
        if is_narrow and (derived.is_long or derived.has_other_values):
            raise ArithmeticError("the reference may overflow or round, and nothing would show it")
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

    def accepts(self, case: Case, is_metered: bool = True) -> bool:
        with unless_the_reference_fails():
            self._own.constructors.assign(TRIAL, case.model_arguments)
            with metering_work() if is_metered else contextlib.nullcontext():
                leaves = self._own.call(TRIAL, map_tensors(case.arguments, copy_of))[0]
            for output in tensors_in(leaves) if is_metered else []:  # An expanded view takes no room until now.
                count_or_refuse([output])
            outputs = fetch_outputs(leaves)
            kinds = [kind_of(leaf, output) for leaf, output in zip(leaves, outputs)]
            floats = [output.float() for output in outputs if output.is_floating_point()]
            return kinds == self._kinds and (not self._is_finite or all(each.isfinite().all() for each in floats))
        return False


def derive(origin: Origin, sizes: DerivedSizes, is_first: bool, has_new_dtype: bool) -> Iterator[Derived]:
    def first_accepted(words: str, ways: list[Case], has_own_shape: bool, is_metered: bool = True) -> list[Derived]:
        case = next((way for way in ways if origin.accepts(way, is_metered)), None)
        return [Derived(words, case, has_own_shape, has_other_values=True)] if case else []

    own_bytes = bytes_in(origin.case.arguments)
    is_cheap = own_bytes <= LARGEST_FOR_MANY_VALUES // (1 if is_first else 4) and origin.accepts(origin.case)
    case = origin.case if is_cheap else sizes.compact_case()
    if has_new_dtype and case and bytes_in(case.arguments) <= LARGEST_FOR_MANY_VALUES:
        for words, ways in other_values(case, is_first):
            yield from first_accepted(words, ways, is_cheap)
    if is_first and not is_cheap and own_bytes <= LARGEST_FOR_MIXED_VALUES:
        yield from first_accepted("very small and large values", mixed_values(origin.case), True, is_metered=False)
    for words, resized, is_long in sizes.derive(is_first, has_new_dtype):
        yield Derived(words, resized, is_long=is_long)
    ragged = sizes.ragged_case() if is_first else None
    if ragged:  # Padding with zeros spoils a maximum only then.
        yield from first_accepted("ragged sizes and negative values", negative_values(ragged), False)


def copy_of(tensor: torch.Tensor) -> torch.Tensor:
    """Some references change their inputs."""
    return tensor.detach().clone().requires_grad_(tensor.requires_grad)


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
    return (values.detach() * (1 + NUDGE * scattered(values))).to(values.dtype).requires_grad_(values.requires_grad)


def read_start(path: Path, dtype: str) -> torch.Tensor:
    """The first values of a saved output, if they are floats."""
    with open(path, "rb") as file:
        data = bytearray(file.read(2**18))
    return torch.frombuffer(data, dtype=getattr(torch, dtype)).double() if data and "float" in dtype else torch.empty(0)


def root_mean_square(values: torch.Tensor) -> float:
    finite = values[values.isfinite()]
    return math.sqrt(float(finite.square().mean())) if len(finite) else 0
