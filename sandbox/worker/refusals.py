"""Tells a host that refuses a shape from one that breaks on it."""

from __future__ import annotations

from . import device

# Nobody raises these to say that a shape is not supported.
MISTAKES = (ArithmeticError, LookupError, NameError, AttributeError, ImportError, MemoryError, RecursionError)


def is_refusal(error: BaseException) -> bool:
    if not isinstance(error, Exception) or isinstance(error, MISTAKES):
        return False
    if any(kind.__name__ in ("TritonError", "CompilationError") for kind in type(error).__mro__):
        return False
    try:
        device.synchronize()  # A device's fault stays, and is raised again.
    except Exception:
        return False
    return True
