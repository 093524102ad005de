"""Imports a built candidate's model, in any layout and on any backend.

A torch.ops candidate expects what its own CMakeLists.txt and setup.py would have made: a package to import, or a
library of some name in kernel/build. Neither file is run, so the one library that opsmith built answers to those names.
"""

from __future__ import annotations

import ast
import ctypes
import re
import sys
import sysconfig
from pathlib import Path
from types import ModuleType

import torch

from .operators import run_as_module

MODEL = "model_new_ascendc.py"
DECLARED_NAME = re.compile(
    r"""(?:add_library\s*\(|add_module\s*\(|OUTPUT_NAME\s|Extension\s*\(|\bname\s*=)\s*["']?(\w+)"""
)
# How extensions are named by convention, for candidates that come with no build files.
CONVENTIONAL_NAME = re.compile(r"\w+_ext|\w+_ascendc\w*|ascend_kernel")


def import_candidate(tree: Path) -> ModuleType:
    library = tree / "kernel" / "build" / "libkernel.so"
    if library.exists():
        load_operators(library)
        imitate_own_build(tree, library)
    sys.path[:0] = [str(tree), str(tree / "kernel" / "build")]
    return run_as_module(tree / MODEL)


def load_operators(library: Path) -> None:
    try:
        ctypes.CDLL(str(library))  # Some versions of PyTorch hide the loader's reason.
    except OSError as error:
        raise ImportError(str(error).replace(f"{library}: ", "")) from None
    torch.ops.load_library(str(library))


def imitate_own_build(home: Path, library: Path) -> None:
    """Gives the library every name that it is sought by."""
    packages = {path.parent.name: path.parent for path in sorted((home / "kernel").rglob("__init__.py"))}
    imports, strings = read_wishes([home / MODEL, *(folder / "__init__.py" for folder in packages.values())])
    declared = declared_names(home)

    modules = {name for name in imports | strings if name in declared or CONVENTIONAL_NAME.fullmatch(name)}
    for name in modules - packages.keys():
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
    for file in files:
        for node in ast.walk(ast.parse(file.read_bytes(), file.name)):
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
