"""Builds the reference's or the candidate's model from what the reference's run saved."""

from __future__ import annotations

import random
import sys
from typing import Any

import torch


def seed_everything(seed: int) -> None:
    random.seed(seed)
    torch.default_generator.manual_seed(seed)
    if "numpy" in sys.modules:
        sys.modules["numpy"].random.seed(seed % 2**32)


def build_model(model_class: Any, saved: dict[str, Any]) -> Any:
    # The reference's arguments, never the candidate's own get_init_inputs().
    seed_everything(saved["seed"])
    model = model_class(*saved["arguments"])
    if isinstance(model, torch.nn.Module):
        model.load_state_dict(match_weights(saved["weights"], model.state_dict()), strict=False)
        model.eval()
    return model


def match_weights(theirs: dict[str, Any], ours: dict[str, Any]) -> dict[str, Any]:
    """By name; the rest in order, if they have the same shapes in that order."""
    spare = [weight for name, weight in theirs.items() if name not in ours and isinstance(weight, torch.Tensor)]
    unnamed = [name for name, weight in ours.items() if name not in theirs and isinstance(weight, torch.Tensor)]
    alike = [weight.shape for weight in spare] == [ours[name].shape for name in unnamed]
    return {**theirs, **dict(zip(unnamed, spare))} if alike else theirs
