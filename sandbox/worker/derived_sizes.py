"""Gives a case sizes that break what kernels assume: tiny, ragged, long, or with more rows than there are cores.

Nothing here goes by the clock, so a loaded machine derives the same cases.
"""

from __future__ import annotations

import itertools
from typing import Callable, Iterable, Iterator, NamedTuple

import torch

from .free_sizes import FreeSizes, Size, group_places
from .resizing import Case, Lengths, Resizer, count_elements, leaves_of

SMALL_ODD_SIZES = (3, 5, 7, 11, 13)
SHORT_RAGGED_ROW = 19
RAGGED_ROW = 133  # One vector repeat of halves, and a tail that is no whole block.
JUST_MORE_ROWS_THAN_CORES = 53
MANY_ROWS, MANY_ALIGNED_ROWS = 101, 112  # Over twice the 48 cores, with a remainder.
# Each is reached in steps, since a reference's work may grow with its square.
MOST_IN_A_LONG_CASE = 450_000
LONG_ROW = (400, 1600, 6400, 25600, 102400)  # UB holds 98,304 halves.
LONG_RAGGED_ROW = (1023, 4095, 16383)  # One short of any tile's multiple; and the others are just over one.
LONG_SECOND_ROW = (*LONG_ROW, 409_600)  # Over 8,192 for each core, should they share it.
LONG_ROW_AMONG_MANY = (515, 2053, 8209)
LONG_COLUMN = (257, 1025, 4099)  # A DataCopy takes 4,095 chunks.
# A tensor of up to this many elements gives each core more than one tile. The sizes are tried from the largest down.
MANY_TILES = 750_000
SIZES_FOR_MANY_TILES = (700_001, 5003, 1511, 709, 353, 173, 71, 37, 17)


class SizeLimits(NamedTuple):
    fixed: frozenset[int]  # sizes that may not change
    least_step: int


