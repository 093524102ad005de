"""Finds which sizes of a case may change, and which must change together, by asking the reference."""

from __future__ import annotations

import itertools
from typing import Callable, Iterable, Iterator, NamedTuple, TypeVar

from .resizing import LARGEST_SETTING, Lengths, Place, count_elements

# Questions are put with a case of about this many elements, and never with more than the second figure.
COMPACT_ELEMENTS = 2**17
MOST_ELEMENTS = 2**22
MOST_ELEMENTS_IN_ALL = 2**25
MOST_SPLITS_TRIED = 16

T = TypeVar("T")


class Size(NamedTuple):
    factors: dict[Place, int]  # each place holds the size times its factor
    step: int = 1  # the reference takes multiples of this

    def value_in(self, lengths: Lengths) -> int:
        place, factor = next(iter(self.factors.items()))
        return lengths[place] // factor

    def set_to(self, value: int, lengths: Lengths) -> Lengths:
        return {**lengths, **{place: value * factor for place, factor in self.factors.items()}}


class FreeSizes:
    """`compact` is a small case that the reference takes, and `sizes` are what may change in it."""

    def __init__(
        self, own: Lengths, groups: list[list[Place]], steps: list[int], accepts: Callable[[Lengths], bool]
    ) -> None:
        """`groups` are places that hold one value. A size is tried with each of `steps` in turn."""
        self._own, self._groups, self._steps, self._accepts = own, groups, steps, accepts
        self._spent = 0
        self.compact = self._shrink()
        self.sizes = self._find_sizes()

    def accepts(self, lengths: Lengths) -> bool:
        elements = sum(count_elements(lengths))
        if elements > min(MOST_ELEMENTS, MOST_ELEMENTS_IN_ALL - self._spent):
            return False
        self._spent += elements
        return all(length > 0 or length == self._own[place] for place, length in lengths.items()) and self._accepts(
            lengths
        )

    def first_accepted(self, size: Size, values: Iterable[int], lengths: Lengths) -> Lengths:
        """The lengths with the first of those values that the reference takes; or else as they were."""
        options = (size.set_to(value, lengths) for value in values)
        return next((option for option in options if option == lengths or self.accepts(option)), lengths)

    def _shrink(self) -> Lengths:
        if sum(count_elements(self._own)) <= COMPACT_ELEMENTS and self.accepts(self._own):
            return self._own

        def capped(cap: int, places: Iterable[Place]) -> Lengths:
            return {**self._own, **{place: min(cap, self._own[place]) for place in places}}

        places = [place for group in self._groups for place in group]
        fitting = next(
            (cap for cap in (128, 32, 16) if sum(count_elements(capped(cap, places))) <= COMPACT_ELEMENTS), 8
        )
        for count, cap in itertools.product(range(3), unique([fitting, 8])):
            large = [group for group in self._groups if self._own[group[0]] > cap]
            for kept in itertools.combinations(large, count):
                shrunk = [place for group in large if group not in kept for place in group]
                for option in unique([capped(cap, shrunk), capped(cap, axes_in(shrunk))]):
                    if option != self._own and self.accepts(option):
                        self._groups = [[at for at in each if option[at] == option[each[0]]] for each in self._groups]
                        return option
        return self._own

    def _find_sizes(self) -> list[Size]:
        sizes, bound = [], []
        for group in self._groups:
            # An integer may equal a size by chance.
            size = next(
                filter(None, map(self._with_step, unique([alike(group), alike(axes_in(group) or group)]))), None
            )
            if size:
                sizes += self._split(size)
            else:
                bound.append(group)
        # A gate is twice as wide as its weight, and neither may change alone.
        for lesser, greater in itertools.permutations(bound, 2):
            factor, rest = divmod(self.compact[greater[0]], self.compact[lesser[0]])
            is_taken = any(lesser[0] in size.factors or greater[0] in size.factors for size in sizes)
            if factor > 1 and not rest and not is_taken:
                sizes += filter(
                    None, [self._with_step(Size({**alike(lesser).factors, **dict.fromkeys(greater, factor)}))]
                )
        return sizes

    def _with_step(self, size: Size) -> Size | None:
        value = size.value_in(self.compact)
        for step in self._steps:
            if self.first_accepted(size, [value + step, value - step], self.compact) != self.compact:
                return size._replace(step=step)
        return None

    def _split(self, size: Size) -> list[Size]:
        """The two sides of a square are mostly two sizes. The later side keeps the axes that line up with it, if
        that will do, or else as many places as it can."""
        places = list(size.factors)
        square = next(((a, b) for a, b in itertools.combinations(axes_in(places), 2) if a.leaf == b.leaf), None)
        if square is None:
            return [size]
        others = [place for place in places if place not in square]
        in_line = [place for place in others if place.axis is None or self.depth(place) == self.depth(square[1])]
        for companions in [
            in_line,
            axes_in(in_line),
            *itertools.islice(largest_subsets_first(others), MOST_SPLITS_TRIED),
        ]:
            later = alike([square[1], *companions])._replace(step=size.step)
            if self.accepts(later.set_to(later.value_in(self.compact) + size.step, self.compact)):
                earlier = alike([place for place in places if place not in later.factors])._replace(step=size.step)
                return self._split(earlier) + self._split(later)
        return [size]

    def depth(self, place: Place) -> int:
        """How many axes of its tensor follow it."""
        return sum(other.leaf == place.leaf and other > place for other in self._own)


def group_places(lengths: Lengths, rows: Place, fixed: frozenset[int], first_of_the_model: int) -> list[list[Place]]:
    """Places of one value. Small ones, such as the four corners of a box, are left out unless they are `rows`."""
    groups: dict[int, list[Place]] = {}
    for place, length in lengths.items():
        groups.setdefault(length, []).append(place)
    kept = [group for length, group in groups.items() if length > LARGEST_SETTING and length not in fixed]
    if lengths[rows] <= LARGEST_SETTING and lengths[rows] not in fixed:
        rank = sum(place.leaf == rows.leaf for place in lengths)
        # A tensor of lower rank that has this length may be a scalar, or lie along another axis.
        starts = [place for place in groups[lengths[rows]] if place.axis == 0]
        kept.append([place for place in starts if lengths[rows] > 1 or Place(place.leaf, rank - 1) in lengths])
    # A large integer of the constructor's is a size even if no input has it, as the number of features to put out is.
    kept = [
        group for group in kept if axes_in(group) or (group[0].leaf >= first_of_the_model and lengths[group[0]] > 16)
    ]
    return [sorted(group, key=lambda place: place.axis is None) for group in kept]


def alike(places: list[Place]) -> Size:
    return Size(dict.fromkeys(places, 1))


def axes_in(places: Iterable[Place]) -> list[Place]:
    return [place for place in places if place.axis is not None]


def unique(options: list[T]) -> list[T]:
    return [option for index, option in enumerate(options) if option not in options[:index]]


def largest_subsets_first(places: list[Place]) -> Iterator[tuple[Place, ...]]:
    for count in reversed(range(len(places) + 1)):
        yield from itertools.combinations(places, count)
