"""The lock on the emulator's controls, and its watchdog. Both last for a process, so each test has its own."""

import subprocess
import sys

import pytest
from emulator_harness import RESOURCES

LOCKED = f"""
import ctypes, time
device = ctypes.CDLL("{RESOURCES}/lib64/libascendcl.so")
for name in ("limit_work", "select_chip", "begin_estimate"):
    getattr(device, f"opsmith_device_{{name}}").restype = ctypes.c_bool
def limit(key, seconds):
    return device.opsmith_device_limit_work(ctypes.c_uint64(key), ctypes.c_double(seconds))
assert limit(77, 0.5)
"""
# A launch of no blocks is a fault.
MEDDLING = """
import os
assert not limit(0, 0) and not limit(78, 0) and limit(77, 0)
assert not device.opsmith_device_begin_estimate(ctypes.c_uint64(78), True, False)
os.environ["OPSMITH_EMULATOR_SOC"] = "Ascend910B4"
assert not device.opsmith_device_select_chip(b"Ascend910B4")
device.opsmith_device_chip.restype = ctypes.c_char_p
assert device.opsmith_device_chip() == b"Ascend910B2"
request = (ctypes.c_char_p * 16)(b"host.cpp")
device._ZN7opsmith8emulator10run_launchERKNS0_13LaunchRequestE(request)
device.opsmith_device_reset()
assert device.aclrtSynchronizeDevice() == 507035
"""


def run_locked(code):
    return subprocess.run([sys.executable, "-c", LOCKED + code], capture_output=True, text=True, timeout=120)


def test_only_the_first_key_works_the_controls():
    result = run_locked(MEDDLING)
    assert result.returncode == 0, result.stderr


def test_the_runtimes_state_is_not_exported():
    command = ["nm", "-DC", "--defined-only", RESOURCES / "libopsmith_emulator.so"]
    exported = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "emulator::wait_flag(" in exported
    assert [name for name in ("current_core", "Pipeline::", "set_work_limit", "set_watchdog") if name in exported] == []


@pytest.mark.parametrize(("code", "words"), [("while True: pass", "in the host code"), ("time.sleep(100)", "slept")])
def test_the_watchdog_ends_a_host_that_hangs(code, words):
    result = run_locked(code)
    assert result.returncode == 124
    assert words in result.stderr
