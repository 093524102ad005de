"""A reward function for verl, which loads it from `pkg://opsmith_rl.for_verl`."""

from __future__ import annotations

import math
from typing import Any, Mapping

from opsmith_rl.client import Candidate, Client, Prompt
from opsmith_rl.connection import Json
from opsmith_rl.errors import Unscored


def row_of(prompt: Prompt) -> Json:
    return {
        "data_source": "opsmith",
        "prompt": prompt.messages,
        "reward_model": {"style": "rule", "ground_truth": prompt.operator},
        "extra_info": {"language": prompt.language},
    }


async def compute_score(
    solution_str: str,
    ground_truth: str,
    extra_info: Mapping[str, Any] | None = None,
    *,
    url: str | None = None,
    unscored: str = "raise",
    **others: Any,
) -> dict[str, float]:
    """verl scores each sample alone, and has no value for "unscored", so by default that raises.

    With `unscored="skip"` the score is NaN, which only the advantage estimator `opsmith_grpo` may be given.
    """
    if unscored not in ("raise", "skip"):
        raise ValueError(f"unscored must be 'raise' or 'skip', and is {unscored!r}")
    language = (extra_info or {}).get("language")
    # verl names neither the step nor the group. Requests without one share their hidden inputs for some minutes.
    judgement = await Client(url).judge_async(Candidate(ground_truth, solution_str, language=language))
    if judgement.reward is None and unscored == "raise":
        raise Unscored(f"{ground_truth} gives no reward: {judgement.feedback}")
    # verl looks up the first sample's keys in all.
    return {
        "score": math.nan if judgement.reward is None else judgement.reward,
        "acc": float(judgement.status == "PASSED"),
        "unscored": float(judgement.reward is None),
    }
