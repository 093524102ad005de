"""For VERL_USE_EXTERNAL_MODULES. Adds `opsmith_grpo`: verl's own GRPO, over the samples whose score is not NaN."""

from __future__ import annotations

from typing import Any

from verl.trainer.ppo import core_algos  # type: ignore[import-not-found]


def advantage_of_the_scored(
    token_level_rewards: Any, response_mask: Any, index: Any, config: Any = None, **others: Any
) -> tuple[Any, Any]:
    is_scored = ~token_level_rewards.sum(dim=-1).isnan()
    groups = [group for group, scored in zip(index, is_scored.tolist()) if scored]
    # verl would measure a sample that is left alone in its group against 0.
    kept = [row for row, group in enumerate(index) if is_scored[row] and groups.count(group) > 1]
    advantages = token_level_rewards.new_zeros(token_level_rewards.shape)
    if kept:
        advantages[kept], _ = core_algos.compute_grpo_outcome_advantage(
            token_level_rewards[kept],
            response_mask[kept],
            index[kept],
            norm_adv_by_std_in_grpo=getattr(config, "norm_adv_by_std_in_grpo", True),
        )
    return advantages, advantages


core_algos.register_adv_est("opsmith_grpo")(advantage_of_the_scored)
