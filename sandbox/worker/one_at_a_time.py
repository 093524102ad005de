"""Makes `get_input_groups()` build one case in each call, where as written it builds tens of GiB at once.

The loop that appends the cases is rewritten to pass over all turns but one. It still counts them, so code that
depends on a case's index draws as before.
"""

from __future__ import annotations

import ast
import functools
from types import ModuleType
from typing import Any, Callable

FUNCTION = "get_input_groups"
GATE = "_opsmith_is_wanted"
# Each call would start it again, and every case would get its first values.
STARTS_A_SEQUENCE = ("seed", "Random", "RandomState", "default_rng", "Generator", "iter", "cycle", "count")


def split_generator(module: ModuleType, source: bytes, filename: str) -> list[Callable[[], list[list[Any]]]]:
    """A function for each turn of the loop; or, if there is no such loop, one function for all the cases."""
    definitions = [n for n in ast.parse(source).body if isinstance(n, ast.FunctionDef) and n.name == FUNCTION]
    if not definitions or not add_gate(definitions[-1]):
        return [lambda: [list(group) for group in getattr(module, FUNCTION)()]]
    exec(compile(ast.fix_missing_locations(ast.Module([definitions[-1]], [])), filename, "exec"), vars(module))
    turns = 0

    def draw(wanted: int) -> list[list[Any]]:
        nonlocal turns
        turns = 0

        def is_wanted() -> bool:
            nonlocal turns
            turns += 1
            return turns - 1 == wanted

        setattr(module, GATE, is_wanted)
        return [list(group) for group in getattr(module, FUNCTION)()]

    draw(-1)
    return [functools.partial(draw, turn) for turn in range(turns)]


def add_gate(function: ast.FunctionDef) -> bool:
    returns = [node for node in walk_scope(function) if isinstance(node, ast.Return)]
    if len(returns) != 1 or any(map(starts_a_sequence, ast.walk(function))):
        return False
    result = returns[0].value
    gate = ast.Call(ast.Name(GATE, ast.Load()), [], [])
    if isinstance(result, ast.ListComp):
        result.generators[-1].ifs.append(gate)
        return True
    if not isinstance(result, ast.Name):
        return False

    appends = [node for node in ast.walk(function) if is_append_to(result.id, node)]
    starts = [node.value for node in walk_scope(function) if is_assignment_to(result.id, node)]  # type: ignore[attr-defined]
    if len(starts) != 1 or count_uses(result.id, function) != len(appends) + 2:
        return False
    if isinstance(starts[0], ast.ListComp) and not appends:
        starts[0].generators[-1].ifs.append(gate)
        return True
    loops = [n for n in walk_scope(function) if isinstance(n, ast.For) and set(appends) <= set(ast.walk(n))]
    if not appends or not loops or not isinstance(starts[0], ast.List) or starts[0].elts:
        return False
    loop = loops[-1]  # the innermost
    counters = [statement for statement in loop.body if is_counter(statement)]
    if carries_state(function, loop, counters, result.id):
        return False
    loop.body = [ast.If(gate, loop.body, counters)]
    return True


def walk_scope(node: ast.AST) -> list[ast.AST]:
    """Outer nodes first, and nothing from inside nested functions."""
    found: list[ast.AST] = []
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, (ast.FunctionDef, ast.Lambda, ast.ClassDef)):
            found += [child, *walk_scope(child)]
    return found


def count_uses(name: str, node: ast.AST) -> int:
    return sum(isinstance(inner, ast.Name) and inner.id == name for inner in ast.walk(node))


def is_append_to(name: str, node: ast.AST) -> bool:
    return isinstance(node, ast.Attribute) and node.attr == "append" and getattr(node.value, "id", None) == name


def is_assignment_to(name: str, node: ast.AST) -> bool:
    targets = node.targets if isinstance(node, ast.Assign) else [node.target] if isinstance(node, ast.AnnAssign) else []
    return any(getattr(target, "id", None) == name for target in targets)


def is_counter(node: ast.AST) -> bool:
    return (
        isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name) and isinstance(node.value, ast.Constant)
    )


def carries_state(function: ast.FunctionDef, loop: ast.For, counters: list[ast.stmt], result: str) -> bool:
    """Whether a turn may depend on the turns before it, other than through a plain counter."""
    inside = {node for statement in loop.body for node in ast.walk(statement)}
    outside = [node for node in walk_scope(function) if node not in inside]
    targets = [loop.target, *(node.target for node in outside if isinstance(node, ast.comprehension))]
    own = {node for part in (*targets, *counters) for node in ast.walk(part)}
    shared = {name_changed_by(node) for node in outside if node not in own} - {None, result}
    of_inner_loops = {n for node in inside if isinstance(node, (ast.For, ast.While)) for n in ast.walk(node)}
    for node in inside - of_inner_loops:
        if isinstance(node, ast.Break) or (counters and may_skip_a_case(node)):
            return True
    return any(name_changed_by(node) in shared for node in inside - own)


def starts_a_sequence(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and getattr(node.func, "attr", getattr(node.func, "id", "")) in STARTS_A_SEQUENCE


def may_skip_a_case(node: ast.AST) -> bool:
    """`if not line: continue` does not: the operator is shown no blank line."""
    if not isinstance(node, ast.If) or not any(isinstance(inner, ast.Continue) for inner in (*node.body, *node.orelse)):
        return False
    return not isinstance(node.test, ast.UnaryOp) or getattr(node.test.operand, "id", None) != "line"


def name_changed_by(node: ast.AST) -> str | None:
    is_stored = isinstance(getattr(node, "ctx", None), ast.Store)
    if isinstance(node, ast.Name):
        return node.id if is_stored else None
    is_mutated = isinstance(node, ast.Attribute) and node.attr in ("append", "add", "extend", "update", "pop")
    return getattr(getattr(node, "value", None), "id", None) if is_stored or is_mutated else None
