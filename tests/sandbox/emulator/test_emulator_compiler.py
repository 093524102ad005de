"""kernelc refuses what the device compiler refuses, in its words, and explains unknown names."""

import re
import subprocess

import pytest
from emulator_harness import COMPILER, RESOURCES

HEAD = """#include "lib/matmul_intf.h"
#include <math.h>
#include <algorithm>
using namespace AscendC;
float unmarked(float x) { return x; }
constexpr float folded(float x) { return x * 2; }
struct Sizes { uint32_t count = 0; };
__aicore__ inline void take(float* pointer) {}
float (*const table[])(float) = {unmarked};
extern "C" float __hidden(float);
#define QUEUE(depth) TPipe pipe; TQue<TPosition::VECIN, depth> q; pipe.InitBuffer(q, 1, 32)
"""
KERNEL = "__global__ __aicore__ void k{}(GM_ADDR p, float f, uint32_t u, Sizes s, LocalTensor<float> t) {{ {}; }}\n"
LAUNCH = "void go_{0}() {{ opsmith::emulator::launch([&](auto&... all) {{ {0}(all...); }}, 1)({1}); }}\n"
UNSIGNED = "cast between floating and unsigned integer variable is not allowed in aicore function"
DOUBLE = "double precision operation is not allowed in aicore function"
HOST = "call to [host] function from [aicore] function"
UNEMULATED = "this form is real, but is not in the emulator"
MATMUL = "using M = MatmulType<TPosition::GM, CubeFormat::ND, float>; Matmul<M, M, M>()"

