"""Derives, from an operator's own cases, a few that break what kernels assume about sizes and values.

Nothing here goes by the clock, so a loaded machine derives the same cases.
"""

from __future__ import annotations

import itertools
import math
from typing import Any, Callable, Iterable, Iterator, NamedTuple

import torch

from .free_sizes import FreeSizes, Size, group_places
from .resizing import Case, Lengths, Place, Resizer, change_values, count_elements, is_continuous, leaves_of
from .tensors import bytes_in, tensors_in

MOST_ORIGINS = 4
# Up to this size, a case gets other values at its own shape, which no host may refuse.
LARGEST_FOR_OTHER_VALUES = 4 * 2**20
SMALL_ODD_SIZES = (3, 5, 7, 11, 13)
SHORT_RAGGED_ROW = 19
RAGGED_ROW = 133  # One vector repeat of halves, and a tail that is no whole block.
MANY_ROWS, MANY_ALIGNED_ROWS = 101, 112  # Over twice the 48 cores, with a remainder.
# Each is reached in steps, since a reference's work may grow with its square.
MOST_IN_A_LONG_CASE = 450_000
LONG_ROW = (400, 1600, 6400, 25600, 102400)  # UB holds 98,304 halves.
LONG_RAGGED_ROW = (627, 2503, 10007)
LONG_COLUMN = (257, 1025, 4099)  # A DataCopy takes 4,095 chunks.
# A tensor of up to this many elements gives each core more than one tile. The sizes are tried from the largest down.
MANY_TILES = 750_000
SIZES_FOR_MANY_TILES = (700_001, 5003, 1511, 709, 353, 173, 71, 37, 17)


class Outline(NamedTuple):
    """What sets one of the operator's own cases apart, without its values."""

    case: int
    dtype: torch.dtype  # of its first tensor
    traits: frozenset[Any]
    shape: tuple[int, ...]  # of its first tensor
    input_bytes: int


class Derived(NamedTuple):
    change: str  # in words
    case: Case
    has_own_shape: bool = False
    is_long: bool = False


class SizeLimits(NamedTuple):
    fixed: frozenset[int]  # sizes that may not change
    least_step: int


def outline_of(index: int, arguments: list[Any]) -> Outline | None:
    tensors = tensors_in(arguments)
    if not tensors or tensors[0].numel() == 0:
        return None
    sizes = {length for tensor in tensors for length in tensor.shape if length > 4}
    traits = {
        (position, leaf.dim() if isinstance(leaf, torch.Tensor) else repr(leaf))
        for position, leaf in enumerate(leaves_of(Case([], arguments)))
        if not isinstance(leaf, float) and not (type(leaf) is int and leaf in sizes)
    }
    return Outline(index, tensors[0].dtype, frozenset(traits), tuple(tensors[0].shape), bytes_in(tensors))


