"""Stands in for the vendor's torch_npu on cards: the emulator's device, with a driver, faults and operators of its own.

A card is a file named like its node, which holds its state as JSON.
"""

import contextlib
import fcntl
import json
import os
import time
from pathlib import Path

os.environ["TORCH_DEVICE_BACKEND_AUTOLOAD"] = "0"  # Or PyTorch would import this module in the middle of itself.

import emulated_npu
import torch

from . import profiler

npu = emulated_npu.npu
_finish_kernels = npu.synchronize
_card = {}


def _can_open(node):
    try:
        os.close(os.open(node, os.O_RDWR))
    except OSError:
        return False
    return True


def _set_device(index):
    nodes = [node for node in (f"{os.environ['STAND_IN_DEV']}/davinci{n}" for n in range(16)) if _can_open(node)]
    if "ASCEND_RT_VISIBLE_DEVICES" in os.environ:
        nodes = nodes[int(os.environ["ASCEND_RT_VISIBLE_DEVICES"]) :][:1]
    if index >= len(nodes):
        raise RuntimeError(f"aclrtSetDevice failed, error code is 107001: input data range [0-{len(nodes)})")
    node = _card["node"] = os.open(nodes[index], os.O_RDWR)
    try:
        fcntl.flock(node, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.write(node, b"two holders at once")  # Spoils the state, which the test then cannot read.
        raise
    _card.update(json.loads(os.read(node, 4096)))
    _card["opens"] += 1
    os.pwrite(node, json.dumps(_card).encode(), 0)
    if _card.get("busy"):
        raise RuntimeError("aclrtSetDevice failed, error code is 507033: the device is used")


@contextlib.contextmanager
def _side_stream(stream):
    """Its work takes 20 ms, for which an event does not wait."""
    yield
    _card["side_seconds"] = 0.02


def _synchronize(device=None):
    time.sleep(_card.pop("side_seconds", 0))
    try:
        _finish_kernels()
    except RuntimeError as fault:
        if "WaitFlag" in str(fault):  # The emulator sees at once what the chip finds out by its time limit.
            raise RuntimeError("AclrtSynchronizeDevice failed, error code is 507034") from None
        log = Path(os.environ["ASCEND_PROCESS_LOG_PATH"]) / f"debug/plog/plog-{os.getpid()}_1.log"
        log.parent.mkdir(parents=True, exist_ok=True)
        text = "[INFO] noise\n[ERROR] RUNTIME EZ9999 core 3, errorStr: the ub address out of bounds\n"
        if os.environ.get("ASCEND_SLOG_PRINT_TO_STDOUT") == "1":
            print(text, flush=True)
        elif not _card.get("loses_its_log"):
            log.write_text(text)
        raise RuntimeError("AclrtSynchronizeDevice failed, error code is 507035") from None
    _require_life(emulated_npu.emulator_counters()["launches"] > 0)
    profiler.note_launches(emulated_npu.emulator_counters()["launches"])


def _require_life(has_worked=True):
    if not _card:
        _set_device(0)
    if has_worked and _card["opens"] >= _card.get("dies_at", 10**9):
        raise RuntimeError("error code is 207001: memory exhausted")


class _Event:
    def __init__(self, enable_timing=False):
        self.enable_timing = enable_timing

    def record(self):
        self.time = time.perf_counter()

    def elapsed_time(self, end):
        assert self.enable_timing
        return 1000 * (end.time - self.time)


def _built_in(operator):
    name = str(operator).split(".")[1].title().replace("_", "")

    def run(*arguments, **options):
        _require_life()
        profiler.note_kernel(f"aclnn{name}_{name}AiCore_{name}", arguments[0].shape, profiler.BUILT_IN_MICROSECONDS)
        with torch._C._DisableTorchDispatch():
            on_host = [value.cpu() if isinstance(value, torch.Tensor) else value for value in arguments]
            return operator(*on_host, **options).to("npu")

    return run


def autoload():
    """PyTorch calls this entry point as it is imported, and importing this module is all it takes."""


def _flush(tensor):
    profiler.note_kernel("Invert", tensor.shape, 999)
    return tensor


npu.set_device, npu.synchronize, npu.Event, npu.stream = _set_device, _synchronize, _Event, _side_stream
npu_leaky = _built_in(torch.ops.aten.leaky_relu.default)
_operators = torch.library.Library("aten", "IMPL")
_operators.impl("abs", _built_in(torch.ops.aten.abs.default), "PrivateUse1")
_operators.impl("add.Tensor", _built_in(torch.ops.aten.add.Tensor), "PrivateUse1")
_operators.impl("mul.Tensor", _built_in(torch.ops.aten.mul.Tensor), "PrivateUse1")
_operators.impl("leaky_relu", npu_leaky, "PrivateUse1")
_operators.impl("bitwise_not_", _flush, "PrivateUse1")
_own_operators = torch.library.Library("npu", "FRAGMENT")
_own_operators.define("npu_dtype_cast(Tensor self, ScalarType dtype) -> Tensor")
_own_operators.impl("npu_dtype_cast", lambda tensor, dtype: tensor.to(dtype), "PrivateUse1")
