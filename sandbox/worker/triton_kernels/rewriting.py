"""Makes Python run a kernel as the compiler reads it: its variables are blocks, and `and` works on each element."""

from __future__ import annotations

import ast
import contextlib
import functools
from types import SimpleNamespace
from typing import Any, Callable, Iterator

import numpy as np
import triton
import triton.language as tl
from triton.runtime import interpreter

from .additions import extension, libdevice
from .kernel_source import BUILT_INS, Source, define
from .reductions import Reduce, Scan
from .semantics import WiderSemantic

FILE_MARK = "kernel:"


def helper(name: str, *arguments: Any) -> ast.Call:
    """No kernel can spell its name."""
    return ast.Call(ast.Name(f"@{name}", ast.Load()), list(arguments), [])


class Rewriter(ast.NodeTransformer):
    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        node.value = helper("assigned", self.visit(node.value))
        return node

    def visit_Return(self, node: ast.Return) -> ast.AST:
        node.value = node.value and helper("assigned", self.visit(node.value))
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        return helper("value", self.visit(node.value)) if node.attr == "value" else self.generic_visit(node)

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        no_parameters = ast.arguments([], [], None, [], [], None, [])
        operands = [ast.Lambda(no_parameters, self.visit(value)) for value in node.values]
        return helper("logic", ast.Constant(isinstance(node.op, ast.Or)), *operands)

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        operands = [self.visit(each) for each in (node.test, node.msg) if each]
        return ast.copy_location(ast.Expr(helper("assert", *operands)), node)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        return helper("not", self.visit(node.operand)) if isinstance(node.op, ast.Not) else self.generic_visit(node)


def assigned(value: Any) -> Any:
    if type(value) is tl.tensor:
        return value
    if isinstance(value, (tuple, list)):
        return tuple(map(assigned, value))
    return interpreter.interpreter_semantic.to_tensor(value, False)


def value_of(constant: Any) -> Any:
    """The compiler wraps each constant in a tl.constexpr, and here most are bare."""
    return getattr(constant, "value", constant)


def logic(is_or: bool, *operands: Callable[[], Any]) -> Any:
    blocks = []
    for operand in operands:
        value = operand()
        if isinstance(value, tl.tensor):
            blocks.append(value)
        elif bool(value) == is_or:
            return value
    semantic = interpreter.interpreter_semantic
    return functools.reduce(semantic.logical_or if is_or else semantic.logical_and, blocks) if blocks else value


def negated(value: Any) -> Any:
    return value == 0 if isinstance(value, tl.tensor) else not value


def counted(arg1: Any, arg2: Any = None, step: Any = None, *hints: Any, **named: Any) -> Iterator[Any]:
    bounds = (0, arg1, 1) if arg2 is None else (arg1, arg2, 1 if step is None else step)
    is_wide = any(assigned(bound).dtype.primitive_bitwidth == 64 for bound in bounds)
    dtype, numpy_dtype = (tl.int64, np.int64) if is_wide else (tl.int32, np.int32)
    for index in range(*bounds):
        yield tl.tensor(interpreter.TensorHandle(np.array([index], numpy_dtype), dtype), dtype)


def extreme(of_constants: Any, name: str, *values: Any, **named: Any) -> Any:
    if not any(isinstance(value, tl.tensor) for value in values):
        return of_constants(*values)
    return functools.reduce(functools.partial(getattr(tl, name), **named), values)


def check_assertion(condition: Any, message: str = "") -> None:
    if not (condition.handle.data.all() if isinstance(condition, tl.tensor) else condition):
        raise AssertionError(message or "an assertion failed")


HELPERS = {"@assigned": assigned, "@value": value_of, "@logic": logic, "@not": negated, "@assert": check_assertion}
INTERPRETED_BUILT_INS = {
    **BUILT_INS,
    "range": counted,
    "min": functools.partial(extreme, min, "minimum"),
    "max": functools.partial(extreme, max, "maximum"),
    "print": lambda *values: tl.device_print(*values),
}


def rewritten(text: str, file: str, line: int, names: dict[str, Any]) -> Any:
    tree = ast.fix_missing_locations(Rewriter().visit(ast.parse(text)))
    function = define(ast.increment_lineno(tree, line - 1), file, {**names, **HELPERS})
    function.fn = function  # As the stock reductions call a combining function.
    return function


def interpreted(source: Source, names: dict[str, Any]) -> Any:
    return rewritten(source.text, FILE_MARK + source.file, source.line, names)


def call_library(function: Any, *arguments: Any, **named: Any) -> Any:
    """Such as tl.sum, which is written in Triton. Hashing one, as a cache would, reads all that it calls."""
    if "interpreted" not in vars(function):
        function.interpreted = rewritten(function.src, function.fn.__code__.co_filename, 1, function.fn.__globals__)
    if function is tl.max and named.pop("propagate_nan", False) and arguments[0].dtype.is_floating():
        nans = tl.where(arguments[0] != arguments[0], arguments[0], 0)
        return function.interpreted(*arguments, **named) + tl.sum(nans, *arguments[1:], **named)
    return function.interpreted(*arguments, **named)


@contextlib.contextmanager
def interpreting() -> Iterator[None]:
    """Has Triton's language compute, where it otherwise builds IR. The stock one does this anew for each call."""
    builder = interpreter.interpreter_builder
    interpreter.TritonSemantic, interpreter.interpreter_semantic = WiderSemantic, WiderSemantic(builder)
    interpreter.ReduceOps, interpreter.ScanOps = Reduce, Scan
    scope = interpreter._patch_lang(SimpleNamespace(__globals__={"tl": tl, "core": tl.core}))
    for module in (libdevice, extension):
        interpreter._patch_builtin(module, builder, scope)
    scope.set_attr(tl, "range", counted)
    scope.set_attr(tl.tensor, "__index__", lambda block: int(block.handle.data.item()))
    scope.set_attr(triton.JITFunction, "__call__", call_library)
    for name, member in list(vars(tl.tensor).items()):
        if isinstance(member, triton.JITFunction):
            scope.set_attr(tl.tensor, name, functools.partialmethod(as_method, member))
        elif not name.startswith("_") and callable(vars(tl.math).get(name)):  # The stock one misses x.exp() and kin.
            scope.set_attr(tl.tensor, name, functools.partialmethod(as_method, vars(tl.math)[name]))
    try:
        yield
    finally:
        scope.restore()


def as_method(block: Any, function: Any, *arguments: Any, **named: Any) -> Any:
    return function(block, *arguments, **named)
