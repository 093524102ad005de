"""The real torch_npu over the virtual card: every layout, both jails, and what real hosts differ in."""

import json
import re
import shutil
import subprocess

import pytest
from card_host import SCRIPT_SETTINGS, VIRTUAL_CARD, Machine, assert_timed, card_variables
from harness import BUILD, EXAMPLES, ROOT, needs_other_uids, slow
from messages_server import serve
from scripted_model import reply_to
from test_layouts import AS_TEMPLATE, MODEL, PROBE, PROBES

JAILS = {"bwrap": [], "process": [needs_other_uids]}
# Other tests time pybind and rtc in bubblewrap.
QUICK_PAIRS = {("pybind", "process"), ("torch_ops", "bwrap"), ("asc", "bwrap"), ("operator_project", "process")}
HANG = (
    "kernel/steps/scale_and_add.h",
    "AscendC::PipeBarrier<PIPE_V>();",
    "AscendC::WaitFlag<AscendC::HardEvent::MTE3_V>(5);",
)


def test_the_script_gives_python_the_real_wheel_and_keeps_its_own_words_off_stdout(site):
    code = "import torch, torch_npu; print(torch_npu._C.__name__, (torch.ones(2).npu() * 3).tolist()); exit(7)"
    site.import_all_of_pytorch()
    environment = {**site.environment, **SCRIPT_SETTINGS}
    done = subprocess.run([VIRTUAL_CARD, "--", "python3", "-c", code], env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (7, "torch_npu._C [3.0, 3.0]\n"), done.stderr


def test_gcc_takes_our_host_code_with_the_wheels_headers():
    """The other tests have clang stand in for it."""
    toolkit, card = card_variables("9.1.0")["ASCEND_HOME_PATH"], BUILD / "virtual-card"
    flags = json.loads(next(card.glob("lib/*/flags.json")).read_text())["compile"]
    flags += [f"-isystem{card}/site-packages/torch_npu/include", f"-isystem{toolkit}/include", "-Isandbox/cann/host"]
    sources = ["-include", "sandbox/cann/host/hold_queue.cpp", "sandbox/probes/operator_project/kernel/binding.cpp"]
    subprocess.run(["g++", "-fsyntax-only", *flags, *sources], cwd=ROOT, check=True)


@pytest.mark.parametrize(
    ("layout", "jail"),
    [
        pytest.param(layout, jail, marks=marks if (layout, jail) in QUICK_PAIRS else [*marks, slow])
        for layout in ("pybind", "torch_ops", "asc", "rtc", "operator_project")
        for jail, marks in JAILS.items()
    ],
)
def test_each_layout_is_timed_in_each_jail(host, layout, jail):
    verdict = host.judge(PROBE, PROBES / layout, "--sandbox", jail, "--npu", "1")
    assert_timed(verdict)
    assert (verdict["sandbox"], host.machine.opens(4)) == (jail, 0)


@slow
def test_claude_code_writes_a_kernel_that_passes_with_a_speed_up(host):
    with serve(reply_to) as url:
        operator = EXAMPLES / "benchmark/level1/2_Silu.py"
        done = host.call(
            "run", operator, "--output", host.output, "--backend", "cann", *host.model_flags(url, "claude")
        )
    assert done.returncode == 0, done.stdout + done.stderr
    assert_timed(host.results()["2_Silu"]["verdict"])


@pytest.mark.parametrize("backend", ["emulator", "cann"])
def test_every_independent_compile_error_is_shown(host, backend):
    candidate = host.candidate(
        [
            ("kernel/leaky_relu.cpp", "AscendC::LeakyRelu(", "AscendC::Leaky("),
            ("kernel/leaky_relu.cpp", "const auto length =", "const Length length ="),
            ("kernel/pybind11.cpp", "x.numel()", "x.elements()"),
        ]
    )
    (candidate / "kernel/second.cpp").write_text(
        '#include "kernel_operator.h"\n__global__ __aicore__ void k() { f(); }'
    )
    verdict = host.judge(host.add_operator("1_Leaky"), candidate, "--backend", backend)
    assert verdict["status"] == "COMPILE_ERROR"
    places = re.findall(r"^kernel/(\S+:\d+):\d+: error: ", verdict["message"], re.MULTILINE)
    assert sorted(places) == ["leaky_relu.cpp:12", "leaky_relu.cpp:14", "pybind11.cpp:13", "second.cpp:2"], verdict


def test_an_operator_projects_host_that_does_not_compile_is_the_candidates_fault(host):
    change = ("kernel/op_host/probe.cpp", "->GetStorageShape().", "->")
    verdict = host.judge(PROBE, host.candidate([change], PROBES / "operator_project"))
    assert (verdict["status"], "GetShapeSize" in verdict["message"]) == ("COMPILE_ERROR", True), verdict["message"]


def test_a_binding_may_include_a_launch_header_and_the_model_transfer_to_npu(host):
    host.import_all_of_pytorch()  # transfer_to_npu patches most of it.
    candidate = host.candidate(
        [
            (
                "kernel/pybind11.cpp",
                'extern "C" void probe_do',
                '#include "aclrtlaunch_probe.h"\nextern "C" void probe_do',
            ),
            ("kernel/pybind11.cpp", "  probe_do(8,", "  ACLRT_LAUNCH_KERNEL(probe)(8,"),
            (MODEL, "import torch\n", "import torch\nfrom torch_npu.contrib import transfer_to_npu\n"),
            (MODEL, "x.contiguous()", "x.cuda().to('cuda:0').contiguous()"),
        ],
        PROBES / "pybind",
    )
    assert_timed(host.judge(PROBE, candidate))
    verdict = host.judge(PROBE, candidate, "--backend", "emulator")
    assert verdict["status"] == "PASSED", verdict["message"]


@needs_other_uids
def test_a_hang_ends_at_our_limit_and_a_user_with_no_name_keeps_the_log(host):
    verdict = host.judge(PROBE, host.candidate([HANG], PROBES / "rtc"), "--sandbox", "process", "--eval-timeout", "45")
    assert (verdict["status"], "errorStr: the task ran for 45 s" in verdict["message"]) == ("TIMEOUT", True), verdict


def test_before_cann_9_1_the_skills_example_passes_and_a_template_is_told_the_cure(site):
    Machine(site, cann="8.5.0")
    assert_timed(site.judge(site.add_operator("1_Leaky"), PROBES.parent / "skills/packs/ascendc-rtc/example"))
    verdict = site.judge(PROBE, site.candidate([AS_TEMPLATE, (MODEL, '"probe"', '"probe<half>"')], PROBES / "rtc"))
    assert (verdict["status"], 'an extern "C" __global__ kernel' in verdict["message"]) == ("COMPILE_ERROR", True)


@slow
def test_doctor_warns_of_what_an_old_toolkit_leaves_out(site):
    Machine(site, cann="8.5.0")
    done = site.call("doctor", "--npu-list", "0", "--json")
    checks = {check["name"]: check["status"] for check in json.loads(done.stdout)["checks"]}
    variants = [checks[f"npu 0 rtc {variant}"] for variant in ("expressions", "templates", "order")]
    assert variants == ["warning", "warning", "ok"]


def test_a_preloaded_library_reaches_every_worker_and_none_misses_an_unused_package(host):
    library = shutil.copy(subprocess.getoutput("gcc -print-file-name=libatomic.so.1"), host.folder / "preloaded.so")
    host.environment["LD_PRELOAD"] = str(library)
    check = "import torch\nassert 'preloaded.so' in open('/proc/self/maps').read()\n"
    operator = host.add_operator("1_Probe", PROBE.read_text().replace("import torch\n", f"{check}import extras\n"))
    verdict = host.judge(operator, host.candidate([(MODEL, "import torch\n", check)], PROBES / "rtc"))
    assert_timed(verdict)
    assert "the reference imports extras, which this Python lacks, but never uses it" in verdict["notes"]
