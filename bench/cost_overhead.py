"""How much the cost model slows the emulator, against a build from before it had one.

Usage: python bench/cost_overhead.py EARLIER_BUILD [BUILD]    Exits with 1 if the target is missed.
"""

from __future__ import annotations

import ctypes
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from emulator_speed import KERNEL as ADD

TARGET = 1.25
ELEMENTS = 4 << 20
TRIES = 9

LOOP = """
#include "lib/matmul_intf.h"
#include "tiling/tiling_api.h"
using namespace AscendC;
__global__ __aicore__ void work(GM_ADDR x, GM_ADDR y, GM_ADDR z, int64_t count, TCubeTiling tiling) {
  GlobalTensor<float> xs, ys, zs;
  xs.SetGlobalBuffer((__gm__ float*)x);
  ys.SetGlobalBuffer((__gm__ float*)y);
  zs.SetGlobalBuffer((__gm__ float*)z);
  TPipe pipe;
  BODY
}
extern "C" void run(uint8_t* x, uint8_t* y, uint8_t* z, int64_t count) {
  TCubeTiling tiling;
  matmul_tiling::MatmulApiTiling tiler;
  tiler.SetShape(512, 512, 512);
  tiler.GetTiling(tiling);
  opsmith::emulator::launch([](auto&... all) { work(all...); }, 1)(x, y, z, count, tiling);
}
"""
KERNELS = {
    "vector, tiles of 16 KiB": ADD,
    "vector, tiles of 256 bytes": ADD.replace("kTile = 4096", "kTile = 64"),
    "GetValue on global memory": LOOP.replace(
        "BODY",
        """for (int64_t i = 0; i + 9 < count; ++i) {
             float sum = 0;
             for (int k = 0; k < 9; ++k) sum += xs.GetValue(i + k) * ys.GetValue(k);
             zs.SetValue(i, sum);
           }""",
    ),
    "GetValue on UB": LOOP.replace(
        "BODY",
        """TBuf<> buffer;
           pipe.InitBuffer(buffer, 4096 * 4);
           LocalTensor<float> tile = buffer.Get<float>();
           for (int64_t at = 0; at < count; at += 4096) {
             DataCopy(tile, xs[at], 4096);
             PipeBarrier<PIPE_ALL>();
             for (int i = 1; i < 4096; ++i) tile.SetValue(i, tile.GetValue(i - 1) + tile.GetValue(i));
             PipeBarrier<PIPE_ALL>();
             DataCopy(zs[at], tile, 4096);
             PipeBarrier<PIPE_ALL>();
           }""",
    ),
    "raw pointers": LOOP.replace(
        "BODY",
        """for (int64_t i = 1; i < count; ++i)
             ((__gm__ float*)z)[i] = ((__gm__ float*)z)[i - 1] + ((__gm__ float*)x)[i];""",
    ),
    "Matmul": LOOP.replace(
        "BODY",
        """using Floats = MatmulType<TPosition::GM, CubeFormat::ND, float>;
           MatmulImpl<Floats, Floats, Floats> product;
           product.Init(&tiling);
           product.SetTensorA(xs);
           product.SetTensorB(ys);
           product.IterateAll(zs);""",
    ),
}


def cpu_seconds(build: Path, source: str) -> float:
    """In a process of its own, since both builds' libraries have one name."""
    toolkit = build.resolve() / "lib/opsmith/emulator"
    os.environ["OPSMITH_EMULATOR_THREADS"] = "1"
    acl = ctypes.CDLL(str(toolkit / "lib64/libascendcl.so"))
    acl.opsmith_device_allocate.restype = ctypes.c_void_p
    acl.opsmith_device_fault.restype = ctypes.c_char_p
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "k.cpp").write_text(source, encoding="utf-8")
        flags = ["-std=c++17", "-fPIC", "-O2", "-fno-strict-aliasing", "-shared", f"-I{toolkit / 'include'}"]
        link = [f"-L{toolkit}", f"-Wl,-rpath,{toolkit}", "-lopsmith_emulator", "-o", "k.so"]
        subprocess.run([str(toolkit / "bin/kernelc"), "clang++", *flags, "k.cpp", *link], cwd=folder, check=True)
        kernel = ctypes.CDLL(f"{folder}/k.so")
    size = ctypes.c_size_t(4 * ELEMENTS)
    tensors = [ctypes.c_void_p(acl.opsmith_device_allocate(size)) for _ in range(3)]
    for tensor in tensors:
        acl.aclrtMemset(tensor, size, 0, size)
    times = []
    for _ in range(TRIES):
        start = time.process_time()
        kernel.run(*tensors, ctypes.c_int64(ELEMENTS))
        times.append(time.process_time() - start)
    if fault := acl.opsmith_device_fault():
        raise RuntimeError(fault.decode())
    return min(times)


def measure(build: Path, source: str) -> float:
    with ProcessPoolExecutor(1) as process:
        return process.submit(cpu_seconds, build, source).result()


def main() -> int:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    builds = Path(sys.argv[1]), Path(sys.argv[2]) if len(sys.argv) > 2 else Path(__file__).parents[1] / "build"
    ratios = []
    for name, source in KERNELS.items():
        before, now = (measure(build, source) for build in builds)
        ratios.append(now / before)
        print(f"{name:28}{before * 1e3:8.1f} ms{now * 1e3:8.1f} ms{ratios[-1]:6.2f}x")
    print(f"median {statistics.median(ratios):.2f}x, most {max(ratios):.2f}x (target {TARGET}x)")
    return int(max(ratios) > TARGET)


if __name__ == "__main__":
    sys.exit(main())
