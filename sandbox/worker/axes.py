"""The axes of a definition: constants, variables that a workload sets, and expressions over those."""

from __future__ import annotations

import ast
import operator
import re
from typing import Any, Callable

from .case_lines import is_whole, read_type, unquoted

MAX_EXPRESSION_LENGTH = 500
LARGEST = 2**63
BINARY: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
}


def resolve_axes(declared: dict[str, Any], given: dict[str, Any]) -> dict[str, int]:
    """A workload may also give axes that the definition lacks, for its custom inputs."""
    axes = {name: axis["value"] for name, axis in declared.items() if read_type(axis) == "const"}
    axes.update(given)
    for name, value in axes.items():
        if not is_whole(unquoted(value)) or int(value) < 0:
            raise ValueError(f"the axis {name} is {value!r:.40}, not a whole number")
        axes[name] = int(value)
    for name, axis in declared.items():
        if read_type(axis) == "var" and name not in axes:
            raise ValueError(f"the axis {name} has no value")
    waiting = {name: axis["expression"] for name, axis in declared.items() if read_type(axis) == "expr"}
    while waiting:  # Not in the file's order, which a tool that sorts keys has lost.
        ready = (name for name, text in waiting.items() if waiting.keys().isdisjoint(re.findall(r"\w+", text)))
        name = next(ready, next(iter(waiting)))
        axes[name] = evaluate(waiting.pop(name), axes)
    return axes


def evaluate(expression: str, axes: dict[str, int]) -> int:
    if len(expression) > MAX_EXPRESSION_LENGTH:
        raise ValueError(f"an axis's expression is longer than {MAX_EXPRESSION_LENGTH} characters")
    try:
        value = value_of(ast.parse(expression.strip(), mode="eval").body, axes)
    except (SyntaxError, ArithmeticError, ValueError, MemoryError, RecursionError) as error:
        raise ValueError(f"the expression {expression!r}: {getattr(error, 'msg', error)}") from None
    if not is_whole(value) or value < 0:
        raise ValueError(f"the expression {expression!r} gives {value}, which is no length")
    return int(value)


def value_of(node: ast.AST, axes: dict[str, int]) -> Any:
    if isinstance(node, ast.Constant) and type(node.value) in (int, float):
        value: Any = node.value
    elif isinstance(node, ast.Name):
        if node.id not in axes:
            raise ValueError(f"{node.id} is not an axis, or depends on this one")
        value = axes[node.id]
    elif isinstance(node, ast.UnaryOp) and isinstance(node.op, (ast.UAdd, ast.USub)):
        value = value_of(node.operand, axes) * (-1 if isinstance(node.op, ast.USub) else 1)
    elif isinstance(node, ast.BinOp) and type(node.op) in BINARY:
        left, right = value_of(node.left, axes), value_of(node.right, axes)
        if isinstance(node.op, ast.Pow) and abs(right) > 64:
            raise ValueError("an exponent is over 64")
        value = BINARY[type(node.op)](left, right)
    else:
        raise ValueError("only numbers, axes, brackets and + - * / // % ** are allowed")
    if isinstance(value, complex) or not abs(value) < LARGEST:
        raise ValueError("a value in it is out of range")
    return value
