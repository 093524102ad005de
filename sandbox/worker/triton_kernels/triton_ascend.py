"""Readies triton-ascend for a jail. As a program, it builds the parts of its launcher that all kernels share."""

from __future__ import annotations

import importlib
import os
import re
import shutil
import signal
import sys
import tempfile
import traceback
from pathlib import Path
from typing import Any, Callable, Dict

# Relative to the current folder. One part has another's path compiled into it, which must hold in each jail.
CACHE = "triton-cache"
MOST_COMPILER_RUNS = 3
KILLED = re.compile(r"\bKilled\b|\bSIGKILL\b")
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
    compiler = vars(importlib.import_module("triton.compiler"))
    compiler["compile"] = again_if_killed(compiler["compile"])
    if not tunes:
        take_configs_in_turn()


def again_if_killed(compile_kernel: Callable[..., Any]) -> Callable[..., Any]:
    """A compiler that the machine kills says nothing of the kernel, unless that happens each time."""

    def compile_again(*arguments: Any, **named: Any) -> Any:
        for _ in range(MOST_COMPILER_RUNS - 1):
            try:
                return compile_kernel(*arguments, **named)
            except Exception as error:
                was_killed = getattr(error.__cause__ or error.__context__, "returncode", 0) == -signal.SIGKILL
                if not was_killed and not KILLED.search(str(error)):
                    raise
        return compile_kernel(*arguments, **named)

    return compile_again


class NoCache(Dict[Any, Any]):
    def __contains__(self, key: object) -> bool:
        return False


def take_configs_in_turn() -> None:
    """Any config may be the fastest on another day, so in checked calls each launch is won by the next.

    None is timed, as the flushes of the cache would use up all that the audit may read.
    """
    autotuner = importlib.import_module("triton.runtime.autotuner").Autotuner
    prune = autotuner.prune_configs

    def starting_with_the_next(tuner: Any, arguments: Any) -> list[Any]:
        configs = list(prune(tuner, arguments))
        tuner.cache, tuner.turn = NoCache(), getattr(tuner, "turn", -1) + 1
        first = tuner.turn % max(len(configs), 1)
        return configs[first:] + configs[:first]

    def run_once(call: Callable[[], Any], *unused: Any, quantiles: Any = None, **named: Any) -> Any:
        call()
        return [1.0] * len(quantiles) if quantiles else 1.0

    autotuner.prune_configs = starting_with_the_next
    vars(importlib.import_module("triton.testing"))["do_bench"] = run_once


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
    except ImportError as error:
        if not str(error.path).endswith(".so"):  # Loading what it has built needs a driver, which a login node lacks.
            raise
    except Exception as error:
        sys.exit(f"{type(error).__name__}: {error}")


if __name__ == "__main__":
    build_launcher()
