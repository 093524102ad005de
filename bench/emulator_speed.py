"""Times the emulator against single-threaded PyTorch in one run, and the compilation of a kernel.

Usage: python bench/emulator_speed.py [BUILD]    Exits with 1 if a target is missed.
"""

from __future__ import annotations

import ctypes
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Callable

import torch

ELEMENTS = 16 << 20
RATIO_TARGET = 3.0
COMPILE_TARGET_SECONDS = 1.0
HOST_TO_DEVICE, DEVICE_TO_HOST = 1, 2

# The usual double-buffered pipeline, on 48 cores with tiles of 4096 floats.
KERNEL = """
#include "kernel_operator.h"
using namespace AscendC;
constexpr int64_t kTile = 4096;

__global__ __aicore__ void add(GM_ADDR x, GM_ADDR y, GM_ADDR z, int64_t count) {
  GlobalTensor<float> xs, ys, zs;
  xs.SetGlobalBuffer((__gm__ float*)x);
  ys.SetGlobalBuffer((__gm__ float*)y);
  zs.SetGlobalBuffer((__gm__ float*)z);
  TPipe pipe;
  TQue<TPosition::VECIN, 1> xq, yq;
  TQue<TPosition::VECOUT, 1> zq;
  pipe.InitBuffer(xq, 2, kTile * sizeof(float));
  pipe.InitBuffer(yq, 2, kTile * sizeof(float));
  pipe.InitBuffer(zq, 2, kTile * sizeof(float));
  const int64_t share = CeilDivision(count / kTile, GetBlockNum()) * kTile;
  for (int64_t at = GetBlockIdx() * share; at < min(count, (GetBlockIdx() + 1) * share); at += kTile) {
    LocalTensor<float> a = xq.AllocTensor<float>(), b = yq.AllocTensor<float>();
    DataCopy(a, xs[at], kTile);
    DataCopy(b, ys[at], kTile);
    xq.EnQue(a);
    yq.EnQue(b);
    a = xq.DeQue<float>();
    b = yq.DeQue<float>();
    LocalTensor<float> c = zq.AllocTensor<float>();
    Add(c, a, b, kTile);
    zq.EnQue(c);
    xq.FreeTensor(a);
    yq.FreeTensor(b);
    c = zq.DeQue<float>();
    DataCopy(zs[at], c, kTile);
    zq.FreeTensor(c);
  }
}

extern "C" void run(uint8_t* x, uint8_t* y, uint8_t* z, int64_t count) {
  opsmith::emulator::launch([](auto&... all) { add(all...); }, 48)(x, y, z, count);
}
"""


def best_seconds(work: Callable[[], object], tries: int) -> float:
    times = []
    for _ in range(tries):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def build_kernel(toolkit: Path, folder: Path) -> tuple[ctypes.CDLL, float]:
    """The kernel, and how long it takes to compile with the judge's flags and the device compiler's rules."""
    (folder / "add.cpp").write_text(KERNEL, encoding="utf-8")
    flags = ["-std=c++17", "-fPIC", "-O2", "-fno-strict-aliasing", f"-I{toolkit / 'include'}"]
    command = [str(toolkit / "bin/kernelc"), "clang++", *flags, "-c", "add.cpp", "-o", "add.o"]
    seconds = best_seconds(lambda: subprocess.run(command, cwd=folder, check=True), 5)
    link = ["clang++", "-shared", "add.o", f"-L{toolkit}", f"-Wl,-rpath,{toolkit}", "-lopsmith_emulator"]
    subprocess.run([*link, "-o", "add.so"], cwd=folder, check=True)
    return ctypes.CDLL(str(folder / "add.so")), seconds


def main() -> int:
    build = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[1] / "build"
    toolkit = build.resolve() / "lib/opsmith/emulator"
    acl = ctypes.CDLL(str(toolkit / "lib64/libascendcl.so"))
    acl.opsmith_device_allocate.restype = ctypes.c_void_p
    with tempfile.TemporaryDirectory() as folder:
        kernel, compile_seconds = build_kernel(toolkit, Path(folder))

    torch.set_num_threads(1)
    x, y, expected, result = torch.randn(4, ELEMENTS)
    size = ctypes.c_size_t(4 * ELEMENTS)
    device = [ctypes.c_void_p(acl.opsmith_device_allocate(size)) for _ in range(3)]
    for address, tensor in zip(device, (x, y)):
        acl.aclrtMemcpy(address, size, ctypes.c_void_p(tensor.data_ptr()), size, HOST_TO_DEVICE)

    baseline = best_seconds(lambda: torch.add(x, y, out=expected), 20)
    print(f"PyTorch, 1 thread: {baseline * 1e3:.1f} ms")
    ratios = []
    for threads in sorted({1, len(os.sched_getaffinity(0))}):
        os.environ["OPSMITH_EMULATOR_THREADS"] = str(threads)
        seconds = best_seconds(lambda: kernel.run(*device, ctypes.c_int64(ELEMENTS)), 20)
        ratios.append(seconds / baseline)
        print(f"emulator, {threads} thread(s): {seconds * 1e3:.1f} ms, {ratios[-1]:.2f}x (target {RATIO_TARGET:.0f}x)")
    acl.aclrtMemcpy(ctypes.c_void_p(result.data_ptr()), size, device[2], size, DEVICE_TO_HOST)
    if not torch.equal(result, expected):
        sys.exit("the emulator's sum is wrong")
    idle = best_seconds(lambda: kernel.run(*device, ctypes.c_int64(0)), 20)
    print(f"a launch of 48 blocks with no work: {idle * 1e3:.2f} ms")
    print(f"compiling the kernel: {compile_seconds:.2f} s (target {COMPILE_TARGET_SECONDS:.0f} s)")
    return int(min(ratios) > RATIO_TARGET or compile_seconds > COMPILE_TARGET_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
