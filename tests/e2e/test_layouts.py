import shutil
import subprocess
import sys

import pytest
from harness import BUILD, ROOT

RESOURCES = BUILD.resolve() / "lib/opsmith"
TOOLKIT = RESOURCES / "emulator"
PROBES = RESOURCES / "probes"
PROBE = PROBES / "0_Probe.py"
RTC_EXAMPLE = RESOURCES / "skills/packs/ascendc-rtc/example"
MODEL = "model_new_ascendc.py"
AS_TEMPLATE = ("kernel/kernel.asc", 'extern "C" __global__', "template <typename T> __global__")
KERNELS = {
    "pybind": "kernel/probe.cpp",
    "torch_ops": "kernel/op_kernel/probe_kernel.cpp",
    "asc": "kernel/probe.asc",
    "rtc": "kernel/steps/scale_and_add.h",
}


@pytest.mark.parametrize("layout", KERNELS)
def test_each_probe_passes(site, layout):
    verdict = site.judge(PROBE, PROBES / layout)
    assert (verdict["status"], verdict["cases"]["passed"]) == ("PASSED", 3), verdict["message"]
    assert verdict["hazards"] == []


@pytest.mark.parametrize(("layout", "kernel"), KERNELS.items())
def test_a_compile_error_names_its_line_before_any_case_runs(site, layout, kernel):
    verdict = site.judge(PROBE, site.candidate([(kernel, "AscendC::Muls(", "AscendC::Times(")], PROBES / layout))
    line = (PROBES / layout / kernel).read_text().partition("AscendC::Muls(")[0].count("\n") + 1
    assert (verdict["status"], verdict["cases"]["total"]) == ("COMPILE_ERROR", 0)
    assert f"{kernel.rpartition('/')[2]}:{line}:14: error" in verdict["message"]


def test_the_rtc_skills_example_passes(site):
    verdict = site.judge(site.add_operator("1_Leaky"), RTC_EXAMPLE)
    assert (verdict["status"], verdict["cases"]["passed"]) == ("PASSED", 6), verdict["message"]
    assert verdict["hazards"] == []


@pytest.mark.parametrize(("name", "cases_run"), [('"probe<hlaf>"', 0), ('"probe<%s>" % "hlaf"', 1)])
def test_a_wrong_name_expression_is_a_compile_error_however_late_it_shows(site, name, cases_run):
    verdict = site.judge(PROBE, site.candidate([AS_TEMPLATE, (MODEL, '"probe"', name)], PROBES / "rtc"))
    assert verdict["status"] == "COMPILE_ERROR"
    assert "undeclared identifier 'hlaf'" in verdict["message"]
    assert verdict["cases"]["passed"] + verdict["cases"]["failed"] == cases_run


def test_a_kernel_from_a_macro_gets_a_launch_header_and_a_struct_by_its_address(site):
    kernel, host = KERNELS["torch_ops"], "kernel/op_host/probe.cpp"
    tiling = "struct Tiling { float scale; int64_t count; };\n"
    changes = [
        (kernel, 'extern "C" __global__ __aicore__ void probe(', tiling + "#define K(n) __global__ void n\nK(probe)("),
        (kernel, "float scale, int64_t count) {\n  ScaleAndAdd", "Tiling t) {\n  ScaleAndAdd"),
        (kernel, "out, scale, count);", "out, t.scale, t.count);"),
        (host, "    return static_cast", tiling + "Tiling t{2.0f, count};\nreturn static_cast"),
        (host, "out_data, 2.0f, count)", "out_data, &t)"),
    ]
    verdict = site.judge(PROBE, site.candidate(changes, PROBES / "torch_ops"))
    assert verdict["status"] == "PASSED", verdict["message"]


NPU_HEADERS = "core/npu/NPUGuard.h core/npu/NPUFormat.h aten/NPUNativeFunctions.h framework/utils/OpPreparation.h"
ONLY_ON_THE_FIRST_CUBE_CORE = """MIX_AIC_1_2);
#ifdef __DAV_C220_CUBE__
  for (int64_t i = 0; AscendC::GetBlockIdx() == 0 && i < count; ++i)
    ((__gm__ float*)out)[i] = scale * ((__gm__ float*)x)[i] + ((__gm__ float*)y)[i];
#endif
  if (g_coreType != AscendC::MIX) return;"""
USUAL_HOST_CALLS = """const c10_npu::OptionalNPUGuard guard(device_of(x));
  NPU_CHECK_ERROR(c10_npu::SetDevice(c10_npu::current_device()));
  TORCH_CHECK(torch_npu::utils::is_npu(x) && at_npu::native::get_npu_format(x) == ACL_FORMAT_ND,
              OPS_ERROR(ErrCode::PARAM));
  at::Tensor out = at_npu::native::OpPreparation::apply_tensor_without_format(x);"""