def choose_origins(outlines: list[Outline]) -> list[tuple[Outline, bool]]:
    """Cases that differ most in dtype, rank and settings; and for each, whether it brings a new dtype."""
    chosen: list[tuple[Outline, bool]] = []
    dtypes: set[Any] = set()
    traits: set[Any] = set()

    def merit(outline: Outline) -> tuple[Any, ...]:
        # Sizes that are small or equal say little about which belong together.
        sizes = len({length for length in outline.shape if length > 4}) + (1 < sum(outline.shape[:1]) <= 4)
        novelty = min(2, len(outline.traits - traits)) if chosen else 0
        smallness = sum(outline.input_bytes <= LARGEST_FOR_OTHER_VALUES // share for share in (1, 4, 16))
        return outline.dtype not in dtypes, smallness, min(3, sizes), novelty, -outline.input_bytes

    while len(chosen) < MOST_ORIGINS:
        fresh = [outline for outline in outlines if outline.dtype not in dtypes or outline.traits - traits]
        if not fresh:
            break
        best = max(fresh, key=merit)
        chosen.append((best, best.dtype not in dtypes))
        dtypes.add(best.dtype)
        traits |= best.traits
    return chosen


class Derivation:
    """From one case. `accepts` says whether the reference gives a sound result for another, with little work."""

    def __init__(self, case: Case, accepts: Callable[[Case], bool], limits: SizeLimits, seed: int) -> None:
        self._case, self._accepts = case, accepts
        self._generator = torch.Generator().manual_seed(seed)
        self._resizer = Resizer(case, self._generator)
        own = self._resizer.lengths
        axes = [place for place in own if place.axis is not None]
        first = [place for place in axes if place.leaf == axes[0].leaf] if axes else []
        groups = group_places(own, first[0], limits.fixed) if first else []
        settings = {leaf for leaf in leaves_of(case) if type(leaf) is int and 2 < leaf <= 64}
        steps = sorted(step for step in {1, 2, 4, 8, *sorted(settings)[:3]} if step % limits.least_step == 0)
        self._free = FreeSizes(own, groups, steps, self._takes)
        # The first tensor's last axis is a row. The other sizes follow, from the outermost in.
        sizes = sorted(self._free.sizes, key=lambda size: min(size.factors, key=position_of))
        self._row = next((size for size in sizes if first[-1] in size.factors), sizes[-1] if sizes else None)
        self._others = [size for size in sizes if size is not self._row]

    def derive(self, is_first: bool, has_new_dtype: bool) -> Iterator[Derived]:
        """The first origin gets every change, and the rest those that depend most on dtype and settings."""
        if has_new_dtype:
            yield from self._other_values(is_first)
        seen = [self._resizer.lengths, self._free.compact]
        for change, lengths, is_long in self._other_sizes(is_first, has_new_dtype):
            if lengths not in seen:
                seen.append(lengths)
                yield Derived(change, self._resizer.resize(lengths), is_long=is_long)
        if is_first and self._row:
            # Padding with zeros spoils a maximum only then.
            ragged = self._resizer.resize(self._ragged())
            yield from self._changed("ragged sizes and negative values", ragged, negative, False)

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
            yield "ragged sizes and more rows than cores", self._set(others[0], [MANY_ROWS], ragged), False
        if others and is_first:
            aligned = compact
            for size in others[1:]:
                aligned = self._free.first_accepted(size, [min(16, size.value_in(compact))], aligned)
            yield "more rows than cores", self._free.first_accepted(others[0], [MANY_ALIGNED_ROWS], aligned), False

        if is_first:
            yield "more tiles than cores", self._many_tiles(row, ragged), True

        few_rows = self._set(others[0], [2], tiny) if others and max(count_elements(tiny)) == 1 else tiny
        if has_new_dtype:
            yield "long rows", self._grow(row, LONG_ROW, few_rows), True
        yield "long ragged rows", self._grow(row, LONG_RAGGED_ROW, few_rows), True
        narrow = self._free.first_accepted(row, [16], tiny)
        for size in others[1:3] if is_first else others[:1]:
            yield "a long outer axis", self._grow(size, LONG_COLUMN, narrow), True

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

    def _other_values(self, is_first: bool) -> Iterator[Derived]:
        case, most = self._case, LARGEST_FOR_OTHER_VALUES // (1 if is_first else 4)
        has_own_shape = bytes_in(case.arguments) <= most and self._takes(self._resizer.lengths)
        if not has_own_shape:
            case = self._resizer.resize(self._free.compact)
        data = data_in(case)
        if not data or bytes_in(case.arguments) > LARGEST_FOR_OTHER_VALUES:
            return
        least = 2**-11 if data[0].dtype == torch.float16 else 2**-18
        peaks = {"small values": 2**-7, "very small values": least, "large values": 2**8}
        changes = [(words, scaled_to(peak)) for words, peak in peaks.items()]
        if is_first:
            changes.append(("negative values", negative))
        if is_first and not data[0].min() < 0 < data[0].max():
            changes.append(("values of both signs", self._flip_some_signs))
        for words, change in changes:
            yield from self._changed(words, case, change, has_own_shape)

    def _changed(
        self, words: str, case: Case, change: Callable[[torch.Tensor], torch.Tensor], has_own_shape: bool
    ) -> Iterator[Derived]:
        """All the data, or else its first tensor: another may have to stay positive."""
        data = data_in(case)
        for count in sorted({len(data), 1} if data else (), reverse=True):
            if self._accepts(change_values(case, data[:count], change)):
                yield Derived(words, change_values(case, data[:count], change), has_own_shape)
                return

    def _flip_some_signs(self, values: torch.Tensor) -> torch.Tensor:
        return values * (torch.randint(2, values.shape, generator=self._generator) * 2 - 1)


def position_of(place: Place) -> tuple[int, int]:
    return place.leaf, place.axis or 0


def data_in(case: Case) -> list[torch.Tensor]:
    """The first tensor of continuous values, and those like it. Weights, scales and masks are not."""
    floats = [tensor for tensor in tensors_in(case.arguments) if is_continuous(tensor) and tensor.isfinite().all()]
    return [each for each in floats if each.dim() == floats[0].dim() and 2 * each.numel() >= floats[0].numel()]


def negative(values: torch.Tensor) -> torch.Tensor:
    return -values.abs()


def scaled_to(peak: float) -> Callable[[torch.Tensor], torch.Tensor]:
    """By a power of two, which rounds nothing."""
    return lambda values: values * 2.0 ** math.floor(math.log2(peak / float(values.abs().max())))
