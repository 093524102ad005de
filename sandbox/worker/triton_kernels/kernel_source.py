"""Rebuilds described kernels so that they can reach nothing but Triton's language.

A kernel gets no built-in that leads anywhere, no module but a copy that holds exports, and no attribute that leads to
the arrays behind a block. So whatever it computes, it computes by Triton's operations.
"""

from __future__ import annotations

import ast
import linecache
from types import ModuleType
from typing import Any, Callable, Iterator, NamedTuple

import triton.language as tl

from .description import dotted_name, is_stored, local_names
from .errors import Lacking, Refused
from .exports import look_up

SYNTAX = (
    *(ast.arguments, ast.arg, ast.keyword, ast.Return, ast.Assign, ast.AugAssign, ast.AnnAssign, ast.For, ast.While),
    *(ast.If, ast.Assert, ast.Expr, ast.Pass, ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.IfExp, ast.Compare, ast.Call),
    *(ast.Constant, ast.Attribute, ast.Subscript, ast.Starred, ast.Name, ast.List, ast.Tuple, ast.Slice, ast.ListComp),
    *(ast.comprehension, ast.JoinedStr, ast.FormattedValue),
    *(ast.expr_context, ast.operator, ast.boolop, ast.unaryop, ast.cmpop),
)
BUILT_INS = {each.__name__: each for each in (len, list, range, float, int, isinstance, print, min, max)}
FIELDS = (
    "dtype shape type numel element_ty scalar value name primitive_bitwidth int_bitwidth itemsize fp_mantissa_width "
    "exponent_bias get_int_max_value get_int_min_value block_shape strides load store ALL NONE"
)
ATTRIBUTES = {
    *FIELDS.split(),
    *(name for name in dir(tl.tensor) if not name.startswith("_")),
    *(name for name in dir(tl.dtype) if name.startswith("is_")),
}
ONLY_TRITON = "a kernel may use only triton.language, constants and other @triton.jit functions"


class Source(NamedTuple):
    text: str
    file: str
    line: int
    names: dict[str, Any]

    def place(self, line: int) -> str:
        return f"{self.file}:{self.line + line - 1}"


def foreign_names(names: dict[str, Any], start: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    for name, (kind, content) in names.items():
        if kind == "module":
            yield from foreign_names(content, (*start, name))
        elif is_foreign([kind, content]):
            yield (*start, name)


def is_foreign(value: list[Any]) -> bool:
    kind, content = value
    return any(map(is_foreign, content if kind == "tuple" else [content] if kind == "constexpr" else [])) or (
        kind == "foreign"
    )


def is_module(dotted: tuple[str, ...], names: dict[str, Any]) -> bool:
    for name in dotted:
        kind, names = names.get(name, ("", {}))
        if kind != "module":
            return False
    return bool(dotted)


def check(source: Source) -> None:
    (function,) = ast.parse(source.text).body
    if not isinstance(function, ast.FunctionDef) or function.decorator_list:
        raise Refused(f"{source.place(1)}: error: a kernel must be one plain function")
    own, foreign = local_names(function), set(foreign_names(source.names))
    # The compiler ignores an annotation such as torch.Tensor. Here its value is None.
    annotations = {node for each in function.args.args if each.annotation for node in ast.walk(each.annotation)}
    for node in (node for child in ast.iter_child_nodes(function) for node in ast.walk(child)):
        place, dotted = source.place(getattr(node, "lineno", 1)), dotted_name(node)
        if isinstance(node, ast.With):
            raise Lacking(f"{place}: a `with` block")
        if not isinstance(node, SYNTAX):
            raise Refused(f"{place}: error: unsupported AST node type: {type(node).__name__}")
        name = getattr(node, "id", None) or getattr(node, "attr", None) or getattr(node, "arg", None) or ""
        is_private = name.startswith("__" if isinstance(node, (ast.Name, ast.arg)) else "_")
        is_foreign_name = dotted in foreign and dotted[0] not in own and node not in annotations
        if is_private or is_foreign_name or name in ("getattr", "hasattr"):
            raise Refused(f"{place}: error: {'.'.join(dotted) or name} cannot be compiled: {ONLY_TRITON}")
        if isinstance(node, ast.Attribute):
            is_member = dotted and dotted[0] not in own and is_module(dotted[:-1], source.names)
            if is_stored(node) or not (is_member or name in ATTRIBUTES):
                raise Refused(f"{place}: error: .{name} is no attribute that Triton's blocks have: {ONLY_TRITON}")


class Kernels:
    """The functions of one description, each made by `make` from its source and its global names."""

    def __init__(self, sources: list[Source], make: Callable[[Source, dict[str, Any]], Any], built_ins: Any) -> None:
        self._sources, self._make, self._built_ins = sources, make, built_ins
        self._made: dict[int, Any] = {}

    def function(self, number: int) -> Any:
        if number not in self._made:
            self._made[number] = None
            source = self._sources[number]
            names = {name: self.value(value, name) for name, value in source.names.items()}
            self._made[number] = self._make(
                source, {**names, "__builtins__": self._built_ins, "__name__": f"kernel{number}"}
            )
        if self._made[number] is None:
            raise Refused(f"{self._sources[number].place(1)}: error: Ascend's kernels cannot call themselves")
        return self._made[number]

    def value(self, described: list[Any], called: str = "") -> Any:
        kind, content = described
        if kind == "module":
            module = ModuleType(called)
            vars(module).update((name, self.value(member, name)) for name, member in content.items())
            return module
        if kind == "tuple":
            return tuple(map(self.value, content))
        if kind == "constexpr":
            return tl.constexpr(self.value(content))
        if kind == "function":
            return self.function(content)
        return look_up(content) if kind == "export" else content if kind == "plain" else None


def define(tree: ast.Module, file: str, names: dict[str, Any]) -> Any:
    defined: dict[str, Any] = {}
    exec(compile(tree, file, "exec", dont_inherit=True), names, defined)
    return defined.popitem()[1]


def define_with_its_text(source: Source, names: dict[str, Any]) -> Any:
    """So that `inspect`, and hence Triton, can find the text, at its own line."""
    text = "\n" * (source.line - 1) + source.text
    file = f"{source.file}#{len(linecache.cache)}"
    linecache.cache[file] = (len(text), None, text.splitlines(keepends=True), file)
    return define(ast.parse(text), file, names)
