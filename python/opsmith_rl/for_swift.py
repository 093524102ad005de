"""A reward function for ms-swift, which `PLUGIN` registers as `opsmith`."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Sequence

from opsmith_rl.client import Candidate, Client, Prompt
from opsmith_rl.connection import Json
from opsmith_rl.groups import rewards_with_means

PLUGIN = Path(__file__).with_name("plugins") / "swift_reward.py"


def row_of(prompt: Prompt) -> Json:
    return {"messages": prompt.messages, "operator": prompt.operator, "language": prompt.language}


class OpsmithReward:
    """ms-swift reads None as 0, so an unscored completion gets its group's mean."""

    def __init__(self, args: Any = None, client: Client | None = None) -> None:
        self._client = client or Client()
        self._group_size: int | None = getattr(args, "num_generations", None)

    def __call__(
        self,
        completions: Sequence[str],
        operator: Sequence[str],
        language: Sequence[str] | None = None,
        trainer_state: Any = None,
        **columns: Any,
    ) -> list[float | None]:
        group = f"step {getattr(trainer_state, 'global_step', 0)}"
        judgements = self._client.judge_all(
            Candidate(operator[index], each or "", language=language[index] if language else None, group=group)
            for index, each in enumerate(completions)
        )
        groups = [own or name for own, name in zip(columns.get("prompt_id") or operator, operator)]
        return rewards_with_means(judgements, groups, self._group_size)