class DerivedSizes:
    """From one case. `accepts` says whether the reference gives a sound result for another, with little work."""

    def __init__(self, case: Case, accepts: Callable[[Case], bool], limits: SizeLimits, seed: int) -> None:
        self._accepts = accepts
        self._resizer = Resizer(case, torch.Generator().manual_seed(seed))
        own = self._resizer.lengths
        axes = [place for place in own if place.axis is not None]
        tensors = [list(places) for _, places in itertools.groupby(axes, key=lambda place: place.leaf)]
        first = max(tensors, key=len, default=[])
        groups = group_places(own, first[0], limits.fixed, self._resizer.first_of_the_model) if first else []
        settings = {leaf for leaf in leaves_of(case) if type(leaf) is int and 2 < leaf <= 64}
        steps = sorted(step for step in {1, 2, 4, 8, *sorted(settings)[:3]} if step % limits.least_step == 0)
        self._free = FreeSizes(own, groups, steps, self._takes)
        # A row is the last axis of the first tensor of the highest rank. The other sizes follow, from the outermost in.
        sizes = sorted(
            self._free.sizes, key=lambda size: min((at not in first, at.leaf, at.axis or 0) for at in size.factors)
        )
        self._row = next((size for size in sizes if first[-1] in size.factors), sizes[-1] if sizes else None)
        self._others = [size for size in sizes if size is not self._row]

    def derive(self, is_first: bool, has_new_dtype: bool) -> Iterator[tuple[str, Case, bool]]:
        """The change in words, the case, and whether it is long. The first origin gets every change, and the rest
        those that depend most on dtype and settings."""
        seen = [self._resizer.lengths, self._free.compact]
        for change, lengths, is_long in self._other_sizes(is_first, has_new_dtype):
            if lengths not in seen:
                seen.append(lengths)
                yield change, self._resizer.resize(lengths), is_long

    def compact_case(self) -> Case | None:
        return self._resizer.resize(self._free.compact) if self._free.compact != self._resizer.lengths else None

    def ragged_case(self) -> Case | None:
        return self._resizer.resize(self._ragged()) if self._row else None

    def _takes(self, lengths: Lengths) -> bool:
        try:
            return self._accepts(self._resizer.resize(lengths))
        except Exception:
            return False

    def _other_sizes(self, is_first: bool, has_new_dtype: bool) -> Iterator[tuple[str, Lengths, bool]]:
        if self._row is None:
            return
        row, others, compact = self._row, self._others, self._free.compact
        ragged = self._ragged()
        tiny = ragged
        for size in self._smallest_first():
            tiny = self._set(size, (1, 2, 3), tiny)
        if is_first:
            yield "tiny sizes", tiny, False
        if is_first or not others:
            yield "ragged sizes", ragged, False
        if others:
            taller = self._set(others[0], [MANY_ROWS], ragged)
            yield "ragged sizes" + (" and more rows than cores" if taller != ragged else ""), taller, False
        if others and is_first:
            aligned = compact
            for size in others[1:]:
                aligned = self._free.first_accepted(size, [min(16, size.value_in(compact))], aligned)
            taller = self._free.first_accepted(others[0], [MANY_ALIGNED_ROWS], aligned)
            yield "more rows than cores", taller if taller != aligned else compact, False
        if is_first:
            yield "more tiles than cores", self._many_tiles(row, ragged), True

        few_rows = self._set(others[0], [2], tiny) if others and max(count_elements(tiny)) == 1 else tiny
        if has_new_dtype:
            yield "long rows", self._grow(row, LONG_ROW, few_rows), True
        yield "long ragged rows", self._grow(row, LONG_RAGGED_ROW, few_rows), True
        if others and is_first:
            many = self._set(others[0], [JUST_MORE_ROWS_THAN_CORES], tiny)
            yield "long rows, and more of them than cores", self._grow(row, LONG_ROW_AMONG_MANY, many), True
        narrow = self._free.first_accepted(row, [16], tiny)
        for size in others[1:3] if is_first else others[:1]:
            yield "a long outer axis", self._grow(size, LONG_COLUMN, narrow), True
        # Such as the columns of a product, which are the length of its bias.
        ends_a_tensor = (size for size in others[1:] if any(self._free.depth(at) == 0 for at in size.factors))
        for size in itertools.islice(ends_a_tensor, is_first):
            yield "long rows in another tensor", self._grow(size, LONG_SECOND_ROW, tiny), True

    def _many_tiles(self, row: Size, ragged: Lengths) -> Lengths:
        """With shorter rows, if a product of matrices would be too much work."""
        starts = [ragged, self._set(row, [SHORT_RAGGED_ROW], ragged)]
        for value, lengths in itertools.product(SIZES_FOR_MANY_TILES, starts):
            for size in self._others or [row]:
                lengths = size.set_to(value - value % size.step, lengths)
            if max(count_elements(lengths)) <= MANY_TILES and self._free.accepts(lengths):
                return lengths
        return ragged

    def _smallest_first(self) -> list[Size]:
        """So that a list of indices shrinks before the axis that it points into."""
        return sorted(self._free.sizes, key=lambda size: size.value_in(self._resizer.lengths))

    def _ragged(self) -> Lengths:
        lengths, odd = self._free.compact, iter(SMALL_ODD_SIZES)
        for size in self._smallest_first():
            target = RAGGED_ROW if size is self._row else next(odd, 3)
            near = size.value_in(lengths) // size.step
            lengths = self._set(size, (target, near + 1, near - 1), lengths)
        return lengths

    def _set(self, size: Size, steps: Iterable[int], lengths: Lengths) -> Lengths:
        return self._free.first_accepted(size, [count * size.step for count in steps], lengths)

    def _grow(self, size: Size, values: Iterable[int], lengths: Lengths) -> Lengths:
        grown = self._free.compact
        for value in values:
            longer = size.set_to(value - value % size.step, lengths)
            if max(count_elements(longer)) > MOST_IN_A_LONG_CASE or not self._free.accepts(longer):
                break
            grown = longer
        return grown
