"""Gives a case other sizes or values, and keeps what its tensors seem to promise: ranges, layouts and valid indices."""

from __future__ import annotations

import math
from typing import Any, Callable, Dict, NamedTuple

import torch

from .forms import CannotResize, restore_form
from .tensors import tensors_in

INDEX_TYPES = (torch.int32, torch.int64)
# An integer up to this is an axis, a mode or a stride, even if some size equals it.
LARGEST_SETTING = 4


class Case(NamedTuple):
    model_arguments: list[Any]
    arguments: list[Any]


class Place(NamedTuple):
    """Where a case states a size."""

    leaf: int  # in the order of `leaves_of`
    axis: int | None  # of a tensor; None for an integer


Lengths = Dict[Place, int]


def map_leaves(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, dict):
        return {key: map_leaves(item, change) for key, item in value.items()}
    if type(value) in (list, tuple, torch.Size):
        return type(value)([map_leaves(item, change) for item in value])
    return change(value)


def leaves_of(case: Case) -> list[Any]:
    leaves: list[Any] = []
    map_leaves([case.arguments, case.model_arguments], leaves.append)
    return leaves


def lengths_of(case: Case) -> Lengths:
    lengths = {}
    for index, leaf in enumerate(leaves_of(case)):
        if isinstance(leaf, torch.Tensor):
            lengths.update({Place(index, axis): length for axis, length in enumerate(leaf.shape)})
        elif type(leaf) is int and leaf > LARGEST_SETTING:
            lengths[Place(index, None)] = leaf
    return lengths


def count_elements(lengths: Lengths) -> list[int]:
    """Of each tensor."""
    elements: dict[int, int] = {}
    for place, length in lengths.items():
        if place.axis is not None:
            elements[place.leaf] = elements.get(place.leaf, 1) * length
    return list(elements.values())


def is_continuous(tensor: torch.Tensor) -> bool:
    """Unlike a mask, a label or a constant, which must keep its exact values."""
    if not tensor.is_floating_point() or tensor.element_size() == 1:
        return False
    sample = tensor.detach().reshape(-1)[:256].float()
    return len(sample.unique()) > min(8, len(sample) // 2) and not torch.equal(sample, sample.round())


def laid_out_as(values: torch.Tensor, original: torch.Tensor) -> torch.Tensor:
    order = sorted(range(original.dim()), key=lambda axis: 0 if original.is_contiguous() else -original.stride()[axis])
    packed = values.detach().to(original.dtype).permute(order).clone(memory_format=torch.contiguous_format)
    restored = packed.permute([order.index(axis) for axis in range(len(order))])
    return restored.detach().requires_grad_(original.requires_grad)


def change_values(case: Case, tensors: list[torch.Tensor], change: Callable[[torch.Tensor], torch.Tensor]) -> Case:
    def copy(leaf: Any) -> Any:
        if not isinstance(leaf, torch.Tensor):
            return leaf
        is_data = any(leaf is each for each in tensors)
        return laid_out_as(restore_form(change(leaf.detach().float()), leaf) if is_data else leaf, leaf)

    return Case(case.model_arguments, map_leaves(case.arguments, copy))


class Indices:
    """A tensor of integers that may point into an axis, or mark out its parts."""

    def __init__(self, tensor: torch.Tensor) -> None:
        self.largest, self.total = int(tensor.max()), int(tensor.sum())
        is_sorted = tensor.dim() == 1 and len(tensor) > 1 and bool((tensor.diff() >= 0).all())
        # As a scatter's must be, or its result would depend on the order of writing.
        distinct = (axis for axis in reversed(range(tensor.dim())) if is_distinct(tensor, axis))
        self.distinct_along = next(distinct, None)
        self.may_grow = self.distinct_along is None and not is_sorted

    def fit(self, values: torch.Tensor, changes: set[tuple[int, int]]) -> torch.Tensor:
        """Brings them within each axis that held them and has shrunk. `changes` has the old and new lengths."""
        bound = min((new for old, new in changes if new <= self.largest < old), default=None)
        if bound is None or int(values.max()) < bound:
            return values
        if self.distinct_along is None:
            return torch.where(values < bound, values, values % bound)
        if values.shape[self.distinct_along] > bound:
            raise CannotResize
        return values.argsort(self.distinct_along).argsort(self.distinct_along)


def is_distinct(tensor: torch.Tensor, axis: int) -> bool:
    return tensor.shape[axis] > 1 and bool((tensor.sort(axis).values.diff(dim=axis) != 0).all())


class Resizer:
    def __init__(self, case: Case, generator: torch.Generator) -> None:
        self._case, self._generator = case, generator
        self._leaves = leaves_of(case)
        self.lengths = lengths_of(case)
        self.first_of_the_model = len(leaves_of(Case([], case.arguments)))
        tensors = tensors_in(case.arguments)
        data = None if any(tensor.is_floating_point() for tensor in tensors) else tensors[0]
        self._indices = {
            index: Indices(leaf)
            for index, leaf in enumerate(self._leaves)
            if isinstance(leaf, torch.Tensor) and leaf.dtype in INDEX_TYPES and leaf.numel() > 0 and leaf is not data
        }

    def resize(self, lengths: Lengths) -> Case:
        """A copy. The model's arguments stay the same list unless one of them changes."""
        changed = {place for place, length in lengths.items() if length != self.lengths[place]}
        changes = {(self.lengths[place], lengths[place]) for place in changed if place.axis is not None}
        for index, indices in self._indices.items():
            # Offsets end at a size, and counts add up to one.
            marks_out = {indices.largest, indices.total} & set(self.lengths.values())
            is_resized = any(place.leaf == index for place in changed)
            if self._leaves[index].dim() <= 1 and marks_out and (is_resized or marks_out & {old for old, _ in changes}):
                raise CannotResize
        positions = iter(range(len(self._leaves)))

        def remake(leaf: Any) -> Any:
            index = next(positions)
            if not isinstance(leaf, torch.Tensor):
                return lengths.get(Place(index, None), leaf)
            values = self._reshape(index, [lengths[Place(index, axis)] for axis in range(leaf.dim())])
            values = values if values.shape == leaf.shape else restore_form(values, leaf)
            return laid_out_as(self._indices[index].fit(values, changes) if index in self._indices else values, leaf)

        arguments = map_leaves(self._case.arguments, remake)
        if all(place.leaf < self.first_of_the_model for place in changed):
            return Case(self._case.model_arguments, arguments)
        return Case(map_leaves(self._case.model_arguments, remake), arguments)

    def _reshape(self, index: int, shape: list[int]) -> torch.Tensor:
        """Crops an axis, or lengthens it with slices drawn from its own, so that what a slice promises still holds."""
        original = self._leaves[index]
        values: torch.Tensor = original.detach()[tuple(slice(length) for length in shape)]
        if values.numel() == math.prod(shape):
            return values
        if index in self._indices and not self._indices[index].may_grow:
            raise CannotResize
        for axis, length in enumerate(shape):
            if length > values.shape[axis]:
                picks = torch.randint(values.shape[axis], (length,), generator=self._generator)
                values = values.index_select(axis, picks)
        if is_continuous(original):  # Or every value would have its equals, and hide a wrong offset.
            values = values * torch.empty(shape).uniform_(0.75, 1, generator=self._generator)
        return values
