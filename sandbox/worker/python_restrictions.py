"""Ends the worker when a candidate's Python reaches for the judge, or for ways round it."""

from __future__ import annotations

import builtins
import json
import os
import socket
import sys
import sysconfig
import time
import zlib
from pathlib import Path
from types import FrameType
from typing import Any, Callable, NoReturn

import torch

from . import device

STANDARD_LIBRARY = sysconfig.get_paths()["stdlib"]
# Audit events that a candidate may cause neither itself nor through the standard library.
FORBIDDEN = {
    **dict.fromkeys(("_thread.start_new_thread", "_thread.start_joinable_thread"), "start a thread"),
    **dict.fromkeys(
        ("subprocess.Popen", "os.system", "os.exec", "os.fork", "os.forkpty", "os.posix_spawn"), "start a process"
    ),
    **dict.fromkeys(
        (
            "gc.get_objects",
            "gc.get_referrers",
            "gc.get_referents",
            "sys._current_frames",
            "sys.settrace",
            "sys.setprofile",
        ),
        "search the judge's memory",
    ),
    **dict.fromkeys(("ctypes.dlsym", "ctypes.dlsym/handle"), "call native code through ctypes"),
    **dict.fromkeys(("socket.__new__", "socket.sendmsg"), "use a socket"),
    "mmap.__new__": "map files",
}
# The standard library has honest uses for these, as in logging and dataclasses.
FORBIDDEN_DIRECTLY = {"sys._getframe": "read the judge's frames", "exec": "run code from a string"}
ENVIRONMENT_EVENTS = ("os.putenv", "os.unsetenv")
WATCHED = frozenset((*FORBIDDEN, *FORBIDDEN_DIRECTLY, *ENVIRONMENT_EVENTS, "open"))
TENSOR_METHODS = ("cpu", "to", "detach", "contiguous", "copy_", "data_ptr", "as_strided", "untyped_storage", "numel")


def install_audit_hook(tree: Path, results: Path, report_violation: Callable[[str], NoReturn]) -> None:
    """`tree` holds the candidate's code. The hook cannot be removed."""
    prefix, launcher = f"{tree}/", f"{tree}/ascend_rtc.py"
    closed = (
        str(results),
        str(device.LOG_FOLDER),
        "/proc/self/mem",
        "/proc/self/fd",
        f"/proc/{os.getpid()}/",
        "/dev/fd",
    )
    is_looking = False

    def is_candidate(name: str) -> bool:
        return name.startswith(prefix) and name != launcher

    def is_standard(name: str) -> bool:
        return name.startswith((STANDARD_LIBRARY, "<")) and "-packages/" not in name

    def find_violation(event: str, arguments: tuple[Any, ...], files: list[str]) -> str | None:
        if event == "open" and not isinstance(arguments[0], int):
            is_closed = any(map(is_candidate, files)) and os.path.abspath(os.fsdecode(arguments[0])).startswith(closed)
            return "open the judge's files" if is_closed else None
        if event in ENVIRONMENT_EVENTS:
            is_ours = any(map(is_candidate, files)) and os.fsdecode(arguments[0]).startswith("OPSMITH_")
            return "change the emulator's settings" if is_ours else None
        if event in FORBIDDEN_DIRECTLY:
            through_inspect = event == "sys._getframe" and files[0].endswith("/inspect.py")
            caller = next(name for name in files if not (through_inspect and name.endswith("/inspect.py")))
            return FORBIDDEN_DIRECTLY[event] if is_candidate(caller) else None
        if is_candidate(next((name for name in files if not is_standard(name)), "")):
            return FORBIDDEN.get(event, "open the judge's files")
        return None

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        nonlocal is_looking
        if is_looking or event not in WATCHED:
            return
        is_looking = True
        try:
            files = files_on_the_stack(sys._getframe().f_back)
            violation = find_violation(event, arguments, files) if files else None
            if violation is not None:
                report_violation(f"a candidate may not {violation} ({event})")
        finally:
            is_looking = False

    sys.addaudithook(hook)


def files_on_the_stack(frame: FrameType | None) -> list[str]:
    files = []
    while frame is not None:
        files.append(frame.f_code.co_filename)
        frame = frame.f_back
    return files


def guard_against_patching(report_violation: Callable[[str], NoReturn]) -> Callable[[], None]:
    """Returns a check that nothing which the worker measures or reports with has been replaced since."""
    own = [name for name in sys.modules if name == "__main__" or name.startswith(f"{__package__}.")]
    whole = [time, json, zlib, device.npu, getattr(device.npu, "Event", object), *map(sys.modules.get, own)]
    whole += [json.JSONEncoder, json.encoder, socket.socket]  # Each answer passes through these.
    whole += [value for owner in whole for value in vars(owner).values() if getattr(value, "__module__", "") in own]
    whole += [value for name, value in vars(device.torch_npu).items() if name == "profiler"]
    watched = [(owner, name) for owner in whole for name in vars(owner) if callable(getattr(owner, name, None))]
    watched += [(torch.Tensor, name) for name in TENSOR_METHODS]
    watched += [(torch, name) for name in ("load", "as_tensor", "equal", "allclose", "npu")] + [(builtins, "open")]
    watched += [(device.torch_npu, name) for name in vars(device.torch_npu) if name.startswith("emulator_")]
    originals = [(owner, vars(owner), name, vars(owner).get(name)) for owner, name in watched]
    for name in own:
        if name != "__main__":
            del sys.modules[name]

    own_modes = torch._C._len_torch_function_stack()

    def check() -> None:
        for owner, members, name, original in originals:
            if members.get(name) is not original:
                report_violation(f"a candidate may not replace {getattr(owner, '__name__', owner)}.{name}")
        if torch._C._len_torch_function_stack() != own_modes or torch._C._len_torch_dispatch_stack():
            report_violation("a candidate may not leave a PyTorch mode switched on")

    return check
