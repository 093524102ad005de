"""Builds the reference's or the candidate's model from what the reference's run saved."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from . import exchange


def build_model(model_class: Any, inputs: Path) -> Any:
    # The reference's arguments, never the candidate's own get_init_inputs().
    saved = exchange.load(inputs / "model.pt")
    exchange.seed_everything(saved["seed"])
    model = model_class(*saved["arguments"])
    model.load_state_dict(saved["weights"], strict=False)
    return model.eval()


def saved_cases(inputs: Path) -> list[int]:
    return sorted(int(path.stem) for path in inputs.glob("[0-9]*.pt"))
