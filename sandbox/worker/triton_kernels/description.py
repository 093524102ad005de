"""Turns a kernel, with all that it names, into plain data for the interpreter's process.

A value is a pair of a kind and its content. Nothing here is trusted: kernel_source.py checks what arrives.
"""

from __future__ import annotations

import ast
import functools
import numbers
from pathlib import Path
from types import ModuleType
from typing import Any

import triton
import triton.language as tl

from .exports import exported

ABSENT = object()


@functools.lru_cache(maxsize=None)
def paths_by_identity() -> dict[int, str]:
    return {id(value): path for path, value in reversed(exported().items())}


def dotted_name(node: ast.AST) -> tuple[str, ...]:
    """Empty if the expression is more than names and dots."""
    if isinstance(node, ast.Attribute):
        return (*start, node.attr) if (start := dotted_name(node.value)) else ()
    return (node.id,) if isinstance(node, ast.Name) else ()


def local_names(function: ast.AST) -> set[str]:
    names = {node.arg for node in ast.walk(function) if isinstance(node, ast.arg)}
    return names | {node.id for node in ast.walk(function) if isinstance(node, ast.Name) and is_stored(node)}


def is_stored(node: Any) -> bool:
    return not isinstance(node.ctx, ast.Load)


@functools.lru_cache(maxsize=None)
def outer_names(source: str) -> list[tuple[str, ...]]:
    tree = ast.parse(source)
    own = local_names(tree)
    # A default is looked up outside, even if it has its parameter's name.
    own -= {node.id for each in ast.walk(tree) for node in getattr(each, "defaults", ()) if isinstance(node, ast.Name)}
    return sorted({name for name in map(dotted_name, ast.walk(tree)) if name and name[0] not in own})


class Description:
    def __init__(self, tree: Path) -> None:
        self._tree = tree
        self._numbers: dict[int, int] = {}
        self.functions: list[dict[str, Any]] = []

    def of(self, value: Any) -> list[Any]:
        if value is None or type(value) in (bool, int, float, str):
            return ["plain", value]
        if id(value) in paths_by_identity():
            return ["export", paths_by_identity()[id(value)]]
        if isinstance(value, numbers.Integral):
            return ["plain", int(value)]
        if isinstance(value, numbers.Real):
            return ["plain", float(value)]
        if isinstance(value, tl.constexpr):
            return ["constexpr", self.of(value.value)]
        if isinstance(value, tl.dtype) and (path := self._path_of_dtype(value)):
            return ["export", path]
        if isinstance(value, (tuple, list)):
            return ["tuple", [self.of(item) for item in value]]
        if isinstance(value, triton.JITFunction):
            return ["function", self._number_of(value)]
        return ["foreign", type(value).__name__]

    @staticmethod
    def _path_of_dtype(dtype: Any) -> str | None:
        return next((path for path, each in exported().items() if type(each) is tl.dtype and each == dtype), None)

    def _number_of(self, function: Any) -> int:
        if id(function) not in self._numbers:
            self._numbers[id(function)] = len(self.functions)
            file = Path(function.fn.__code__.co_filename)
            decorator_lines = len(function.raw_src) - len(function.src.splitlines())
            described = {
                "source": function.src,
                "file": str(file.relative_to(self._tree) if self._tree in file.parents else file.name),
                "line": function.starting_line_number + decorator_lines,
            }
            self.functions.append(described)
            described["names"] = self._names_in(function)
        return self._numbers[id(function)]

    def _names_in(self, function: Any) -> dict[str, Any]:
        """A module comes with only those of its members that the function names."""
        scope = function.get_capture_scope()
        names: dict[str, Any] = {}
        for dotted in outer_names(function.src):
            members, into = scope, names
            for name in dotted:
                value = members.get(name, ABSENT)
                if not isinstance(value, ModuleType):
                    if value is not ABSENT:
                        into[name] = self.of(value)
                    break
                members, into = vars(value), into.setdefault(name, ["module", {}])[1]
        # triton-ascend 3.2 still takes an annotation to make a global constant.
        for name, annotation in scope.get("__annotations__", {}).items():
            if "constexpr" in str(annotation) and names.get(name, [""])[0] == "plain":
                names[name] = ["constexpr", names[name]]
        return names
