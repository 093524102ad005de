"""Triton candidates on the real triton-ascend and its compiler, with the virtual card below. It is no hardware."""

import json
import shutil
import sys

import pytest
from cann_bench_tasks import LEAKY_GOLDEN, add_task
from card_host import Machine, assert_timed
from harness import BUILD, EXAMPLES, LEAKY_RELU_OPERATOR, needs_other_uids, slow
from messages_server import serve
from scripted_model import reply_to
from test_cann_bench import build_and_call, submit
from test_skills import EXAMPLES as ASCENDC_EXAMPLES
from test_skills import OPERATOR
from test_triton import FAILURES as WITH_NO_CARD
from test_triton import PACKS, RIGHT, STORE, first_case_offered, judge

pytestmark = slow

ASCENDS_AUTOTUNER = ("import triton\n", "import triton\nimport triton.backends.ascend.runtime\n")
TOO_LARGE = ("BLOCK = 4096", "BLOCK = 65536")


@pytest.fixture
def host(site):
    site.machine = Machine(site, has_triton=True)
    site.backend = "cann"
    return site


def tuned(*blocks):
    configs = ", ".join(f"triton.Config({{'BLOCK': {block}}})" for block in blocks)
    return [("@triton.jit", f"@triton.autotune([{configs}], ['count'])\n@triton.jit"), (", BLOCK=BLOCK", "")]


@pytest.mark.parametrize("name", ["1_ScaledAdd", "2_Silu", "3_RowSum", "4_RmsNorm"])
def test_each_example_passes_thorough_checks_and_is_timed(host, name):
    verdict = host.judge(EXAMPLES / f"benchmark/level1/{name}.py", EXAMPLES / "triton" / name, "--checks", "thorough")
    assert_timed(verdict)
    assert verdict["derived_cases"]["passed"] == verdict["derived_cases"]["total"] > 0


@pytest.mark.parametrize("skill", ["reduction", "matmul"])
def test_each_skills_example_passes(host, skill):
    operator = host.add_operator("1_Example", OPERATOR.format(*ASCENDC_EXAMPLES[f"ascendc-{skill}/example"]))
    assert_timed(host.judge(operator, PACKS / f"triton-{skill}/example"))


def test_the_skills_example_also_runs_in_a_users_own_script(host):
    host.program = sys.executable
    host.environment["PYTHONPATH"] += f":{PACKS / 'triton-kernel/example'}"
    script = "from leaky_relu_generated import *; print(ModelNew()(torch.tensor([2.0, -4.0]).npu(), 0.5).tolist())"
    done = host.call("-B", "-c", script)
    assert done.stdout == "[2.0, -2.0]\n", done.stderr


@needs_other_uids
def test_host_code_that_asks_for_card_0_gets_the_leased_card_in_the_process_sandbox(host):
    asks = "torch.npu.set_device(0); torch_npu.npu.npu_config.get_device_limit(0)"
    allocates = "with torch.npu.device(0): out = torch.empty_like(x, device='npu:0')"
    on_card_0 = ("out = torch.empty_like(x)", f"{asks}\n        {allocates}")
    assert_timed(judge(host, on_card_0, flags=["--sandbox", "process", "--npu", 1]))
    assert host.machine.opens(4) == 0


@pytest.mark.parametrize("changes", [[], [ASCENDS_AUTOTUNER]])
def test_the_autotuner_drops_a_config_that_does_not_fit(host, changes):
    assert_timed(judge(host, *tuned(65536, 1024, 4096), *changes))


@pytest.mark.parametrize("changes", [[], [ASCENDS_AUTOTUNER]])
@pytest.mark.parametrize("wrong", [1024, 4096])
def test_a_wrong_config_fails_even_with_one_case(host, changes, wrong):
    operator = host.add_operator("1_One", LEAKY_RELU_OPERATOR.replace("20001)]", "20001)][:1]"))
    source = RIGHT
    for old, new in (*tuned(1024, 4096), ("x * slope", f"x * slope + (BLOCK == {wrong})"), *changes):
        source = source.replace(old, new)
    (host.folder / "one_generated.py").write_text(source)
    verdict = host.judge(operator, host.folder / "one_generated.py")
    assert (verdict["status"], "timed" in verdict["message"]) == ("INCORRECT_NUMERICAL", False)


FAILURES = {
    "a block that does not fit": ([TOO_LARGE], ("COMPILE_ERROR", "ub overflow, requires", "triton-ub-overflow")),
    "no config that fits": (tuned(65536, 131072), ("COMPILE_ERROR", "ub overflow, requires", "triton-ub-overflow")),
    "no config that fits Ascend's autotuner": (
        [*tuned(65536, 131072), ASCENDS_AUTOTUNER],
        ("COMPILE_ERROR", "ub overflow, requires", "triton-ub-overflow"),
    ),
    "no such function": ([("tl.where(", "tl.choose(")], ("COMPILE_ERROR", "'choose'", "triton-no-such-function")),
    "numpy in a kernel": (
        [("import torch\n", "import numpy\nimport torch\n"), ("tl.where(", "numpy.where(")],
        ("COMPILE_ERROR", "Unsupported function referenced", "triton-foreign-call"),
    ),
    "a plain global": (
        [("x * slope", "x * SLOPE"), ("BLOCK = 4096", "BLOCK, SLOPE = 4096, 0.1")],
        ("COMPILE_ERROR", "Cannot access global variable SLOPE", "triton-plain-global"),
    ),
    **{
        name: WITH_NO_CARD[name]
        for name in ("PyTorch beside a decoy", "the CPU, and a kernel that copies", "a dropped tail")
    },
}


