"""Opens the leased device, be it a card or the emulator, and collects what the runtime says about its faults."""

from __future__ import annotations

import ctypes
import functools
import importlib
import os
import re
import tempfile
from pathlib import Path
from typing import Any

from . import exchange

IS_CARD = "OPSMITH_DEVICE" in os.environ
LOG_FOLDER = Path(tempfile.gettempdir()) / "ascend-log"
if IS_CARD:
    os.environ.update(ASCEND_PROCESS_LOG_PATH=str(LOG_FOLDER), ASCEND_LOG_SYNC_SAVE="1")
    os.chdir(tempfile.gettempdir())  # The runtime leaves files such as kernel_meta/ in the current folder.

torch_npu: Any = importlib.import_module("torch_npu")
npu: Any = torch_npu.npu


@functools.lru_cache(maxsize=None)
def runtime() -> ctypes.CDLL:
    try:
        return ctypes.CDLL("libacl_rt.so")
    except OSError:
        return ctypes.CDLL("libascendcl.so")


def runtime_text(function: str) -> str:
    call = getattr(runtime(), function)
    call.restype = ctypes.c_char_p
    return (call() or b"").decode(errors="replace")


def limit_kernel_time(seconds: int) -> bool:
    if hasattr(runtime(), "aclrtSetOpExecuteTimeOutV2"):
        granted = ctypes.c_uint64()
        if runtime().aclrtSetOpExecuteTimeOutV2(ctypes.c_uint64(seconds * 10**6), ctypes.byref(granted)) == 0:
            return True
    older_call = getattr(runtime(), "aclrtSetOpExecuteTimeOut", None)
    return older_call is not None and older_call(ctypes.c_uint32(seconds)) == 0


def open_device() -> bool:
    """Returns whether a kernel that hangs will be ended by the device."""
    limited = False
    if IS_CARD:
        npu.set_device(int(os.environ["OPSMITH_DEVICE"]))
        npu.synchronize()  # torch_npu starts lazily, and sets a limit of its own when it does.
        limited = limit_kernel_time(int(os.environ["OPSMITH_KERNEL_SECONDS"]))
    exchange.announce_start()
    return limited


def to_device(arguments: Any) -> Any:
    return exchange.map_tensors(arguments, lambda tensor: tensor.detach().to("npu"))


def explain(error: BaseException, folder: Path) -> str:
    """The error and, on a card, the reason that the runtime and its log give."""
    text = exchange.explain(error, folder)
    if not IS_CARD:
        return text
    logged = [
        line
        for path in sorted(LOG_FOLDER.rglob("plog-*.log"))
        for line in path.read_text(errors="replace").splitlines()
        if line.startswith("[ERROR]")
    ]
    reason = re.search(r"errorStr: ?(.*)", "\n".join([text, runtime_text("aclGetRecentErrMsg"), *logged]))
    lead = [f"device fault, errorStr: {reason[1][:300]}"] if reason else []
    return "\n".join([*lead, text[:2500], *(f"plog: {line[:400]}" for line in logged[:4])])
