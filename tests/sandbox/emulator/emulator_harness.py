"""Compiles snippets of AscendC into kernels, and runs them on CPU tensors through the runtime's C API."""

import ctypes
import fcntl
import hashlib
import os
import subprocess
from pathlib import Path

import torch

BUILD = Path(os.environ.get("OPSMITH_BUILD", Path(__file__).resolve().parents[3] / "build"))
RESOURCES = BUILD.resolve() / "lib" / "opsmith" / "emulator"
COMPILER = ["clang++", "-std=c++17", "-fPIC", "-fno-strict-aliasing", f"-I{RESOURCES / 'include'}"]
HOST_TO_DEVICE, DEVICE_TO_HOST = 1, 2

DTYPES = {
    "half": torch.float16,
    "bfloat16_t": torch.bfloat16,
    "float": torch.float32,
    "int8_t": torch.int8,
    "uint8_t": torch.uint8,
    "int16_t": torch.int16,
    "int32_t": torch.int32,
    "int64_t": torch.int64,
}

torch.set_num_threads(1)  # Some tests count threads.

runtime = ctypes.CDLL(str(RESOURCES / "lib64" / "libascendcl.so"))
runtime.opsmith_device_allocate.restype = ctypes.c_void_p
runtime.opsmith_device_allocate.argtypes = [ctypes.c_size_t]
runtime.opsmith_device_free.argtypes = [ctypes.c_void_p]
runtime.opsmith_device_fault.restype = ctypes.c_char_p
runtime.opsmith_device_report.restype = ctypes.c_char_p
runtime.opsmith_device_report.argtypes = [ctypes.c_char_p, ctypes.c_uint64, ctypes.c_size_t]
runtime.opsmith_device_limit_work.argtypes = [ctypes.c_uint64, ctypes.c_double]
runtime.opsmith_device_seconds_of_work.restype = ctypes.c_double
runtime.aclrtMemcpy.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]

# A snippet sees its tensors as gm<T>(i), or copied into UB as ub<T>(i), and its integers as p[i].
PRELUDE = """
#include "lib/matmul_intf.h"
#include "tiling/tiling_api.h"
using namespace AscendC;
struct Arguments {
  uint8_t* tensors[4];
  int64_t bytes[4];
  int32_t p[12];
};
struct Snippet : Arguments {
  TPipe pipe;
  LocalTensor<uint8_t> mirrors[4];
  template <typename T> GlobalTensor<T> gm(int i) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(tensors[i]));
    return tensor;
  }
  template <typename T, TPosition position = TPosition::VECCALC> LocalTensor<T> fresh(uint32_t elements) {
    TBuf<position> buffer;
    pipe.InitBuffer(buffer, elements * sizeof(T));
    return buffer.template Get<T>();
  }
  template <typename T> LocalTensor<T> ub(int i) {
    if (mirrors[i].GetSize() == 0) {
      mirrors[i] = fresh<uint8_t>(bytes[i]);
      DataCopyPad(mirrors[i], gm<uint8_t>(i), DataCopyExtParams(1, bytes[i], 0, 0, 0), {});
      PipeBarrier<PIPE_ALL>();
    }
    return mirrors[i].ReinterpretCast<T>();
  }
  ~Snippet() {
    PipeBarrier<PIPE_ALL>();
    for (int i = 0; i < 4; ++i) {
      if (mirrors[i].GetSize() > 0) DataCopyPad(gm<uint8_t>(i), mirrors[i], DataCopyExtParams(1, bytes[i], 0, 0, 0));
    }
  }
};
"""

KERNEL = """
struct Snippet{index} : Snippet {{ void run() {{
#line 1 "snippet.cpp"
{body}
}} }};
__global__ __aicore__ void kernel{index}(Arguments arguments, GM_ADDR) {{ Snippet{index}{{{{arguments}}}}.run(); }}
extern "C" void launch{index}(int blocks, const Arguments* arguments, uint8_t* extra) {{
  opsmith::emulator::launch([](auto&... all) {{ kernel{index}(all...); }}, blocks, nullptr, nullptr)(*arguments, extra);
}}
"""


class Arguments(ctypes.Structure):
    _fields_ = [("tensors", ctypes.c_void_p * 4), ("bytes", ctypes.c_int64 * 4), ("p", ctypes.c_int32 * 12)]


