"""Compares the work that the emulator counts for each kind of call with the time that it takes, on one thread.

Usage: python bench/emulator_work.py [BUILD]    Exits with 1 if a ratio is outside 0.2 to 3.
"""

from __future__ import annotations

import ctypes
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LOWEST_RATIO, HIGHEST_RATIO = 0.2, 3.0
NOMINAL_SECONDS = 0.1
BYTES = 64 << 20

VECTOR = """TBuf<> buffer; pipe.InitBuffer(buffer, 128 << 10);
TQue<TPosition::VECIN, 1> queue; pipe.InitBuffer(queue, 1, 32768);
auto x = buffer.Get<float>(), y = x[8192], z = x[16384]; auto h = x[24576].ReinterpretCast<half>();
auto bits = z.ReinterpretCast<uint8_t>(); auto places = z.ReinterpretCast<uint32_t>();
CreateVecIndex(x, 1.0f, 16384); Duplicate(z, 0.0f, 16384);"""
CUBE = """LocalTensor<half> l1(TPosition::A1, 0, 16384), a(TPosition::A2, 0, 16384), b(TPosition::B2, 0, 16384);
LocalTensor<float> c(TPosition::CO1, 0, 16384);"""
MATMUL = """using In = MatmulType<TPosition::GM, CubeFormat::ND, float>; MatmulImpl<In, In, In> mm; TCubeTiling t;
t.M = t.N = t.Ka = t.Kb = t.singleCoreM = t.singleCoreN = t.singleCoreK = 512; mm.Init(&t);
mm.SetTensorA(g); mm.SetTensorB(g);"""
COPY_IN = "auto t = queue.AllocTensor<float>(); DataCopy(t, g[i % 2000 * {0}], {0}); queue.EnQue(t); "
COPY_IN += "queue.FreeTensor(queue.DeQue<float>())"
# What a kernel sets up, and the body of its loop.
KINDS = {
    "GetValue in global memory": (VECTOR, "sum += g.GetValue(i % 65536)"),
    "SetValue in global memory": (VECTOR, "g.SetValue(i % 65536, 0)"),
    "GetValue and SetValue in UB": (VECTOR, "y.SetValue(i % 4096, x.GetValue(i % 4096))"),
    "a small Add and a GetValue": (VECTOR, "Add(y, x, x, 64); sum += y.GetValue(0)"),
    "a queued copy of 32 bytes": (VECTOR, COPY_IN.format(8)),
    "a queued copy of 32 KiB": (VECTOR, COPY_IN.format(8192)),
    "Add of 8": (VECTOR, "Add(y, x, x, 8)"),
    "Add of 8192": (VECTOR, "Add(z, x, y, 8192)"),
    "Add of half": (VECTOR, "Add(h, h, h, 8192)"),
    "Add with strides": (VECTOR, "Add(z, x, y, 64, 64, {1, 1, 0, 8, 8, 1})"),
    "Exp": (VECTOR, "Exp(y, z, 8192)"),
    "Sin": (VECTOR, "Sin(y, x, 8192)"),
    "Cast": (VECTOR, "Cast(h, x, RoundMode::CAST_RINT, 8192)"),
    "Compare and Select": (VECTOR, "Compare(bits, x, y, CMPMODE::LT, 8192); Select(y, bits, x, y, SELMODE(2), 8192)"),
    "ReduceSum": (VECTOR, "ReduceSum(y, x, z, 8192)"),
    "ReduceMax": (VECTOR, "ReduceMax(y, x, z, 8192)"),
    "Gather": (VECTOR, "Gather(y, x, places, 0, 8192)"),
    "Sort32": (VECTOR, "Sort32(y, x, places, 128)"),
    "SyncAll": (VECTOR, "SyncAll()"),
    "a copy to NZ": (
        CUBE,
        "DataCopy(l1, halves, Nd2NzParams{1, 128, 128, 0, 128, 128, 1, 0}); PipeBarrier<PIPE_ALL>()",
    ),
    "LoadData": (CUBE, "LoadData(a, l1, LoadData2DParams{0, 64, 1})"),
    "Mmad": (CUBE, "Mmad(c, a, b, MmadParams(128, 128, 128, 0, false, true))"),
    "Fixpipe": (CUBE, "Fixpipe(g, c, FixpipeParamsV220(128, 128, 128, 128, false))"),
    "Matmul": (MATMUL, "mm.IterateAll(g[1 << 20])"),
}
KERNEL = """
__global__ __aicore__ void kernel{index}(GM_ADDR memory) {{
  TPipe pipe; GlobalTensor<float> g; g.SetGlobalBuffer((__gm__ float*)memory); auto halves = g.ReinterpretCast<half>();
  {setup}
  float sum = 0;
  for (uint32_t i = 0; i != ~0U; ++i) {{ {body}; }}
  g.SetValue(0, sum);
}}
extern "C" void run{index}(uint8_t* memory) {{ opsmith::emulator::launch(kernel{index}, 1)(memory); }}
"""


def build_kernels(toolkit: Path, folder: Path) -> ctypes.CDLL:
    kernels = (KERNEL.format(index=index, setup=setup, body=body) for index, (setup, body) in enumerate(KINDS.values()))
    source = '#include "lib/matmul_intf.h"\nusing namespace AscendC;\n' + "".join(kernels)
    flags = ["-std=c++17", "-w", "-fPIC", "-O2", "-fno-strict-aliasing", f"-I{toolkit / 'include'}", "-shared"]
    link = [f"-L{toolkit}", f"-Wl,-rpath,{toolkit}", "-lopsmith_emulator", "-o", str(folder / "kinds.so")]
    subprocess.run(["clang++", *flags, "-xc++", "-", *link], input=source, text=True, check=True)
    return ctypes.CDLL(str(folder / "kinds.so"))


def main() -> int:
    build = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[1] / "build"
    toolkit = build.resolve() / "lib/opsmith/emulator"
    os.environ["OPSMITH_EMULATOR_THREADS"] = "1"
    acl = ctypes.CDLL(str(toolkit / "lib64/libascendcl.so"))
    acl.opsmith_device_allocate.restype = ctypes.c_void_p
    acl.opsmith_device_fault.restype = ctypes.c_char_p
    with tempfile.TemporaryDirectory() as folder:
        kernels = build_kernels(toolkit, Path(folder))
    size = ctypes.c_size_t(BYTES)
    memory = ctypes.c_void_p(acl.opsmith_device_allocate(size))
    acl.aclrtMemset(memory, size, 0, size)

    ratios = []
    for index, kind in enumerate(KINDS):
        acl.opsmith_device_reset()
        acl.opsmith_device_limit_work(ctypes.c_uint64(0), ctypes.c_double(NOMINAL_SECONDS))
        start = time.process_time()
        getattr(kernels, f"run{index}")(memory)
        ratios.append((time.process_time() - start) / NOMINAL_SECONDS)
        fault = (acl.opsmith_device_fault() or b"no fault").decode()
        if "ran out of time" not in fault:
            sys.exit(f"{kind} did not reach the limit: {fault}")
        print(f"{kind:30} {ratios[-1]:.2f} s of CPU for each counted second")
    return int(min(ratios) < LOWEST_RATIO or max(ratios) > HIGHEST_RATIO)


if __name__ == "__main__":
    sys.exit(main())
