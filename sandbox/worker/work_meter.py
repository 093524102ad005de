"""Stops a reference that a derived case would make slow or large. It counts work, so load changes nothing."""

from __future__ import annotations

import re
from typing import Any

from .dispatch import Mode, is_view
from .tensors import tensors_in

# In elements written and multiply-adds. A call of an operator counts as some of them.
MOST_WORK = 2**25
LARGEST_TENSOR = 2**22
WORK_OF_A_CALL = 4000
MULTIPLIES_MATRICES = re.compile(r"aten::(mm|bmm|addmm|baddbmm|_int_mm)")


class TooMuchWork(BaseException):
    """The reference's own `except` must not hide it."""


class WorkMeter(Mode):
    def __init__(self) -> None:
        super().__init__()
        self._work = 0

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        self._add(WORK_OF_A_CALL + multiply_adds(func._schema.name, args))
        result = func(*args, **(kwargs or {}))
        written = 0 if is_view(func._schema) else sum(tensor.numel() for tensor in tensors_in(result))
        if written > LARGEST_TENSOR:
            raise TooMuchWork
        self._add(written)
        return result

    def _add(self, work: int) -> None:
        self._work += work
        if self._work > MOST_WORK:
            raise TooMuchWork


def multiply_adds(name: str, args: Any) -> int:
    if MULTIPLIES_MATRICES.fullmatch(name):
        return int(args[-2].numel() * args[-1].shape[-1])
    if name == "aten::convolution":
        return int(args[0].numel() // args[0].shape[1] * args[1].numel())
    return int(args[0].numel() * args[1].shape[-2]) if "attention" in name else 0