class KernelFault(Exception):
    pass


def source_of(bodies):
    return PRELUDE + "".join(KERNEL.format(index=index, body=body.strip()) for index, body in enumerate(bodies))


def compile_once(source):
    """Test processes share the library, or the compiler's errors."""
    headers = b"".join(path.read_bytes() for path in sorted((RESOURCES / "include").rglob("*.h*")))
    path = BUILD / "cache" / "test-kernels" / hashlib.sha256(source.encode() + headers).hexdigest()
    path.parent.mkdir(parents=True, exist_ok=True)
    library, log = path.with_suffix(".so"), path.with_suffix(".log")
    with path.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not log.exists():
            link = [f"-L{RESOURCES}", f"-Wl,-rpath,{RESOURCES}", "-lopsmith_emulator"]
            command = [*COMPILER, "-w", "-shared", "-xc++", "-", *link, "-o", library]
            log.write_text(subprocess.run(command, input=source, text=True, capture_output=True).stderr)
    assert library.exists(), log.read_text()
    return library


class Kernels:
    """Collects a module's snippets while it is imported, and compiles them together on first use."""

    def __init__(self):
        self._bodies = []
        self._library = None

    def add(self, body):
        index = len(self._bodies)
        self._bodies.append(body)
        return lambda *tensors, **options: self._run(index, tensors, **options)

    def _load(self):
        if self._library is None:
            self._library = ctypes.CDLL(str(compile_once(source_of(self._bodies))))
        return self._library

    def _run(self, index, tensors, p=(), blocks=1, extra_pointer=None, reset=True, hazards=False):
        """Returns the first tensor as the kernel left it. It must leave no hazard, unless `hazards` allows them."""
        launch = getattr(self._load(), f"launch{index}")
        if reset:
            runtime.opsmith_device_reset()
        tensors = [tensor.contiguous() for tensor in tensors]
        arguments = Arguments(p=tuple(p))
        try:
            for slot, tensor in enumerate(tensors):
                size = arguments.bytes[slot] = tensor.numel() * tensor.element_size()
                arguments.tensors[slot] = runtime.opsmith_device_allocate(size)
                runtime.aclrtMemcpy(arguments.tensors[slot], size, tensor.data_ptr(), size, HOST_TO_DEVICE)
            launch(blocks, ctypes.byref(arguments), ctypes.c_void_p(extra_pointer))
            if runtime.opsmith_device_fault():
                raise KernelFault(runtime.opsmith_device_fault().decode())
            assert hazards or reports("hazards") == []
            result = torch.empty_like(tensors[0])
            size = arguments.bytes[0]
            assert runtime.aclrtMemcpy(result.data_ptr(), size, arguments.tensors[0], size, DEVICE_TO_HOST) == 0
            return result
        finally:
            for address in arguments.tensors:
                runtime.opsmith_device_free(address)


def reports(concern):
    found = (runtime.opsmith_device_report(concern.encode(), 0, index) for index in range(100))
    return [report.decode() for report in found if report]


def take_notes():
    """All reports on the latest kernel."""
    return reports("notes") + reports("warnings") + reports("hazards")


def random_tensor(rng, shape, type_name="float", scale=3):
    """`rng` is a random.Random, so that one seed fixes both sizes and values."""
    generator = torch.Generator().manual_seed(rng.getrandbits(32))
    dtype = DTYPES[type_name]
    shape = (shape,) if isinstance(shape, int) else shape
    if dtype.is_floating_point:
        return (torch.randn(shape, generator=generator) * scale).to(dtype)
    return torch.randint(torch.iinfo(dtype).min, torch.iinfo(dtype).max, shape, generator=generator, dtype=dtype)


def pack_int4(levels):
    levels = levels.to(torch.int8)
    return levels[..., ::2] & 15 | levels[..., 1::2] << 4


def size_of(type_name):
    return torch.empty(0, dtype=DTYPES[type_name]).element_size()


def assert_same(actual, expected, rtol=0.0, atol=0.0):
    torch.testing.assert_close(actual, expected.to(actual.dtype), rtol=rtol, atol=atol, equal_nan=True)
