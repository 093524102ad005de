"""Stops a reference that a derived case would make slow, large or unsafe. It counts work, not time."""

from __future__ import annotations

import contextlib
import re
import resource
from pathlib import Path
from typing import Any, Iterator

from .dispatch import Mode, is_view
from .exchange import is_the_machines_fault
from .tensors import tensors_in
from .unchecked_arguments import stays_in_bounds

# In elements written and multiply-adds. A call of an operator counts as some of them.
MOST_WORK = 2**25
LARGEST_TENSOR = 2**22
WORK_OF_A_CALL = 4000
MOST_NEW_BYTES = 2**30
MULTIPLIES_MATRICES = re.compile(r"aten::(mm|bmm|addmm|baddbmm|_int_mm)")


class TooMuchWork(BaseException):
    """The reference's own `except` must not hide it."""


class WorkMeter(Mode):
    def __init__(self) -> None:
        super().__init__()
        self._work = 0

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        self._add(WORK_OF_A_CALL + multiply_adds(func._schema.name, args))
        if not stays_in_bounds(func._schema.name, args):
            raise IndexError(f"{func._schema.name} would leave its tensors")
        result = func(*args, **(kwargs or {}))
        self._add(0 if is_view(func._schema) else count_or_refuse(tensors_in(result)))
        return result

    def _add(self, work: int) -> None:
        self._work += work
        if self._work > MOST_WORK:
            raise TooMuchWork


def count_or_refuse(tensors: list[Any]) -> int:
    elements = sum(int(tensor.numel()) for tensor in tensors)
    if elements > LARGEST_TENSOR:
        raise TooMuchWork
    return elements


@contextlib.contextmanager
def metering_work() -> Iterator[None]:
    """The meter sees a tensor only once it is made. So a huge one must fail to be, before the jail is killed for it."""
    limits = resource.getrlimit(resource.RLIMIT_DATA)
    most = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize() + MOST_NEW_BYTES
    resource.setrlimit(resource.RLIMIT_DATA, (min(limits[0], most) if limits[0] >= 0 else most, limits[1]))
    try:
        with WorkMeter():
            yield
    except Exception as error:
        if is_the_machines_fault(error):
            raise TooMuchWork from None
        raise
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, limits)


def multiply_adds(name: str, args: Any) -> int:
    if MULTIPLIES_MATRICES.fullmatch(name):
        return int(args[-2].numel() * args[-1].shape[-1])
    if name == "aten::convolution":
        return int(args[0].numel() // args[0].shape[1] * args[1].numel())
    return int(args[0].numel() * args[1].shape[-2]) if "attention" in name else 0