# Each batch is compiled as one file.
REFUSED = [
    {
        "f = static_cast<float>(u)": UNSIGNED,
        "f = 1.0f / (float)s.count": UNSIGNED,
        "f = float(u + 1)": UNSIGNED,
        "u = (uint32_t)(f * 2)": UNSIGNED,
        "f = f * 0.1": DOUBLE,
    },
    {
        "double d = static_cast<double>(f)": "cast to/from double precision floating variable is not allowed",
        "f = expf(f)": "no matching function for call to 'expf'",
        "f = std::tanh(f)": HOST,
        "TPipe pipe; f = unmarked(f)": "declare it __aicore__ inline",
        "float* q = (float*)p": "casting a '__gm__' pointer to a type without '__gm__' is not allowed",
    },
    {
        "auto* q = reinterpret_cast<float*>(p)": "reinterpret_cast from '__gm__ uint8_t *'",
        "uint8_t* q = p": "must keep its __gm__ qualifier",
        "take((__gm__ float*)p)": "must keep its __gm__ qualifier",
        "float g = u": UNSIGNED,
        "new float": "operator new",
        "auto* call = unmarked; f = call(f)": HOST,
        "f = table[u](f)": HOST,
        "f = __hidden(f)": HOST,
        "QUEUE(0); t = q.AllocTensor<float>()": "the AllocTensor that returns a tensor needs a queue of depth 1",
        "QUEUE(0); t = q.DeQue<float>()": "the DeQue that returns a tensor needs a queue of depth 1",
        "QUEUE(0); q.VacantInQue()": "VacantInQue needs a queue of depth 1",
        "QUEUE(2); q.AllocTensor<float>(t)": "AllocTensor(tensor) needs a queue of depth 0",
        "QUEUE(10); q.DeQue<float>(t)": "DeQue(tensor) needs a queue of depth 0",
    },
    {
        "AscendC::Subs(t, t, f, 8)": "exists only on other chips, not on Atlas A2 or A3; use Adds",
        "AscendC::ReduceMaxx(t, t, t, 8)": "The nearest real names are ReduceMax, ",
        "AscendC::SetZero(t)": "is no AscendC API there; use Duplicate",
        "t.GetPhysicalAddr()": "GetPhyAddr",
        "AscendC::DeepNorm(t)": "error: 'DeepNorm' is a real API, but is not in the emulator",
        "t.GetUserTag()": "error: 'GetUserTag' is a real API, but is not in the emulator",
        "AscendC::GetDeepNormMaxMinTmpSize()": "'GetDeepNormMaxMinTmpSize' is a real API, but is not in the emulator",
        "vcgadd(p, p, 1, 1, 1, 8)": "'vcgadd' is a real API, but is not in the emulator",
        "AddImpl(p, p, p, 8)": "'AddImpl' is a real API, but is not in the emulator",
        "AscendC::ListTensorDesc list((__gm__ void*)p)": "'ListTensorDesc' is a real API, but is not in the emulator",
        "UnaryRepeatParams().halfBlock": "'halfBlock' is a real API, but is not in the emulator",
        "TCubeTiling().ALayoutInfoB": "'ALayoutInfoB' is a real API, but is not in the emulator",
        "CubeFormat::COLUMN_MAJOR": "'COLUMN_MAJOR' is a real API, but is not in the emulator",
        "vcgsub(p, p, 1, 1, 1, 8)": "undeclared identifier 'vcgsub'",
        "s.GetUserTag()": "no member named 'GetUserTag' in 'Sizes'",
        "t.InitSpmBuffer(8)": "InitSpmBuffer is no AscendC API there",
        "AscendC::MicroAPI::RegTensor<float> r": "MicroAPI exists only on other chips",
        "AscendC::GetAddMaxMinTmpSize()": "GetAddMaxMinTmpSize is no AscendC API",
        "using M = MatmulType<TPosition::GM, CubeFormat::ND, float>; Matmul<M, M, M>().SetTensorScaleA(t)": (
            "SetTensorScaleA exists only on other chips"
        ),
    },
    {
        "t = t < t": UNEMULATED,
        "SetDeqScale(f, 0, true)": UNEMULATED,
        "UnaryRepeatParams strides(1, 1, 8, 8, true)": UNEMULATED,
        "TQue<TPosition::VECIN, 1>().EnQue(t.ref().buffer)": UNEMULATED,
        "SoftMaxFlashV2TilingFunc(SoftMaxShapeInfo(), 4, 4, 1024)": UNEMULATED,
        "SoftmaxFlashV2<float, true>(t, t, t, t, t, t, t, t, SoftMaxTiling())": UNEMULATED,
        f"{MATMUL}.Iterate(false, t)": UNEMULATED,
        f"{MATMUL}.GetTensorC(GlobalTensor<float>(), t)": UNEMULATED,
        f"{MATMUL}.GetTensorC(t, 0, true, 16, 16)": UNEMULATED,
        "MatmulConfig config{.isPerTensor = true}": "'isPerTensor' is a real API, but is not in the emulator",
        # No real form takes these.
        "MatmulConfig config{.doQuickly = true}": "does not refer to any field",
        "t = t % t": "invalid operands",
        "SetDeqScale(f, 0)": "no matching function",
        "UnaryRepeatParams strides(1, 1, 8)": "no matching constructor",
        f"{MATMUL}.Iterate(t)": "no matching member function",
        "Add(t, t, f, 8)": "no matching function",
        "DataCopy(t, LocalTensor<int32_t>(), DataCopyParams())": "no matching function",
    },
]
ACCEPTED = [
    "f = u * 1.0f; f = u; u = f; f = static_cast<int32_t>(u * f)",
    "f = static_cast<float>(static_cast<int32_t>(u)) + (float)3u + static_cast<float>(f > 0)",
    "constexpr double third = 1.0 / 3; f = static_cast<float>(third); f = 0.5",
    "f = sqrt(f) + folded(f) + std::max(f, 1.0f) + [&] { return f; }()",
    'KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV); assert(u > 0, "%u", u); u = block_idx',
    "copy_gm_to_ubuf((__ubuf__ void*)t.GetPhyAddr(), (__gm__ void*)p, 0, 1, 1, 0, 0)",
    "DataCopyPadUB2GMImpl((__gm__ float*)p, (__ubuf__ float*)t.GetPhyAddr(), DataCopyParams())",
    "CopyRepeatParams strides(1, 1, 8, 8); DataCopyParams copy; copy.srcGap = 1; Exp<float, 10>(t, t, 8)",
    "struct DataCopyPadParams pad = {true, 0, 0, 1}; TQue<TPosition::VECIN, 1>().DeQue(); float32_t g = f",
    "Sum<float, -1, false, false>(t, t, SumParams()); DumpTensor<float>(t, 0, 8); AscendQuantConfig c(8, 0, 0, 0)",
    "DataCopy<float, float>(t, t, DataCopyParams()); Fill<float, float>(t, InitConstValueParams<float>())",
    "LocalTensor<int32_t> i; ShiftRight<int32_t, int32_t>(i, i, 1, 64, 1, UnaryRepeatParams(), false)",
    "QUEUE(0); q.AllocTensor<float>(t); q.EnQue(t); q.DeQue<float>(t); q.FreeTensor(t)",
    "QUEUE(1); q.EnQue(q.AllocTensor<float>()); q.HasTensorInQue(); t = q.DeQue<float>()",
    "TPipe pipe; TBuf<TPosition::VECCALC> b; pipe.InitBuffer(b, 32); t = b.AllocTensor<float>()",
    "auto* call = take; call(&f)",
    'printf("%f", f); Sizes copy; copy = s',
    "auto* q = reinterpret_cast<__gm__ float*>(p); q[0] = 1; GlobalTensor<float> g; g.SetGlobalBuffer(q + 1)",
]


def compile_kernels(folder, bodies, tail="", head=HEAD, mode=()):
    (folder / "k.cpp").write_text(head + "".join(KERNEL.format(*case) for case in enumerate(bodies)) + tail)
    command = [RESOURCES / "bin/kernelc", *mode, *COMPILER, "-w", "-ferror-limit=0", "-c", "k.cpp", "-o", "k.o"]
    result = subprocess.run(command, cwd=folder, text=True, capture_output=True)
    assert (folder / "k.o").exists() == (result.returncode == 0)
    return result.stderr


