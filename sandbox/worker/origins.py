"""Chooses the few of an operator's own cases that others are derived from."""

from __future__ import annotations

from typing import Any, NamedTuple

import torch

from .resizing import Case, leaves_of
from .tensors import bytes_in, tensors_in

MOST_ORIGINS = 4
SIZE_CLASSES = (2**18, 2**20, 2**22)


class Outline(NamedTuple):
    """What sets one of the operator's own cases apart, without its values."""

    case: int
    dtype: torch.dtype  # of its first tensor
    traits: frozenset[Any]
    shape: tuple[int, ...]  # of its first tensor
    input_bytes: int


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
        smallness = sum(outline.input_bytes <= most for most in SIZE_CLASSES)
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
