"""Finds the Triton that a backend needs, or says how to get it."""

from __future__ import annotations

import importlib.util
import os
import shlex
import sys
from pathlib import Path

# The interpreter is extended through names that are private to Triton. scripts/setup.sh reads this line.
VERSION = "3.6.0"
# Off Python's search path, so that PyTorch never imports it, and so that it replaces no Triton of the user's.
FOLDER = Path(sys.prefix) / "opsmith-triton"


def find_interpreter() -> str | None:
    """Makes it importable, or returns what is wrong."""
    if sys.version_info < (3, 10):
        return "Triton's interpreter needs Python 3.10 or later; give --python one"
    for folder in (FOLDER, *map(Path, sys.path)):
        if (folder / f"triton-{VERSION}.dist-info").is_dir() and not (folder / "triton/backends/ascend").exists():
            sys.path.insert(0, str(folder))
            os.environ["TRITON_BACKENDS_IN_TREE"] = "1"  # Or it would look for those of an installed triton-ascend.
            return None

    command = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--upgrade",
        "--target",
        str(FOLDER),
        f"triton=={VERSION}",
    ]
    return f"this Python lacks Triton's interpreter; to add it and leave its packages alone, run: {shlex.join(command)}"


def find_compiler() -> str | None:
    """Returns what is wrong, if triton-ascend is missing."""
    spec = importlib.util.find_spec("triton")
    if spec is not None and (Path(spec.origin or "").parent / "backends/ascend").is_dir():
        return None
    command = shlex.join([sys.executable, "-m", "pip", "install", "triton-ascend", "pybind11"])
    return f"this Python has no triton-ascend; give --python one that has, or run: {command}"
