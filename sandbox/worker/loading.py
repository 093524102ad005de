"""Imports a built candidate's model, in any layout and on any backend.

A torch.ops candidate expects what its own CMakeLists.txt and setup.py would have made: a package to import, or a
library of some name in kernel/build. Neither file is run, so the one library that opsmith built answers to those names.
"""

from __future__ import annotations

import ast
import contextlib
import ctypes
import re
import sys
import sysconfig
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any, Iterator

import torch

from .models import find_model_class, takes
from .operators import run_as_module

MODEL = "model_new_ascendc.py"
DECLARED_NAME = re.compile(
    r"""(?:add_library\s*\(|add_module\s*\(|OUTPUT_NAME\s|Extension\s*\(|\bname\s*=)\s*["']?(\w+)"""
)
# How extensions are named by convention, for candidates that come with no build files.
CONVENTIONAL_NAME = re.compile(r"\w+_ext|\w+_ascendc\w*|ascend_kernel")


def import_candidate(tree: Path) -> Any:
    """Returns what builds its model."""
    library = tree / "kernel" / "build" / "libkernel.so"
    if library.exists():
        load_operators(library)
        imitate_own_build(tree, library)
        sys.path[:0] = [str(tree), str(library.parent)]
    else:
        link_other_builds_names(tree)
        sys.path[:0] = [str(library.parent), str(tree)]  # The extension may have the name of its task.
    sys.meta_path.append(OwnFolderFinder(tree))
    file = find_model_file(tree)
    module = run_as_module(file)
    model_class = find_model_class(module, "ModelNew")
    if model_class is None:
        raise ImportError(f"{file.name} defines no ModelNew, nor any other torch.nn.Module")
    return with_own_arguments(module, model_class)


def find_model_file(tree: Path) -> Path:
    """As the judge's model_file_of does."""
    generated = sorted(tree.glob("*_generated.py"), key=lambda file: (b"ModelNew" not in file.read_bytes(), file.name))
    return tree / MODEL if (tree / MODEL).exists() or not generated else generated[0]


class OwnFolderFinder:
    """The old verifier's search path held the candidate's folder as a package, as in `from current_task.model import`.

    That name is lost, so any will do that nothing else answers to, and that is followed by one of the folder's files.
    """

    def __init__(self, tree: Path) -> None:
        self._folders: dict[str, list[str]] = {}
        own = {path.stem for path in tree.iterdir() if path.is_dir() or path.suffix == ".py"}
        for parts in (name.split(".") for name in dotted_names(sorted(tree.rglob("*.py")))):
            depth = next((index for index, part in enumerate(parts) if part in own), 0)
            for outer in range(1, depth):
                self._folders.setdefault(".".join(parts[:outer]), [])
            if depth > 0:
                self._folders[".".join(parts[:depth])] = [str(tree)]

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self._folders:
            return None
        spec = ModuleSpec(name, None, is_package=True)
        spec.submodule_search_locations = self._folders[name]
        return spec


def dotted_names(files: list[Path]) -> Iterator[str]:
    """What these files import, by a statement or by a string given to a function."""
    for node in nodes_in(files):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level == 0:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Call) and node.args and "import" in ast.dump(node.func):
            yield str(getattr(node.args[0], "value", ""))


def nodes_in(files: list[Path]) -> Iterator[ast.AST]:
    for file in files:
        with contextlib.suppress(SyntaxError, ValueError):  # Importing it will say so, if anything does.
            yield from ast.walk(ast.parse(file.read_bytes(), file.name))


def link_other_builds_names(tree: Path) -> None:
    """A model may spell out its extension's file, with the suffix of the Python and the machine that first built it."""
    strings = read_wishes(sorted(tree.glob("*.py")))[1]
    for extension in list((tree / "kernel" / "build").glob("*.so")):
        module = extension.name.partition(".")[0]
        for name in filter(None, map(library_name_in, strings)):
            if name.startswith(f"{module}.") and not extension.with_name(name).exists():
                extension.with_name(name).symlink_to(extension)


def with_own_arguments(module: ModuleType, model_class: Any) -> Any:
    """The candidate's own get_init_inputs() serves only a constructor that the reference's arguments do not fit."""
    if not hasattr(module, "get_init_inputs"):
        return model_class
    return lambda *given: model_class(*(given if takes(model_class, given) else module.get_init_inputs()))


def load_operators(library: Path) -> None:
    try:
        ctypes.CDLL(str(library))  # Some versions of PyTorch hide the loader's reason.
    except OSError as error:
        raise ImportError(str(error).replace(f"{library}: ", "")) from None
    torch.ops.load_library(str(library))


def imitate_own_build(home: Path, library: Path) -> None:
    """Gives the library every name that it is sought by."""
    packages = {path.parent.name: path.parent for path in sorted((home / "kernel").rglob("__init__.py"))}
    imports, strings = read_wishes([*home.glob("*.py"), *(folder / "__init__.py" for folder in packages.values())])
    declared = declared_names(home)

    modules = {name for name in imports | strings if name in declared or CONVENTIONAL_NAME.fullmatch(name)}
    for name in modules - packages.keys() - {helper.stem for helper in home.iterdir()}:
        # Even if one is installed: that would be an older build of the same operator.
        sys.modules.setdefault(name, ModuleType(name))
    sys.path[:0] = [str(packages[name].parent) for name in imports & packages.keys()]

    suffix = sysconfig.get_config_var("EXT_SUFFIX")
    names = {library.name, *filter(None, map(library_name_in, strings))}
    names.update(file for name in declared | modules for file in (f"{name}.so", f"lib{name}.so", name + suffix))
    for folder in (home / "kernel" / "build", *packages.values()):
        (folder / "lib").mkdir(parents=True, exist_ok=True)
        for link in (place / name for name in names for place in (folder, folder / "lib")):
            if not link.exists():
                link.symlink_to(library)


def read_wishes(files: list[Path]) -> tuple[set[str], set[str]]:
    """The top-level modules that these files import, and their strings that are short enough to be names."""
    imports: set[str] = set()
    strings: set[str] = set()
    for node in nodes_in(files):
        if isinstance(node, ast.Import):
            imports.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and node.level == 0:
            imports.add(node.module)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and len(node.value) < 200:
            strings.add(node.value)
    return {name.partition(".")[0] for name in imports}, strings


def declared_names(tree: Path) -> set[str]:
    files = [tree / "kernel" / "CMakeLists.txt", tree / "kernel" / "setup.py"]
    texts = [file.read_text(encoding="utf-8", errors="replace") for file in files if file.exists()]
    return {name for text in texts for name in DECLARED_NAME.findall(text)}


def library_name_in(string: str) -> str | None:
    """A file name that the string names, or matches as a pattern, if it looks as if it seeks a library."""
    pattern = string.rpartition("/")[2]
    if not re.fullmatch(r"[\w.*+-]+(\.so|\*)", pattern, re.ASCII):
        return None
    name = pattern.replace("*", "")
    return name if name.endswith(".so") else name + ".so"
