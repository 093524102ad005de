"""What the workers need of an operator, whichever layout it came in."""

from __future__ import annotations

import dataclasses
import re
import sys
from pathlib import Path
from types import ModuleType
from typing import Any, Callable


class BadFile(Exception):
    """One of the operator's files is wrong. The message starts with its name and line."""


class Unsupported(BaseException):
    """The reference needs what is not here. Its own `except` must not hide that."""


class NeedsCard(Unsupported):
    def __init__(self, reason: str) -> None:
        super().__init__(f"needs a card: {reason}")


class IndexBeyondAxis(IndexError):
    """The vendor's operator leaves the result undefined, where one of PyTorch's would refuse."""

    def __init__(self, operator: str, indices: Any, length: int) -> None:
        super().__init__(f"torch_npu.{operator}: an index is not from 0 to {length - 1}")
        self._operator, self._indices, self._length = operator, indices, length

    def wrap_around(self, inputs: list[Any]) -> str:
        """Brings the indices within the axis, if they are one of a case's `inputs`, and returns a note of it."""
        if not any(self._indices is tensor for tensor in inputs):
            raise self
        self._indices.remainder_(self._length)
        return f"{self._operator} forbids indices beyond its axis, so those of some cases were wrapped around"


@dataclasses.dataclass
class Recipe:
    """Makes the arguments of one case, or of several where the operator cannot be made to build them apart."""

    draw: Callable[[], list[list[Any]]]
    place: str = ""  # "file:line", where a line describes it
    input_bytes: int = 0  # as far as that is known before drawing
    is_one_case: bool = False
    tolerance: dict[str, Any] = dataclasses.field(default_factory=dict)
    remark: str = ""  # follows the description of its inputs


@dataclasses.dataclass
class Operator:
    model_class: Any
    constructor_arguments: Callable[[], list[Any]]
    recipes: Callable[[], list[Recipe]]
    sorts: bool  # whether its source speaks of sorting
    halves: bool  # or of halves and pairs, so that an odd size may mean nothing
    fixed_sizes: frozenset[int] = frozenset()  # the axes that it declares to be constants
    module_of_one_case: ModuleType | None = None  # if its get_inputs() gives the only case
    notes: tuple[str, ...] = ()  # for the verdict


def run_as_module(path: Path) -> ModuleType:
    module = ModuleType(path.stem)
    module.__file__ = str(path)
    # A file such as operator.py must not take the place of Python's own module.
    if getattr(sys.modules.get(path.stem), "__spec__", None) is None:
        sys.modules[path.stem] = module
    exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), vars(module))
    return module


def speaks_of_sorting(source: bytes) -> bool:
    return b"sort" in source or b"topk" in source


def speaks_of_halves(source: bytes) -> bool:
    return re.search(rb"// ?2\b|:: ?2\b|chunk\(|rotary|rope", source) is not None
