"""Readies triton-ascend for a jail. As a program, it builds the parts of its launcher that all kernels share."""

from __future__ import annotations

import importlib
import os
import random
import re
import shutil
import sys
import tempfile
import traceback
from pathlib import Path
from typing import Any, Callable

# Relative to the current folder. One part has another's path compiled into it, which must hold in each jail.
CACHE = "triton-cache"
TIMES = random.Random(0)
COMPILING = re.compile(r"/triton/(runtime/jit\.py:cache_key|compiler/compiler\.py:compile)$")
NO_CONFIG_COMPILES = ("No valid triton configs", "All triton configs are cached compile failures")
CHATTER = re.compile(
    r'^(///-|\[INFO\]|\[NOTE\]|.*Failed to run BiSheng).*|^loc\("[^"]*":\d+:\d+\): |(?s:Stack trace: .*)', re.M
)


class CompilationError(Exception):
    """The judge knows a compile error by this name."""


def set_variables() -> None:
    os.environ["PATH"] += ":/usr/local/bin:/usr/bin:/bin"  # For the host's C++ compiler.
    os.environ.update(TRITON_HOME=tempfile.mkdtemp(prefix="triton-"), TRITON_CACHE_DIR=CACHE)


def open_triton_ascend(tree: Path, tunes: bool) -> None:
    set_variables()
    if (tree / ".opsmith" / CACHE).is_dir():
        shutil.copytree(tree / ".opsmith" / CACHE, CACHE)
    testing = importlib.import_module("triton.testing")
    if not tunes:
        vars(testing)["do_bench"] = run_once


def run_once(call: Callable[[], Any], *unused: Any, quantiles: Any = None, **named: Any) -> Any:
    """For the autotuner in checked calls. Its flushes of the cache would use up all that the audit may read.

    Any config may be the fastest on another day, so the time is drawn, and each gets its turn at being checked.
    """
    call()
    time = 1 + TIMES.random()
    return [time] * len(quantiles) if quantiles else time


def name_compile_error(error: BaseException) -> BaseException:
    """triton-ascend refuses some kernels with a plain error, and buries its compiler's reason in progress notes."""
    places = [f"{frame.filename}:{frame.name}" for frame in traceback.extract_tb(error.__traceback__)]
    is_refused = any(map(COMPILING.search, places)) or str(error).startswith(NO_CONFIG_COMPILES)
    if not is_refused or isinstance(error, (OSError, MemoryError)):
        return error
    reasons = [error]
    while reasons[-1].__cause__ is not None and hasattr(reasons[-1], "src"):  # Each called kernel adds its own lines.
        reasons.append(reasons[-1].__cause__)
    lines = CHATTER.sub("", "\n".join(map(str, reasons))).splitlines()
    return CompilationError("\n".join(filter(str.strip, lines))).with_traceback(error.__traceback__)


def build_launcher() -> None:
    """Into the current folder. It includes PyTorch's headers, which is too slow to do while a card is held."""
    set_variables()
    driver = importlib.import_module("triton.backends.ascend.driver")
    try:
        helpers = driver.NPUUtils()
        if hasattr(driver, "get_runtime"):  # Before 3.6, each kernel had a launcher of its own.
            driver.get_runtime(helpers.get_so_path())
    except Exception as error:
        sys.exit(f"{type(error).__name__}: {error}")


if __name__ == "__main__":
    build_launcher()
