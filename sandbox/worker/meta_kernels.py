"""Puts off PyTorch's kernels for the meta device, which take a third of its import, until something may need them."""

from __future__ import annotations

import importlib
import os
import re
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any, Callable

KERNELS = "torch._meta_registrations"
# In this version, these count on that module having been imported first. Another version may have more.
KNOWN_VERSION = "2.13."
DEPENDANTS = (KERNELS, "torch._decomp", "torch._dynamo", "torch._prims", "torch._refs")
MAY_NEED_THEM = re.compile(rb"meta|prims")


class BeforeImport:
    """Runs `action` once, before the first import of any of `names`."""

    def __init__(self, names: tuple[str, ...], action: Callable[[], object]) -> None:
        self._names, self._action = names, action

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        loader: Any = self
        return ModuleSpec(name, loader) if name in self._names else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        """The import returns whatever this leaves in sys.modules."""
        sys.meta_path.remove(self)
        del sys.modules[module.__name__]
        self._action()
        importlib.import_module(module.__name__)


def put_off() -> None:
    if "OPSMITH_DEVICE" not in os.environ:  # On a card, torch_npu replaces some of them as it is imported.
        sys.meta_path.insert(0, BeforeImport(("torch",), import_torch_without_them))


def load() -> None:
    importlib.import_module(KERNELS)


def load_for_sources_in(folder: Path) -> None:
    if any(file.is_file() and MAY_NEED_THEM.search(file.read_bytes()) for file in folder.rglob("*.py")):
        load()


def import_torch_without_them() -> None:
    sys.modules[KERNELS] = ModuleType(KERNELS)
    torch = importlib.import_module("torch")
    del sys.modules[KERNELS]
    vars(torch).pop("_meta_registrations", None)
    if not torch.__version__.startswith(KNOWN_VERSION):
        load()
        return
    sys.meta_path.insert(0, BeforeImport(DEPENDANTS, load))
    find_attribute = torch.__getattr__
    vars(torch)["__getattr__"] = lambda name: (
        importlib.import_module(f"torch.{name}") if f"torch.{name}" in DEPENDANTS else find_attribute(name)
    )
