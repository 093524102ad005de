"""Lets an operator import a package that this Python lacks, for as long as it makes no use of it."""

from __future__ import annotations

import ast
import functools
import importlib.abc
import importlib.machinery
import sys
import traceback
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, Callable, NoReturn

from .operators import Unsupported
from .tensors import flatten

USES = "bool int float index len iter getitem enter neg lt le gt ge mro_entries"
ARITHMETIC = "add sub mul truediv floordiv mod pow matmul"


class Absent:
    """Anything in an absent package. It may be named, imported and set, but raises `refusal(name)` when it is used."""

    def __init__(self, name: str, refusal: Callable[[str], BaseException]) -> None:
        self._absent_name, self._refusal = name, refusal

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return Absent(f"{self._absent_name}.{name}", self._refusal)

    def __repr__(self) -> str:
        return self._absent_name

    def __call__(self, *arguments: Any, **named: Any) -> Absent:
        if len(arguments) != 1 or named or not isinstance(arguments[0], FunctionType):
            self._refuse()
        return self  # As a decorator. The function that it replaces may never be called.

    def _refuse(self, *arguments: Any, **named: Any) -> NoReturn:
        raise self._refusal(self._absent_name)

    @classmethod
    def __torch_function__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> NoReturn:
        next(each for each in flatten([args, kwargs]) if isinstance(each, Absent))._refuse()


for method in [*USES.split(), *ARITHMETIC.split(), *(f"r{name}" for name in ARITHMETIC.split())]:
    setattr(Absent, f"__{method}__", Absent._refuse)


def lacking(name: str) -> Unsupported:
    return Unsupported(
        f"uses {name}, and this Python has no package {name.partition('.')[0]}; give --python one that has"
    )


class AbsentModule(ModuleType):
    def __init__(self, name: str, refusal: Callable[[str], BaseException] = lacking) -> None:
        super().__init__(name)
        self.__spec__ = importlib.machinery.ModuleSpec(name, None, is_package=True)
        self.__path__ = []
        self._refusal = refusal

    def __getattr__(self, name: str) -> Any:
        if name == "__version__":
            return Absent(f"{self.__name__}.{name}", self._refusal)
        return getattr(Absent(self.__name__, self._refusal), name) if name[:2] != "__" else self.__getattribute__(name)


class AbsentPackages(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """The last of Python's finders. It answers the import statements under `folder` that no `try` is ready for."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.names: list[str] = []
        sys.meta_path.append(self)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> importlib.machinery.ModuleSpec | None:
        if path is None and self._is_asked_by_a_bare_import():
            self.names.append(name)
        elif not isinstance(sys.modules.get(name.rpartition(".")[0]), AbsentModule):
            return None
        return importlib.machinery.ModuleSpec(name, self, is_package=True)

    def create_module(self, spec: importlib.machinery.ModuleSpec) -> ModuleType:
        parent = sys.modules.get(spec.name.rpartition(".")[0])
        return AbsentModule(spec.name, parent._refusal if parent else lacking)

    def exec_module(self, module: ModuleType) -> None:
        """It has no code."""

    def _is_asked_by_a_bare_import(self) -> bool:
        stack = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_stack(sys._getframe(2))]
        callers = [(Path(file), line) for file, line in stack if not file.startswith("<frozen importlib")]
        own = [statements_around(file, line) for file, line in callers if self._folder in file.parents]
        if self._folder not in callers[0][0].parents or not {ast.Import, ast.ImportFrom} & own[0]:
            return False
        return not any(ast.Try in kinds for kinds in own)


@functools.lru_cache(maxsize=None)
def statements_around(file: Path, line: int) -> set[type]:
    """A `try` counts only for its body, and so does `with suppress(...)`, as one."""

    def holds(first: Any, last: Any) -> bool:
        return bool(first.lineno <= line <= last.end_lineno)

    kinds: set[type] = set()
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, (ast.Import, ast.ImportFrom)) and holds(node, node):
            kinds.add(type(node))
        elif isinstance(node, (ast.Try, ast.With)) and holds(node.body[0], node.body[-1]):
            catches = node.handlers if isinstance(node, ast.Try) else "suppress" in ast.dump(node.items[0])
            kinds.add(ast.Try if catches else ast.With)
    return kinds
