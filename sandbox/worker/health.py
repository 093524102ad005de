"""Runs a known-good kernel on a card: the vendor's own Add, so that a failure cannot be ours."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

import torch

from . import device, exchange


def examine() -> dict[str, Any]:
    limited = device.open_device()
    values = torch.arange(2**20, dtype=torch.float32)  # Enough to reach every core.
    on_card = values.to("npu")
    if not torch.equal((on_card + on_card).cpu(), 2 * values):
        return {"error": "Add gave wrong values"}
    return {
        "soc": device.runtime_text("aclrtGetSocName"),
        "has_kernel_time_limit": limited,
        "names_its_card": device.physical_id() is not None,
    }


def main() -> None:
    folder = Path(sys.argv[1])
    try:
        summary = examine()
    except Exception as error:
        summary = {"error": device.explain(error, folder)}
    exchange.finish(folder, summary)


if __name__ == "__main__":
    main()
