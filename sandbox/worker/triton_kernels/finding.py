"""Finds the Triton that a backend needs, or says how to get it."""

from __future__ import annotations

import importlib
import importlib.util
import os
import shlex
import sys
import tempfile
from pathlib import Path
from typing import Any, Callable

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


def find_compiler(tunes: bool) -> str | None:
    """Readies triton-ascend for a jail, or returns what is wrong."""
    spec = importlib.util.find_spec("triton")
    if spec is None or not (Path(spec.origin or "").parent / "backends/ascend").is_dir():
        command = shlex.join([sys.executable, "-m", "pip", "install", "triton-ascend", "pybind11"])
        return f"this Python has no triton-ascend; give --python one that has, or run: {command}"
    # It builds a launcher for each kernel with the host's C++ compiler.
    os.environ["PATH"] += ":/usr/local/bin:/usr/bin:/bin"
    os.environ["TRITON_HOME"] = tempfile.mkdtemp(prefix="triton-")
    os.environ["TRITON_CACHE_DIR"] = os.path.join(os.environ["TRITON_HOME"], "cache")
    testing = importlib.import_module("triton.testing")
    if not tunes:
        vars(testing)["do_bench"] = run_once
    return None


def run_once(call: Callable[[], Any], *unused: Any, quantiles: Any = None, **named: Any) -> Any:
    """For the autotuner in checked calls. Its flushes of the cache would use up all that the audit may read."""
    call()
    return [1.0] * len(quantiles) if quantiles else 1.0