def test_a_mixed_kernel_shares_its_source_with_a_host_that_uses_torch_npus_helpers(site):
    source = KERNELS["asc"]
    includes = "".join(f'#include "torch_npu/csrc/{header}"\n' for header in NPU_HEADERS.split())
    changes = [
        (source, "constexpr int32_t kTile", includes + "constexpr int32_t kTile"),
        (source, "AIV_ONLY);", ONLY_ON_THE_FIRST_CUBE_CORE),
        (source, "at::Tensor out = at::empty_like(x);", USUAL_HOST_CALLS),
    ]
    verdict = site.judge(PROBE, site.candidate(changes, PROBES / "asc"))
    assert verdict["status"] == "PASSED", verdict["message"]


def test_a_torch_ops_model_finds_its_library_in_each_usual_way(site):
    loading = """import glob, pathlib, torch
import probe_wheel, probe_package
build = pathlib.Path(__file__).resolve().parent / "kernel" / "build"
torch.ops.load_library(glob.glob(str(build / "probe_wheel.cpython*"))[0])
torch.ops.load_library(str(next(build.glob("libother*.so"))))
torch.ops.load_library(str(build / "lib" / "libnamed.so"))
assert probe_package.LOADED
try:
    import probe_absent
except ImportError:
    pass
else:
    raise AssertionError("every import succeeds")
"""
    candidate = site.candidate([(MODEL, "import torch\n", loading)], PROBES / "torch_ops")
    (candidate / "kernel/CMakeLists.txt").write_text("message(FATAL_ERROR run)\nadd_library(probe_wheel SHARED a.cpp)")
    (candidate / "kernel/probe_package").mkdir()
    (candidate / "kernel/probe_package/__init__.py").write_text(
        "import os, torch\ntorch.ops.load_library(os.path.dirname(__file__) + '/lib/libinner.so')\nLOADED = True"
    )
    verdict = site.judge(PROBE, candidate)
    assert verdict["status"] == "PASSED", verdict["message"]


def test_a_host_function_that_nobody_defines_is_a_compile_error(site):
    candidate = site.candidate(source=PROBES / "torch_ops")
    (candidate / "kernel/op_host/probe.cpp").unlink()
    verdict = site.judge(PROBE, candidate)
    assert verdict["status"] == "COMPILE_ERROR"
    assert "undefined symbol: _Z9run_probe" in verdict["message"]


USE_THE_MODEL = """
import ctypes, torch, torch_npu, ascend_rtc, model_new_ascendc as published
print(hasattr(ascend_rtc._runtime(), "aclrtLaunchKernelWithArgsArray"))
x, y = torch.randn(2, 3001)
assert torch.equal(published.ModelNew()(x.npu(), y.npu()).cpu(), 2 * x + y)
for arguments in ([x], [2.0], [x.npu(), y.npu()]):
    try:
        published.PROGRAM.launch("probe", 1, *arguments)
    except Exception as error:
        print(error)
"""


def without_the_newer_launch(folder):
    """A toolkit from before CANN 9.1, whose runtime has its other name too."""
    (folder / "lib64").mkdir(parents=True)
    (folder / "lib64/libacl_rtc.so").symlink_to(TOOLKIT / "lib64/libacl_rtc.so")
    runtime = (TOOLKIT / "lib64/libascendcl.so").read_bytes()
    (folder / "lib64/libacl_rt.so").write_bytes(runtime.replace(b"WithArgsArray", b"WithArgsArra_"))
    return folder


def test_a_published_rtc_folder_runs_on_its_own_with_either_launch_call(site):
    site.add_operator("1_Probe", PROBE.read_text())
    shutil.copytree(PROBES / "rtc", site.folder / "answer")
    agent = f"cp -r {site.folder}/answer/* .; echo 'raise SystemExit' > ascend_rtc.py"
    done = site.run("--ids", "1", "--expose", "answer", "--agent-command", agent)
    assert site.statuses() == ["PASSED"], done.stdout + done.stderr
    published = site.output / "1_Probe"
    assert (published / "ascend_rtc.py").read_text() == (ROOT / "sandbox/rtc/ascend_rtc.py").read_text()
    assert not (published / "kernel/build").exists()

    device = max(BUILD.glob("cache/pytorch/*/_opsmith_npu*"), key=lambda path: path.parent.stat().st_mtime).parent
    for toolkit, has_newer, too_few in (
        (TOOLKIT, "True", "takes 5 arguments, but got 2"),
        (without_the_newer_launch(site.folder / "older"), "False", "argument 3 ends at byte 24, but the buffer has 16"),
    ):
        environment = {"ASCEND_HOME_PATH": str(toolkit), "PYTHONPATH": f"{TOOLKIT / 'python'}:{device}"}
        used = run([sys.executable, "-B", "-c", USE_THE_MODEL], published, {**site.environment, **environment})
        assert used[0] == has_newer
        assert "argument 1 is a tensor on cpu" in used[1]
        assert "argument 1 is a Python float" in used[2]
        assert too_few in used[3]


def run(command, folder, environment):
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.splitlines()


