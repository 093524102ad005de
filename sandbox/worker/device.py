"""Opens the leased device, be it a card or the emulator, and collects what the runtime says about its faults."""

from __future__ import annotations

import ctypes
import functools
import importlib
import os
import re
import tempfile
import traceback
from pathlib import Path
from typing import Any, Callable

import torch

from . import exchange

LONGEST_KERNEL_SECONDS = 60  # The chip's own limit is 1091.
IS_CARD = "OPSMITH_DEVICE" in os.environ
LOG_FOLDER = Path(tempfile.gettempdir()) / "ascend-log"
if IS_CARD:
    os.environ.update(ASCEND_PROCESS_LOG_PATH=str(LOG_FOLDER), ASCEND_LOG_SYNC_SAVE="1")
    for kind in ("debug", "run"):  # If the runtime has to make them for a user with no name, it drops the first errors.
        (LOG_FOLDER / kind / "plog").mkdir(parents=True, exist_ok=True)
    os.chdir(tempfile.gettempdir())  # The runtime leaves files such as kernel_meta/ in the current folder.

torch_npu: Any = importlib.import_module("torch_npu")
npu: Any = torch_npu.npu
synchronize: Callable[[], None] = npu.synchronize


@functools.lru_cache(maxsize=None)
def runtime() -> ctypes.CDLL:
    if not IS_CARD:
        return ctypes.CDLL(f"{os.environ['ASCEND_HOME_PATH']}/lib64/libascendcl.so")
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


def physical_id() -> int | None:
    found = ctypes.c_int32()
    call = getattr(runtime(), "aclrtGetPhyDevIdByLogicDevId", None)
    return found.value if call and call(int(os.environ["OPSMITH_DEVICE"]), ctypes.byref(found)) == 0 else None


def open_device(kernel_seconds: int = LONGEST_KERNEL_SECONDS) -> bool:
    """Returns whether a kernel that hangs will be ended by the device."""
    if not IS_CARD:
        return False
    npu.set_device(int(os.environ["OPSMITH_DEVICE"]))
    torch.empty(1).to("npu")  # torch_npu sets a limit of its own as it makes its first stream.
    leased, found = int(os.environ["OPSMITH_PHYSICAL_DEVICE"]), physical_id()
    if found not in (leased, None):  # The driver may hand a new mount namespace a dead one's cards.
        raise RuntimeError(f"a jail for davinci{leased} got davinci{found}")
    return limit_kernel_time(min(kernel_seconds, LONGEST_KERNEL_SECONDS))


def is_virtual_card() -> bool:
    return hasattr(runtime(), "opsmith_virtual_card")


def logged_errors() -> list[str]:
    return [
        line
        for path in sorted(LOG_FOLDER.rglob("plog-*.log"))
        for line in path.read_text(errors="replace").splitlines()
        if line.startswith("[ERROR]")
    ]


def explain(error: BaseException, folder: Path) -> str:
    """The error and, on a card, the reason that the runtime and its log give."""
    text = exchange.explain(error, folder)
    if not IS_CARD:
        return text
    logged = logged_errors()
    reason = re.search(r"errorStr: ?(.*)", "\n".join([text, runtime_text("aclGetRecentErrMsg"), *logged]))
    lead = [f"device fault, errorStr: {reason[1][:300]}"] if reason else []
    return "\n".join([*lead, text[:2500], *(f"plog: {line[:400]}" for line in logged[:4])])


def describe_failure(error: BaseException, folder: Path) -> dict[str, str]:
    """`device_error` holds only words that the code under `folder` cannot have chosen."""
    files = [Path(frame.filename) for frame in traceback.extract_tb(error.__traceback__)]
    lacks_a_name = isinstance(error, AttributeError) and files[-1].parent == Path(torch_npu.__file__).parent
    words = [str(error)] if (lacks_a_name and not IS_CARD) or not any(folder in file.parents for file in files) else []
    try:
        synchronize()
    except Exception as fault:
        words.append(str(fault))
    if IS_CARD:
        # The task queue passes on whatever a candidate's own handler throws, so the runtime is asked directly.
        words = [text for text in words if "working operator name" not in text]
        words += [f"error code is {runtime().aclrtSynchronizeDevice()}", *logged_errors()[:20]]
    return {"error": explain(error, folder), "device_error": "\n".join(words)[:20000]}
