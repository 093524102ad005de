"""A reward function and a multi-turn environment for TRL's GRPOTrainer."""

from __future__ import annotations

from typing import Any, Callable, Sequence

from opsmith_rl.client import Candidate, Client, Judgement, Prompt
from opsmith_rl.connection import Json
from opsmith_rl.errors import OpsmithError, Refused
from opsmith_rl.groups import rewards_with_means


def row_of(prompt: Prompt) -> Json:
    return {"prompt": prompt.messages, "operator": prompt.operator, "language": prompt.language}


def answer_in(completion: str | Sequence[Json]) -> str:
    if isinstance(completion, str):
        return completion
    replies = [message.get("content") or "" for message in completion if message["role"] == "assistant"]
    last = replies[-1] if replies else ""
    return last if isinstance(last, str) else "".join(part.get("text", "") for part in last)


class Reward:
    """For `reward_funcs`. An unscored completion gets None, which TRL leaves out of its group.

    TRL reads None as 0 if another reward function gives a number. In that case, give `fill_groups_of` the trainer's
    `num_generations`, and such a completion gets its group's mean.
    """

    def __init__(self, client: Client | None = None, *, fill_groups_of: int | None = None) -> None:
        self.__name__ = "opsmith"  # In TRL's logs.
        self._client = client or Client()
        self._group_size = fill_groups_of

    def __call__(
        self,
        completions: Sequence[str | Sequence[Json]],
        operator: Sequence[str],
        language: Sequence[str] | None = None,
        trainer_state: Any = None,
        log_metric: Callable[[str, float], None] | None = None,
        **columns: Any,
    ) -> list[float | None]:
        # Every process that holds a part of the group must arrive at the same name.
        group = f"step {getattr(trainer_state, 'global_step', 0)}"
        judgements = self._client.judge_all(
            Candidate(operator[index], answer_in(each), language=language[index] if language else None, group=group)
            for index, each in enumerate(completions)
        )
        if log_metric and judgements:
            log_metric("opsmith/passed", sum(each.status == "PASSED" for each in judgements) / len(judgements))
            log_metric("opsmith/unscored", sum(each.reward is None for each in judgements) / len(judgements))
        if self._group_size is None:
            return [judgement.reward for judgement in judgements]
        return rewards_with_means(judgements, operator, self._group_size)


class Environment:
    """For `environment_factory`. The model submits files and reads the judge's feedback, and earns its best reward.

    TRL offers each public method but `reset` and `get_reward` to the model, with its docstring.
    """

    def __init__(self, client: Client | None = None, *, submissions: int = 3) -> None:
        self._client = client or Client()
        self._most_submissions = submissions
        self._episode = 0
        self.reset(operator="")

    def reset(self, operator: str, language: str | None = None, **columns: Any) -> str:
        self._operator, self._language = operator, language
        self._episode += 1
        self._submissions = 0
        self._files: dict[str, str] = {}
        self._judgements: list[Judgement] = []
        self._failure: OpsmithError | None = None
        return (
            "\n\nDo not answer in code blocks. Give the files to the tool `submit`, which returns the judge's verdict. "
            f"You may call it up to {self._most_submissions} times, and your best submission counts."
        )

    async def submit(self, files: dict[str, str]) -> str:
        """Builds the files, runs them against the reference, and returns the verdict.

        Args:
            files: The whole text of each file, by its path. A file that you leave out stays as it was.
        """
        if self._submissions >= self._most_submissions:
            return "You have no submission left."
        self._submissions += 1
        if not isinstance(files, dict) or not all(isinstance(text, str) for text in files.values()):
            return "`files` must map each path to the file's text."
        merged = {**self._files, **files}
        try:
            judgement = await self._client.judge_async(self._candidate(files=merged))
        except OpsmithError as error:
            if isinstance(error, Refused) and error.status == 400:
                return error.message
            self._failure = error  # TRL shows a tool's error to the model, and goes on.
            raise
        if not judgement.was_too_large:  # Or each later submission would be too.
            self._files = merged
        self._judgements.append(judgement)
        return judgement.feedback

    async def get_reward(self) -> float | None:
        """None if a submission is unscored, because that may have been the best."""
        if self._failure:
            raise self._failure
        judgements = self._judgements or [await self._client.judge_async(self._candidate(completion=""))]
        rewards = [judgement.reward for judgement in judgements if judgement.reward is not None]
        return max(rewards) if len(rewards) == len(judgements) else None

    def _candidate(self, completion: str | None = None, files: dict[str, str] | None = None) -> Candidate:
        # Feedback quotes hidden inputs, so each submission gets new ones.
        group = f"episode {self._episode} submission {self._submissions}"
        return Candidate(self._operator, completion, files, self._language, group)
