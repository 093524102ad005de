"""All that a kernel may name, beside constants and other kernels."""

from __future__ import annotations

import functools
import math
from types import ModuleType
from typing import Any

import triton
import triton.language as tl

from .additions import extension, libdevice

MODULES = {"tl": tl, "tl.math": tl.math, "libdevice": libdevice, "extension": extension, "math": math, "triton": triton}


@functools.lru_cache(maxsize=None)
def exported() -> dict[str, Any]:
    """By path, such as `tl.load`. First call it before the candidate is loaded."""
    found = {"triton.cdiv": triton.cdiv, "triton.next_power_of_2": triton.next_power_of_2}
    for prefix, module in MODULES.items():
        for name, value in vars(module).items():
            is_language = prefix not in ("tl.math", "triton") or (prefix == "tl.math" and tl.core.is_builtin(value))
            is_of_tl = prefix != "tl" or name in tl.__all__ or tl.core.is_builtin(value)
            if is_language and is_of_tl and not name.startswith("_") and not isinstance(value, ModuleType):
                found[f"{prefix}.{name}"] = value
    return found


def look_up(path: str) -> Any:
    """As it is now, since the interpreter replaces some for as long as it runs."""
    if path not in exported():
        raise LookupError(path)
    prefix, _, name = path.rpartition(".")
    return getattr(MODULES[prefix], name)
