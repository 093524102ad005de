"""Makes "card 0" mean the leased card. The process sandbox shows every card, and card 0 may be another's lease."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, Callable

import torch
from torch.overrides import TorchFunctionMode

from . import device

NAMES_CARD_ZERO = re.compile(rb"""npu:(0|\{|%)|npu["'],\s*(0|index|\w+\s*\))|\.npu\(\w""")


class ToLeasedCard(TorchFunctionMode):
    def __init__(self, leased: torch.device) -> None:
        super().__init__()
        self._leased = leased

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        def redirect(value: Any) -> Any:
            return self._leased if isinstance(value, (str, torch.device)) and str(value) == "npu:0" else value

        return func(*map(redirect, args), **{name: redirect(value) for name, value in (kwargs or {}).items()})


def always_for(leased: int, call: Callable[[int], Any]) -> Callable[..., Any]:
    return lambda device=None: call(leased)


def redirect_card_zero(tree: Path) -> None:
    """For the candidate in `tree`, before it is loaded."""
    leased = device.npu.current_device()
    if leased == 0:
        return
    for owner in (device.npu, getattr(device.npu, "npu_config", device.npu)):
        for name in vars(owner).keys() & {"set_device", "get_device_limit", "current_stream"}:
            vars(owner)[name] = always_for(leased, vars(owner)[name])
    select = device.npu.device.__init__
    device.npu.device.__init__ = lambda scope, device: select(scope, leased)
    if any(NAMES_CARD_ZERO.search(file.read_bytes()) for file in tree.rglob("*.py")):  # It slows each call of PyTorch.
        ToLeasedCard(torch.device("npu", leased)).__enter__()
