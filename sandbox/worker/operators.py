"""What the workers need of an operator, whichever layout it came in."""

from __future__ import annotations

import dataclasses
import sys
from pathlib import Path
from types import ModuleType
from typing import Any, Callable


class BadFile(Exception):
    """One of the operator's files is wrong. The message starts with its name and line."""


class NeedsCard(BaseException):
    """The reference calls an operator that only the vendor's library has. Its own `except` must not hide that."""


@dataclasses.dataclass
class Recipe:
    """Makes the arguments of one case, or of several where the operator cannot be made to build them apart."""

    draw: Callable[[], list[list[Any]]]
    place: str = ""  # "file:line", where a line describes it
    input_bytes: int = 0  # as far as that is known before drawing
    is_one_case: bool = False
    tolerance: dict[str, Any] = dataclasses.field(default_factory=dict)


@dataclasses.dataclass
class Operator:
    model_class: Any
    constructor_arguments: Callable[[], list[Any]]
    recipes: Callable[[], list[Recipe]]
    sorts: bool  # whether its source speaks of sorting


def run_as_module(path: Path) -> ModuleType:
    module = sys.modules[path.stem] = ModuleType(path.stem)
    module.__file__ = str(path)
    exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), vars(module))
    return module


def speaks_of_sorting(source: bytes) -> bool:
    return b"sort" in source or b"topk" in source
