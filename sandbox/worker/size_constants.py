"""The integers in an operator's file that may be sizes, and its get_inputs() and get_init_inputs() with others."""

from __future__ import annotations

import ast
import copy
import re
import symtable
from types import ModuleType
from typing import Any, Dict, Iterator, NamedTuple

GENERATORS = ("get_inputs", "get_init_inputs")
IS_A_BATCH = re.compile(r"batch|^bs$", re.IGNORECASE)
IS_A_SETTING = re.compile(r"kernel|stride|padding|dilation|factor|seed|layers$|blocks$", re.IGNORECASE)
LEAST_BATCH, LEAST_SIZE = 2, 8
ARITHMETIC = (ast.BinOp, ast.Constant, ast.Add, ast.Sub, ast.Mult, ast.FloorDiv, ast.Pow, ast.LShift)


class Constant(NamedTuple):
    """Every place that has this value, since equal sizes mostly have to stay equal."""

    value: int
    least: int


Sizes = Dict[Constant, int]


class SizeConstants:
    """The file's classes are never run again, so the model stays exactly the file's own."""

    def __init__(self, module: ModuleType, source: bytes) -> None:
        self._module = module
        self._filename = str(module.__file__)
        tree = ast.parse(source)
        fixed = globals_of_the_model(symtable.symtable(source, self._filename, "exec"))  # type: ignore[arg-type]
        self._statements: list[ast.stmt] = []
        self._places: list[tuple[ast.Constant, Constant, str]] = []
        changing: set[str] = set()
        for statement in map(FoldIntegers().visit, tree.body):
            if isinstance(statement, ast.FunctionDef) and statement.name in GENERATORS:
                self._add(statement, fixed)
            elif isinstance(statement, (ast.Assign, ast.AnnAssign, ast.AugAssign)):
                is_plain = not any(isinstance(node, ast.Call) for node in ast.walk(statement))
                if is_plain or names_in(statement) & changing:
                    changing |= names_in(statement, ast.Store)
                    self._add(statement, fixed)

    def own_sizes(self) -> Sizes:
        return {constant: constant.value for _, constant, _ in self._places}

    def namespace_with(self, sizes: Sizes) -> dict[str, Any]:
        for node, constant, _ in self._places:
            node.value = sizes[constant]
        namespace = dict(vars(self._module))
        exec(compile(ast.Module(self._statements, []), self._filename, "exec", dont_inherit=True), namespace)
        return namespace

    def describe(self, sizes: Sizes) -> str:
        changes = (
            f"{name} from {constant.value} to {sizes[constant]}".strip()
            for _, constant, name in self._places
            if sizes[constant] != constant.value
        )
        return ", ".join(dict.fromkeys(changes))

    def _add(self, statement: ast.stmt, fixed: set[str]) -> None:
        self._statements.append(statement)
        for node, name in integers_in(statement, ""):
            least = LEAST_BATCH if IS_A_BATCH.search(name) else LEAST_SIZE
            value = int(node.value)  # type: ignore[arg-type]
            if value >= 2 * least and name not in fixed and not IS_A_SETTING.search(name):
                self._places.append((node, Constant(value, least), name))


class FoldIntegers(ast.NodeTransformer):
    """`1024 * 2` is one size. The module has already run, so working it out again is safe."""

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        parts = list(ast.walk(node))
        if all(isinstance(part, ARITHMETIC) and type(getattr(part, "value", 0)) is int for part in parts):
            value = eval(compile(ast.Expression(copy.deepcopy(node)), "", "eval"))
            return ast.copy_location(ast.Constant(value), node)
        return self.generic_visit(node)


def integers_in(node: ast.AST, name: str) -> Iterator[tuple[ast.Constant, str]]:
    """Each with the name that it is assigned to, if it is."""
    if isinstance(node, ast.Constant) and type(node.value) is int:
        yield node, name
    elif isinstance(node, (ast.Assign, ast.AnnAssign)) and node.value:
        target = node.targets[0] if isinstance(node, ast.Assign) else node.target
        unpacks = isinstance(target, ast.Tuple) and isinstance(node.value, ast.Tuple)
        for each, value in zip(target.elts, node.value.elts) if unpacks else [(target, node.value)]:  # type: ignore[attr-defined]
            yield from integers_in(value, getattr(each, "id", ""))
    else:
        for child in ast.iter_child_nodes(node):
            yield from integers_in(child, "" if isinstance(node, ast.Call) else name)


def names_in(node: ast.AST, use: Any = ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name) and isinstance(each.ctx, use)}


def globals_of_the_model(table: symtable.SymbolTable) -> set[str]:
    """A candidate is told only the constructor's arguments and the inputs, so it could not know that these changed."""
    names: set[str] = set()
    for scope in table.get_children():
        if scope.get_name() not in GENERATORS:
            names |= {each.get_name() for each in scope.get_symbols() if each.is_global()} | globals_of_the_model(scope)
    return names
