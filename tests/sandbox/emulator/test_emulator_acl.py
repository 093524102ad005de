"""The calls of ACL that hosts make around a launch."""

import ctypes
import time

import torch
from emulator_harness import DEVICE_TO_HOST, runtime


def test_halves_are_converted_as_pytorch_does():
    runtime.aclFloatToFloat16.restype, runtime.aclFloat16ToFloat.restype = ctypes.c_uint16, ctypes.c_float
    values = torch.tensor([0.1, -2049.0, 3e-7, 7e4])
    halves = [runtime.aclFloatToFloat16(ctypes.c_float(value)) for value in values.tolist()]
    assert [runtime.aclFloat16ToFloat(bits) for bits in halves] == values.half().tolist()


def test_a_context_events_and_an_asynchronous_fill():
    runtime.opsmith_device_reset()
    context, start, end, milliseconds = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_float()
    assert runtime.aclrtCreateContext(ctypes.byref(context), 1) != 0
    assert runtime.aclrtCreateContext(ctypes.byref(context), 0) == runtime.aclrtDestroyContext(context) == 0
    for event in (start, end):
        assert runtime.aclrtCreateEvent(ctypes.byref(event)) == runtime.aclrtRecordEvent(event, None) == 0
        time.sleep(0.002)
    assert runtime.aclrtEventElapsedTime(ctypes.byref(milliseconds), start, end) == 0
    assert milliseconds.value >= 2
    assert runtime.aclrtDestroyEvent(start) == runtime.aclrtDestroyEvent(end) == 0

    address, result = runtime.opsmith_device_allocate(4), torch.zeros(4, dtype=torch.uint8)
    assert runtime.aclrtMemsetAsync(ctypes.c_void_p(address), ctypes.c_size_t(4), 9, ctypes.c_size_t(4), None) == 0
    runtime.aclrtMemcpy(result.data_ptr(), 4, address, 4, DEVICE_TO_HOST)
    runtime.opsmith_device_free(address)
    assert result.tolist() == [9] * 4
