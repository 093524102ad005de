"""Shrinks the sizes of an operator with one case, such as KernelBench's, until the emulator can run it.

All sizes are halved together, which keeps their ratios and what divides them. Nothing here goes by the clock or by
chance, so a try and a verdict have the same sizes.
"""

from __future__ import annotations

import dataclasses
import functools
from pathlib import Path
from typing import NamedTuple

from .footprint import Footprint, measure
from .operators import Operator, Recipe
from .size_constants import Constant, SizeConstants, Sizes


class Limits(NamedTuple):
    largest: int
    written: int
    multiply_adds: int


# An operator within the first is left as it is. Any other is brought within the second, as far as its file allows.
TOO_LARGE = Limits(2**22, 2**25, 2**30)
TARGET = Limits(2**18, 2**22, 2**26)
# With fewer elements than this, it is not worth the second that PyTorch takes to load its meta kernels.
LEAST_GIVEN = 2**16


def excess(footprint: Footprint, limits: Limits) -> list[float]:
    return [max(1.0, getattr(footprint, name) / most) for name, most in limits._asdict().items()]


def is_within(footprint: Footprint, limits: Limits) -> bool:
    return max(excess(footprint, limits)) == 1 and not footprint.is_cut_short


def halved(sizes: Sizes, constants: list[Constant]) -> Sizes:
    """An odd size stays odd, since it is there to leave a tail."""
    return {**sizes, **{each: sizes[each] // 2 | sizes[each] % 2 for each in constants}}


class Search:
    def __init__(self, operator: Operator, constants: SizeConstants) -> None:
        self._operator, self._constants = operator, constants
        self.sizes = constants.own_sizes()
        self.footprint = self._measure(self.sizes, LEAST_GIVEN)

    def shrink(self) -> None:
        free = list(self.sizes)
        while not is_within(self.footprint, TARGET):
            free = [each for each in free if self.sizes[each] >= 2 * each.least]
            sizes, before = self.sizes, self.footprint
            free = self._halve_most_of(free)
            gains = [old / new for old, new in zip(excess(before, TARGET), excess(self.footprint, TARGET))]
            if not free or (max(gains) == 1 and not before.is_cut_short):  # What is large is not in these constants.
                self.sizes, self.footprint = sizes, before
                return

    def _halve_most_of(self, constants: list[Constant]) -> list[Constant]:
        """Returns those that it could halve. Some must change together, and some, such as an image's, not at all."""
        if not constants or self._halve(constants):
            return constants
        for kept in constants if len(constants) > 2 else ():
            others = [each for each in constants if each != kept]
            if self._halve(others):
                return others
        return [each for each in constants if self._halve([each])]

    def _halve(self, constants: list[Constant]) -> bool:
        sizes = halved(self.sizes, constants)
        new, old = self._measure(sizes), self.footprint
        fails_anew = new.failure not in (None, old.failure) and not (old.is_cut_short and self._needs_values(new))
        if fails_anew or (None not in (new.ranks, old.ranks) and new.ranks != old.ranks):
            return False
        self.sizes, self.footprint = sizes, new
        return True

    @staticmethod
    def _needs_values(footprint: Footprint) -> bool:
        return footprint.failure is not None and footprint.failure[0] is NotImplementedError

    def _measure(self, sizes: Sizes, least_given: int = 0) -> Footprint:
        generators = functools.partial(self._constants.namespace_with, sizes)
        return measure(self._operator.model_class, generators, least_given)


def shrink(operator: Operator) -> Operator:
    """The operator itself, unless it has one case that is too large."""
    module = operator.module_of_one_case
    if module is None:
        return operator
    constants = SizeConstants(module, Path(str(module.__file__)).read_bytes())
    search = Search(operator, constants)
    if is_within(search.footprint, TOO_LARGE):
        return operator
    search.shrink()
    changes = constants.describe(search.sizes)
    namespace = constants.namespace_with(search.sizes) if changes else vars(module)
    notes = [f"the sizes were shrunk for the emulator: {changes}. A card runs the file's own"] if changes else []
    if not is_within(search.footprint, TOO_LARGE):
        notes.append("the model itself fixes sizes that are large for the emulator, so a kernel may be slow there")
    # With its size known, a case that is still too large is skipped before it is drawn.
    recipe = Recipe(lambda: [list(namespace["get_inputs"]())], "", search.footprint.input_bytes, is_one_case=True)
    # A reference that is rejected has no notes, and other sizes may be the cause.
    recipe.remark = ", shrunk for the emulator" if changes else ""
    return dataclasses.replace(
        operator,
        constructor_arguments=lambda: list(namespace.get("get_init_inputs", list)()),
        recipes=lambda: [recipe],
        notes=tuple(notes),
    )
