"""Chooses the cases that `opsmith try` runs, where their sizes are known before they are drawn."""

from __future__ import annotations

from typing import NamedTuple

MIB = 2**20
SMALLEST_TOGETHER = 32 * MIB
LARGEST = 128 * MIB
FEW_CASES = 8
ALWAYS_DRAWN = MIB


class QuickCases(NamedTuple):
    """Of an operator's recipes, by their places in its list."""

    smallest: frozenset[int]  # none of them held out; cases are derived from these
    deferred: frozenset[int]  # left to the verdict


def choose_quick_cases(sizes: list[int], held_out: set[int], most_bytes: int) -> QuickCases:
    """The smallest, up to a total, and a large one. A size of 0 is unknown, and counts as small."""
    visible = [turn for turn, size in enumerate(sizes) if turn not in held_out and size <= most_bytes]
    smallest: list[int] = []
    larger: list[int] = []
    total = 0
    for turn in sorted(visible, key=sizes.__getitem__):
        total += sizes[turn]
        (smallest if total <= SMALLEST_TOGETHER or sizes[turn] <= ALWAYS_DRAWN or not smallest else larger).append(turn)
    largest = [turn for turn in larger if sizes[turn] <= LARGEST][-1:]
    if not largest and len(visible) <= FEW_CASES:  # Then the large case may be the one that the operator is for.
        largest = larger[:1]
    wanted = {*smallest, *largest}
    deferred = (turn for turn, size in enumerate(sizes) if turn not in wanted and ALWAYS_DRAWN < size <= most_bytes)
    return QuickCases(frozenset(smallest), frozenset(deferred))