@pytest.mark.parametrize("batch", REFUSED)
def test_each_mistake_is_refused_on_its_line(tmp_path, batch):
    lines = compile_kernels(tmp_path, batch).splitlines()
    for number, (code, words) in enumerate(batch.items(), HEAD.count("\n") + 1):
        said = "\n".join(line for line in lines if line.startswith(f"k.cpp:{number}:"))
        assert "error: " in said, code
        assert words in said
        assert ("not in the emulator" in said) == ("not in the emulator" in words)


# The second has code that does not compile while __gm__ is an address space.
@pytest.mark.parametrize("more", ["", "half h = ((__gm__ half*)p)[0]; f = h"])
def test_what_the_device_compiler_takes_is_accepted_and_host_code_is_free(tmp_path, more):
    host = "double host(GM_ADDR p, unsigned u) { return exp((double)u) + *(float*)p; }"
    host += LAUNCH.format("k0", "(uint8_t*)0, 0.5, 1, Sizes(), LocalTensor<float>()")
    assert compile_kernels(tmp_path, [*ACCEPTED, more], host) == ""


def test_only_a_kernel_can_be_launched(tmp_path):
    head = HEAD + '#include "opsmith/kernel_entry.hpp"\n#include "opsmith/operator_kernel.hpp"\n'
    launches = "void a(float) {} " + LAUNCH.format("a", "1.0f")
    launches += "void b(float) {} auto entry = opsmith::emulator::entry_of(&b);\n"
    launches += "void c(GM_ADDR) {} auto run = opsmith::emulator::run_operator_block<c, 1>;\n"
    lines = re.findall(r"k.cpp:(\d+):.*not __global__ is launched", compile_kernels(tmp_path, [], launches, head))
    assert [int(line) - head.count("\n") for line in lines] == [1, 2, 3]


def test_no_name_is_listed_as_missing_that_the_headers_have(tmp_path):
    lists = dict(re.findall(r"^\[(.+)\]\n([^[]*)", (RESOURCES / "real_names.txt").read_text(), re.MULTILINE))
    scopes = {"::": "", "host ::": "", "AscendC": "AscendC", "host AscendC": "AscendC", "other chips": "AscendC"}
    names = [(scope, name) for section, scope in scopes.items() for name in lists[section].split()]
    assert len(names) > 2000
    # A name that is declared already, as anything but a namespace, cannot be declared as one.
    probes = "".join(
        f"#ifdef {name}\n#error {name}\n#endif\n"
        + (
            f"namespace AscendC {{ namespace {name} {{}} }}\n"
            if scope
            else f"namespace {name} {{}} using namespace {name};\n"
        )
        for scope, name in names
    )
    head = '#include "acl/acl.h"\n#include "tiling/tiling_api.h"\n#include "lib/matmul_intf.h"\n'
    assert compile_kernels(tmp_path, [], probes, head, ["--host"]) == ""


def test_the_toolkits_headers_are_found_after_a_kernels_own(tmp_path):
    (tmp_path / "kernel_common.h").write_text("constexpr int own = 1;\n")
    headers = ["kernel_common.h", "kernel_tpipe.h", "lib/activation/softmax.h", "adv_api/matmul/matmul_intf.h"]
    head = "".join(f'#include "{header}"\n' for header in [*headers, "tiling/sort/topk_tiling.h"])
    tail = "static_assert(own); AscendC::MatmulConfig config; auto tiler = AscendC::TopKTilingFunc;"
    assert compile_kernels(tmp_path, [], tail, head, ["--host"]) == ""
    for text, is_real in [
        ('#include "catlass/catlass.hpp"', True),
        ('#include "lib/math/argmax.h"', False),
        ('#include "torch_npu/csrc/core/npu/NPUGraph.h"', True),
        ('#include "torch_npu/csrc/core/npu/NPUContext.h"', False),
        ("int error = aclrtGetMemInfo(0, nullptr, nullptr);", True),
        ("int error = ACL_ERROR_RT_AICORE_TIMEOUT;", True),
        ("int error = ACL_ERROR_RT_AICORE_ASLEEP;", False),
        ("enum Place { here };\nclass Pool {\n  EXTERN_IMPL_BUFPOOL(Pool, Place::here, 4);\n};", True),
        ("int count = ALIGN_SIZE;", False),
        ("namespace AscendC { int count = ALIGN_SIZE; }", True),
    ]:
        log = compile_kernels(tmp_path, [], text + "\n", "")
        assert "error: " in log
        assert ("not in the emulator" in log) == is_real, text


def test_a_host_does_not_see_the_names_of_kernels(tmp_path):
    log = compile_kernels(tmp_path, [], "int a = DT_FLOAT;\nint b = MatmulGetTmpBufSize();\n", "", ["--host"])
    assert "undeclared identifier 'DT_FLOAT'" in log
    assert "'MatmulGetTmpBufSize' is a real API" in log