HOST_PROGRAM = r"""
#include <cstdio>
#include <string>
#include <vector>
#include "acl/acl.h"
#include "acl/acl_rt_compile.h"
#define EXPECT(code, call) if ((call) != code) return std::fprintf(stderr, "%s: %s\n", #call, aclGetRecentErrMsg()), 1
#define TRY(call) EXPECT(ACL_SUCCESS, call)

int main(int, char** arguments) {
  aclrtcProg program;
  const char* expression = "outer::show<half>";
  const char* lowered;
  const char* options[] = {"--npu-arch=dav-2201", "--npu-arch=dav-1"};
  TRY(aclrtcCreateProg(&program, arguments[1], "greet.asc", 0, nullptr, nullptr));
  TRY(aclrtcAddNameExpr(program, expression));
  EXPECT(176006, aclrtcGetLoweredName(program, expression, &lowered));
  EXPECT(176002, aclrtcCompileProg(program, 2, options));
  size_t size;
  if (const aclError error = aclrtcCompileProg(program, 1, options)) {
    TRY(aclrtcGetCompileLogSize(program, &size));
    std::vector<char> log(size);
    TRY(aclrtcGetCompileLog(program, log.data()));
    return std::printf("%d %s", error, log.data()), 0;
  }
  EXPECT(176005, aclrtcAddNameExpr(program, "late<int>"));
  TRY(aclrtcGetLoweredName(program, expression, &lowered));
  TRY(aclrtcGetBinDataSize(program, &size));
  std::vector<char> data(size);
  TRY(aclrtcGetBinData(program, data.data()));

  aclrtStream stream;
  uint64_t limit;
  TRY(aclInit(nullptr));
  EXPECT(107001, aclrtSetDevice(1));
  TRY(aclrtSetDevice(0));
  TRY(aclrtSetOpExecuteTimeOutV2(5000000, &limit));
  TRY(aclrtCreateStream(&stream));
  aclrtBinaryLoadOption option;
  option.type = ACL_RT_BINARY_LOAD_OPT_MAGIC;
  option.value.magic = ACL_RT_BINARY_MAGIC_ELF_AICORE;
  aclrtBinaryLoadOptions load{&option, 1};
  aclrtBinHandle binary;
  aclrtFuncHandle greet, show;
  EXPECT(107000, aclrtBinaryLoadFromData("text", 4, &load, &binary));
  TRY(aclrtBinaryLoadFromData(data.data(), size, &load, &binary));
  EXPECT(107000, aclrtBinaryGetFunction(binary, "show", &show));
  TRY(aclrtBinaryGetFunction(binary, "greet", &greet));
  TRY(aclrtBinaryGetFunction(binary, lowered, &show));
  void* none[] = {};
  TRY(aclrtLaunchKernelWithArgsArray(greet, 8, stream, nullptr, none));
  struct { int8_t small; void* address; float value; } packed{-3, nullptr, 1.5f};
  aclrtPlaceHolderInfo placeholder{8, 16};
  TRY(aclrtLaunchKernelWithHostArgs(show, 1, stream, nullptr, &packed, sizeof(packed), &placeholder, 1));
  TRY(aclrtSynchronizeStream(stream));
  TRY(aclrtLaunchKernelWithArgsArray(greet, 0, stream, nullptr, none));
  EXPECT(507035, aclrtSynchronizeStream(stream));
  std::puts(aclGetRecentErrMsg());
  TRY(aclrtBinaryUnLoad(binary));
  EXPECT(107000, aclrtLaunchKernelWithArgsArray(greet, 8, stream, nullptr, none));
  TRY(aclrtDestroyStream(stream));
  TRY(aclrtResetDevice(0));
  TRY(aclFinalize());
  TRY(aclrtcDestroyProg(&program));
}
"""
DEVICE_PROGRAM = r"""#include "utils/debug/asc_printf.h"
#define KERNEL(name) extern "C" __global__ __vector__ void name()
KERNEL(greet) { printf("block %d\n", (int)AscendC::GetBlockIdx()); }
namespace outer {
template <typename T> __global__ __mix__(1, 2) void show(int8_t small, __gm__ float* value) {
  AscendC::printf("%s %d %.2f\n", ASCEND_IS_AIC ? "cube" : "vector", small, T(*value));
}
}
"""


def test_a_cpp_program_compiles_a_kernel_and_prints_from_eight_blocks(site):
    (site.folder / "main.cpp").write_text(HOST_PROGRAM)
    environment = {**site.environment, "LD_LIBRARY_PATH": str(TOOLKIT / "lib64")}
    flags = [f"-I{TOOLKIT}/include", f"-L{TOOLKIT}/lib64", "-lascendcl", "-lacl_rtc"]
    run(["g++", "main.cpp", *flags, "-o", "main"], site.folder, site.environment)

    *printed, fault = run(["./main", DEVICE_PROGRAM], site.folder, environment)
    assert printed == [f"block {n}" for n in range(8)] + ["cube -3 1.50", "vector -3 1.50", "vector -3 1.50"]
    assert "asks for 0 blocks" in fault
    log = run(["./main", DEVICE_PROGRAM.replace("small, T", "large, T")], site.folder, environment)
    assert log[0].startswith("176003 greet.asc:6:")
