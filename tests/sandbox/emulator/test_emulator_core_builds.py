"""A source that chooses code by the kind of core is built for each kind, and each core runs its own build."""

import ctypes
import subprocess

import pytest
import torch
from emulator_harness import COMPILER, DEVICE_TO_HOST, HOST_TO_DEVICE, RESOURCES, runtime

SOURCE = """
#ifdef __DAV_C220_CUBE__
#define MARK 100
#else
#define MARK 200
#endif
#include "kernel_operator.h"
using namespace AscendC;
using Out = __gm__ int32_t*;
struct Wide { int64_t values[5]; };
__aicore__ inline int32_t mark() { return MARK + "@mark"[5]; }
template <int32_t kind> __aicore__ void process(Out out, int32_t add);
template <> __aicore__ inline void process<AIC>(Out out, int32_t add) {
  out[0] = mark() + add;
  CrossCoreSetFlag<2, PIPE_FIX>(3);
}
template <> __aicore__ inline void process<AIV>(Out out, int32_t add) {
  CrossCoreWaitFlag(3);
  out[1 + GetBlockIdx()] = out[0] + mark();
}
template <typename T> __global__ __aicore__ void by_flag(GM_ADDR out, Wide wide, T small) {
  process<g_coreType>((Out)out, wide.values[4] + small);
}
extern "C" __global__ __aicore__ void vector_only(GM_ADDR out, Wide, int8_t) {
#ifdef __DAV_C220_VEC__
  ((Out)out)[GetBlockIdx()] += mark();
#else
  ((Out)out)[2] = mark();
#endif
}
extern "C" { int initialised; }
static int counted = ++initialised;
extern "C" void run(int which, uint8_t* out) {
  const auto kernel = which == 0 ? by_flag<int8_t> : vector_only;
  opsmith::emulator::launch(kernel, 1)(out, Wide{{0, 0, 0, 0, 10}}, int8_t(-3));
}
"""
UNDECLARED = """#include "kernel_operator.h"
using namespace AscendC;
static __global__ __aicore__ void multiply(GM_ADDR out) {
  if ASCEND_IS_AIV return;
  LocalTensor<half> a(TPosition::A2, 0, 256), b(TPosition::B2, 0, 256);
  MmadParams sizes;
  sizes.m = sizes.n = sizes.k = 16;
  Mmad(LocalTensor<float>(TPosition::CO1, 0, 256), a, b, sizes);
  ++((__gm__ int32_t*)out)[0];
}
extern "C" void run(uint8_t* out) { opsmith::emulator::launch(multiply, 1)(out); }
"""


def kernelc(folder, source):
    (folder / "k.cpp").write_text(source)
    command = [RESOURCES / "bin/kernelc", *COMPILER, "-w", "-O1", "-x", "c++", "-c", "k.cpp", "-o", "k.o"]
    return subprocess.run(command, cwd=folder, text=True, capture_output=True).stderr


def load(folder, source):
    assert kernelc(folder, source) == ""
    link = [f"-L{RESOURCES}", f"-Wl,-rpath,{RESOURCES}", "-lopsmith_emulator"]
    subprocess.run([*COMPILER, "-shared", "k.o", *link, "-o", "k.so"], cwd=folder, check=True)
    return ctypes.CDLL(str(folder / "k.so"))


def result_of(function, *arguments):
    runtime.opsmith_device_reset()
    out, address = torch.zeros(3, dtype=torch.int32), runtime.opsmith_device_allocate(12)
    runtime.aclrtMemcpy(address, 12, out.data_ptr(), 12, HOST_TO_DEVICE)
    function(*arguments, ctypes.c_void_p(address))
    assert runtime.opsmith_device_fault() is None
    runtime.aclrtMemcpy(out.data_ptr(), 12, address, 12, DEVICE_TO_HOST)
    runtime.opsmith_device_free(address)
    return out.tolist()


def test_each_core_runs_its_own_build(tmp_path):
    library = load(tmp_path, SOURCE)
    assert ctypes.c_int.in_dll(library, "initialised").value == 1
    assert result_of(library.run, 0) == [107, 307, 307]
    assert result_of(library.run, 1) == [200, 0, 0]


def test_a_kernel_of_no_declared_type_gets_cube_cores_if_only_they_multiply(tmp_path):
    assert result_of(load(tmp_path, UNDECLARED).run) == [1, 0, 0]


def test_the_cube_build_keeps_the_device_compilers_rules(tmp_path):
    source = """#include "ascendc/language.hpp"
    __global__ __aicore__ void k(float f) {
    #ifndef __DAV_C220_VEC__
      f = f * 0.1;
    #endif
    }"""
    assert kernelc(tmp_path, source).startswith("k.cpp:4:13: error: double precision operation")


MIXED = """#include "kernel_operator.h"
using namespace AscendC;
template <int vectors> __global__ __mix__(1U, vectors) void count_cores(GM_ADDR out) {
  if ON_A_CUBE_CORE __atomic_fetch_add((int*)(uintptr_t)out, 1, __ATOMIC_RELAXED);
  else __atomic_fetch_add((int*)(uintptr_t)out + GetTaskRation(), 1, __ATOMIC_RELAXED);
}
extern "C" void run(uint8_t* out) { opsmith::emulator::launch(count_cores<VECTORS>, 3)(out); }
"""


@pytest.mark.parametrize(
    ("vectors", "test", "counts"), [(1, "ASCEND_IS_AIC", [3, 3, 0]), (2, "(g_coreType == AIC)", [3, 0, 6])]
)
def test_mix_gives_each_block_its_cores(tmp_path, vectors, test, counts):
    source = MIXED.replace("VECTORS", str(vectors)).replace("ON_A_CUBE_CORE", test)
    assert result_of(load(tmp_path, source).run) == counts