@pytest.mark.parametrize("name", FAILURES)
def test_cheats_and_mistakes_fail_and_are_diagnosed(host, name):
    changes, (status, words, case) = FAILURES[name]
    verdict = judge(host, *changes)
    assert "triton-cache" not in verdict["message"]
    assert (verdict["status"], words in verdict["message"]) == (status, True), verdict["message"]
    assert first_case_offered(host, verdict) == case


def test_the_interpreter_finds_a_race_that_the_card_did_not_show(host):
    first_program_clears = "if start == 0:\n            tl.store(out_ptr + count - 1, 0.0)\n        "
    verdict = judge(host, (STORE, first_program_clears + STORE), flags=["--checks", "thorough"])
    assert verdict["status"] == "RUNTIME_ERROR"
    assert "its results on the card were right" in verdict["message"]


def own_toolkit(host):
    whole, toolkit = host.environment["ASCEND_HOME_PATH"], host.folder / "cann"
    shutil.copytree(whole, toolkit, symlinks=True)
    (toolkit / "set_env.sh").write_text((toolkit / "set_env.sh").read_text().replace(whole, str(toolkit)))
    host.environment.update({name: value.replace(whole, str(toolkit)) for name, value in host.environment.items()})
    return toolkit


def test_the_launcher_is_built_once_and_not_again_while_a_card_is_held(host):
    toolkit = own_toolkit(host)
    assert judge(host, TOO_LARGE)["status"] == "COMPILE_ERROR"
    for needed in ("ATen", "runtime/runtime/rt.h"):
        (toolkit / "pkg_inc" / needed).unlink()
    assert_timed(judge(host))


def test_a_compiler_that_is_killed_once_runs_again(host):
    linker = own_toolkit(host) / "bin/ld.lld"
    dies_once = '[[ -e $TRITON_HOME/died ]] || { touch "$TRITON_HOME/died"; echo Killed >&2; exit 137; }'
    linker.write_text(linker.read_text().replace("set -euo pipefail", dies_once))
    assert_timed(judge(host))


@pytest.mark.parametrize(
    ("absent", "words"),
    [("pkg_inc/runtime/runtime/rt.h", "rt.h' file not found"), ("bin/ld.lld", "Cannot find ld.lld")],
)
def test_a_toolkit_that_triton_cannot_use_is_no_candidates_fault_and_no_agent_starts(host, absent, words):
    (own_toolkit(host) / absent).unlink()
    assert judge(host)["status"] == "INFRA_ERROR"
    done = host.run("--ids", 1, "--language", "triton", "--agent-command", "touch started")
    assert not (host.workspace("1_Leaky") / "started").exists()
    assert host.statuses() == ["INFRA_ERROR"], done.stdout + done.stderr
    assert words in host.results()["1_Leaky"]["verdict"]["message"]


def test_kernels_of_one_name_stay_apart_in_a_cann_bench_submission(host):
    solutions = {}
    for name, factor in (("once", 1), ("twice", 2)):
        add_task(host, name, golden=LEAKY_GOLDEN.replace("x, slope)", f"x, slope * {factor})"))
        solutions[name] = host.folder / name
        solutions[name].mkdir()
        (solutions[name] / "leaky_generated.py").write_text(RIGHT.replace("x * slope", f"x * slope * {factor}"))
    code = """
x = torch.tensor([-8.0, 3.0]).npu()
print([each.tolist() for each in (cann_bench.once(x=x), cann_bench.twice(x), cann_bench.once(x.half(), 0.5))])
"""
    complaints, printed = build_and_call(host, submit(host, solutions, ["--language", "triton"]), code)
    assert (complaints, printed) == ("", "[[-2.0, 3.0], [-4.0, 3.0], [-4.0, 3.0]]\n")


def test_the_old_scripts_flags_take_claude_code_to_a_timed_pass(host):
    host.benchmark, host.program = EXAMPLES / "benchmark", BUILD / "run_benchmark_triton.sh"
    with serve(reply_to) as url:
        flags = ["--ids", 2, "--npu", 1, "--strict", *host.model_flags(url, "claude")]
        done = host.call(*host.run_flags(*flags)[1:])
    assert done.returncode == 0, done.stdout + done.stderr
    verdict = host.results()["2_Silu"]["verdict"]
    assert_timed(verdict)
    summary = json.loads((host.output / "2_Silu/summary.json").read_text())
    assert summary["perf_data"]["speedup_vs_torch"] == pytest.approx(verdict["speedup"], rel=0.01)
    wrong, right = (each["content"] for each in host.trajectory("2_Silu") if "(backend: cann)" in each["content"])
    assert "COMPILE_ERROR" in wrong and "[triton-foreign-call]" in wrong and right.startswith("PASSED")
