"""Makes `get_input_groups()` build one case in each call, where as written it builds tens of GiB at once.

The loop that appends the cases is rewritten to pause after each turn, and to pass over those that are not wanted. It
still counts them, so code that depends on a case's index draws as before.
"""

from __future__ import annotations

import ast
import functools
from types import ModuleType
from typing import Any, Callable, Iterator, List

FUNCTION = "get_input_groups"
GATE = "_opsmith_is_wanted"
# Each call would start it again, and every case would get its first values.
STARTS_A_SEQUENCE = ("seed", "Random", "RandomState", "default_rng", "Generator", "iter", "cycle", "count")

Groups = List[List[Any]]


class Turns:
    """Paused runs of the rewritten function. A case's first draw resumes one and its second another, so the file of
    cases is read a few times in all, and not once for each case."""

    def __init__(self, function: Callable[[Callable[[], bool]], Iterator[list[Any]]], may_pause: bool) -> None:
        self._function, self._may_pause = function, may_pause
        self._paused: list[tuple[int, Iterator[list[Any]]]] = []
        self._is_wanted = False

    def count(self) -> int:
        return sum(1 for _ in self._start())

    def draw(self, turn: int) -> Groups:
        nearest = max((run for run in self._paused if run[0] <= turn), key=lambda run: run[0], default=None)
        self._paused = [run for run in self._paused if run is not nearest]
        position, turns = nearest or (0, self._start())
        self._is_wanted = False
        for _ in range(position, turn):
            next(turns)
        self._is_wanted = True
        made = next(turns)
        groups = [list(group) for group in made]
        made.clear()
        if self._may_pause:
            self._paused.append((turn + 1, turns))
        return groups

    def _start(self) -> Iterator[list[Any]]:
        return self._function(lambda: self._is_wanted)


def split_generator(module: ModuleType, source: bytes, filename: str) -> list[Callable[[], Groups]]:
    """A function for each turn of the loop; or, if there is no such loop, one function for all the cases."""
    definitions = [n for n in ast.parse(source).body if isinstance(n, ast.FunctionDef) and n.name == FUNCTION]
    if not definitions or not yield_each_turn(definitions[-1]):
        return [lambda: [list(group) for group in getattr(module, FUNCTION)()]]
    function = definitions[-1]
    function.args.posonlyargs.insert(0, ast.arg(GATE))
    rewritten: dict[str, Any] = {}  # The module keeps its own, which get_init_inputs() may call.
    exec(compile(ast.fix_missing_locations(ast.Module([function], [])), filename, "exec"), vars(module), rewritten)
    turns = Turns(rewritten[FUNCTION], may_pause=not any(map(pauses_in_a_context, walk_scope(function))))
    return [functools.partial(turns.draw, turn) for turn in range(turns.count())]


def yield_each_turn(function: ast.FunctionDef) -> bool:
    """Has the function yield a list after each turn: of the cases that it made, if the gate wanted that turn."""
    returns = [node for node in walk_scope(function) if isinstance(node, ast.Return)]
    if len(returns) != 1 or any(map(starts_a_sequence, ast.walk(function))):
        return False
    if any("cache" in ast.dump(decorator) for decorator in function.decorator_list):
        return False
    result = returns[0].value
    if isinstance(result, ast.ListComp):
        returns[0].value = yield_each_item(result)
        return True
    if not isinstance(result, ast.Name):
        return False

    appends = [node for node in ast.walk(function) if is_append_to(result.id, node)]
    starts: list[Any] = [node for node in walk_scope(function) if is_assignment_to(result.id, node)]
    if len(starts) != 1 or count_uses(result.id, function) != len(appends) + 2:
        return False
    if isinstance(starts[0].value, ast.ListComp) and not appends:
        starts[0].value = yield_each_item(starts[0].value)
        return True
    loops = [n for n in walk_scope(function) if isinstance(n, ast.For) and set(appends) <= set(ast.walk(n))]
    if not appends or not loops or not isinstance(starts[0].value, ast.List) or starts[0].value.elts:
        return False
    loop = loops[-1]  # the innermost
    counters = [statement for statement in loop.body if is_counter(statement)]
    if carries_state(function, loop, counters, result.id):
        return False
    # A loop of one turn, so that `continue` still reaches the yield.
    once = ast.For(ast.Name(f"{GATE}_once", ast.Store()), ast.List([ast.Constant(0)], ast.Load()), loop.body, [])
    wanted = [once, *delete_names(temporaries(function, loop, counters))]
    loop.body = [ast.If(ask_gate(), wanted, counters), ast.Expr(ast.Yield(ast.Name(result.id, ast.Load())))]
    return True


def ask_gate() -> ast.Call:
    return ast.Call(ast.Name(GATE, ast.Load()), [], [])


def yield_each_item(items: ast.ListComp) -> ast.YieldFrom:
    item = ast.IfExp(ask_gate(), ast.List([items.elt], ast.Load()), ast.List([], ast.Load()))
    return ast.YieldFrom(ast.GeneratorExp(item, items.generators))


def temporaries(function: ast.FunctionDef, loop: ast.For, counters: list[ast.stmt]) -> set[str]:
    """The local names that a turn sets, which would keep its tensors alive while the function is paused."""
    inside = walk_scope(ast.Module(loop.body, []))
    others = [loop.target, *counters, *(node.target for node in inside if isinstance(node, ast.comprehension))]
    kept = {node.id for part in others for node in ast.walk(part) if isinstance(node, ast.Name)}
    kept.update(name for node in ast.walk(function) if isinstance(node, ast.Global) for name in node.names)
    return {node.id for node in inside if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)} - kept


def delete_names(names: set[str]) -> list[ast.stmt]:
    return ast.parse("".join(f"{name} = None; del {name}\n" for name in sorted(names))).body


def pauses_in_a_context(node: ast.AST) -> bool:
    """One such as `torch.no_grad()` would then hold for the reference too. An open file does no harm."""
    if not isinstance(node, ast.With) or all(name_called_by(item.context_expr) == "open" for item in node.items):
        return False
    return any(isinstance(inner, (ast.Yield, ast.YieldFrom)) for inner in ast.walk(node))


def name_called_by(node: ast.AST) -> str:
    return getattr(node.func, "attr", getattr(node.func, "id", "")) if isinstance(node, ast.Call) else ""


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
    return name_called_by(node) in STARTS_A_SEQUENCE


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
