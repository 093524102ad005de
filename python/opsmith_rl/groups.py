"""Stands in for a missing reward where a trainer would read it as 0."""

from __future__ import annotations

from collections import defaultdict
from statistics import fmean
from typing import Hashable, Sequence

from opsmith_rl.client import Judgement
from opsmith_rl.errors import Unscored


def rewards_with_means(
    judgements: Sequence[Judgement], groups: Sequence[Hashable], group_size: int | None
) -> list[float | None]:
    """An unscored candidate gets its group's mean, which neither gains nor loses.

    A group that is unscored as a whole stays None, since equal rewards give no advantage. If the rest of such a group
    may be in another process, and scored there, nothing here is neutral, so it raises Unscored.
    """
    members: dict[Hashable, list[Judgement]] = defaultdict(list)
    for group, judgement in zip(groups, judgements):
        members[group].append(judgement)
    means: dict[Hashable, float | None] = {}
    for group, own in members.items():
        scored = [judgement.reward for judgement in own if judgement.reward is not None]
        is_whole = group_size is not None and len(own) >= group_size
        if not scored and not is_whole and any(judgement.status != "INVALID_REFERENCE" for judgement in own):
            raise Unscored(f"no candidate of a group in this process has a reward: {own[0].feedback}")
        means[group] = fmean(scored) if scored else None
    return [means[group] if each.reward is None else each.reward for group, each in zip(groups, judgements)]
