"""What a pass means under each of --checks, and how `opsmith try` gets to the first failure."""

import json

import pytest
from harness import COPY_THE_EXAMPLE, EXAMPLES, LEAKY_RELU_OPERATOR, slow

RMS_NORM = EXAMPLES / "solutions/4_RmsNorm"
KERNEL = "kernel/rms_norm.cpp"
MODEL = "model_new_ascendc.py"
ONE_ALIGNED_CASE = (EXAMPLES / "benchmark/level1/4_RmsNorm.py").read_text() + (
    "def get_inputs(): return [torch.randn(16, 256), torch.randn(256), 1e-6]"
)
TWO_CASES = LEAKY_RELU_OPERATOR.replace(", torch.float16, torch.bfloat16", ",")
# It then takes any row, and only sums its start.
FORGETS_THE_LIMIT = [
    (MODEL, "x.contiguous(), weight.contiguous()", "x[:, :8192].contiguous(), weight[:8192].contiguous()"),
    (MODEL, "return result", "return torch.nn.functional.pad(result, (0, x.shape[1] - result.shape[1]))"),
]


def judge(site, changes, *flags):
    operator = site.add_operator("1_Norm", ONE_ALIGNED_CASE)
    return site.judge(operator, site.candidate(changes, RMS_NORM), "--checks", "thorough", *flags)


def test_a_right_kernel_passes_and_the_shapes_that_its_host_refuses_are_counted(site):
    verdict = judge(site, [])
    assert (verdict["status"], verdict["checks"], verdict["cases"]["total"]) == ("PASSED", "thorough", 1)
    derived = verdict["derived_cases"]
    assert (derived["refused"], derived["passed"]) == (3, derived["total"] - 3) and derived["passed"] >= 8
    assert all("long" in each["inputs"] and "must fit" in each["message"] for each in verdict["refusals"])


@pytest.mark.parametrize(
    ("changes", "status", "words"),
    [
        ([(KERNEL, " + eps", "")], "INCORRECT_NUMERICAL", "with small values: float32[16, 256]"),
        ([(KERNEL, "squares, squares, columns", "squares, squares, columns - columns % 64 + (columns < 64) * columns")],
         "INCORRECT_NUMERICAL", "with ragged sizes"),
        (FORGETS_THE_LIMIT, "INCORRECT_NUMERICAL", "with long rows"),
        ([(MODEL, "return result", "return result if 1 // (len(x) - 1) + 1 else x")], "RUNTIME_ERROR", "ZeroDivision"),
    ],
)  # fmt: skip
def test_what_the_operators_own_cases_miss_fails_a_derived_one(site, changes, status, words):
    verdict = judge(site, changes, "-o", "traces.jsonl")
    assert (verdict["status"], verdict["passes_benchmark_checks"]) == (status, True), verdict["message"]
    assert "derived from case 1" in verdict["message"] and words in verdict["message"]
    assert verdict["cases"] == {"total": 1, "passed": 1, "failed": 0, "skipped": 0}
    assert [trace["evaluation"]["status"] for trace in site.traces()] == [status]


def test_a_case_that_passes_only_by_the_float64_rule_is_counted(site):
    rounds_on_the_way = ONE_ALIGNED_CASE.replace("rows = x.float()", "rows = x + 20000 - 20000")
    operator = site.add_operator("1_Norm", rounds_on_the_way.replace(".float()", ""))
    verdict = site.judge(operator, site.candidate([], RMS_NORM), "--soc", "Ascend910B3")
    assert (verdict["status"], verdict["passed_by_float64"], verdict["soc"]) == ("PASSED", 1, "Ascend910B3")


def test_a_try_starts_with_the_smallest_case_stops_early_and_leaves_large_ones_to_the_verdict(site):
    operator = site.add_operator(
        "1_Leaky",
        "import torch\nclass Model(torch.nn.Module):\n"
        "    def forward(self, x, slope): return torch.nn.functional.leaky_relu(x, slope)\n",
    )
    tensors = [{"type": "tensor", "dtype": "float32", "shape": [n]} for n in (17 << 20, 1 << 20, 64, 16 << 20)]
    lines = [{"inputs": [tensor, {"type": "attr", "value": 0.1}]} for tensor in tensors]
    operator.with_suffix(".json").write_text("\n".join(map(json.dumps, lines)))
    agent = f"""{COPY_THE_EXAMPLE}; opsmith try --json > right; opsmith try --case 4 > deferred
        sed -i 's/slope)$/slope + (x.numel() == 64))/' model_new_ascendc.py; opsmith try --json > wrong
        touch waiting; sleep 900"""
    site.checks = []
    site.start(*site.run_flags("--ids", 1, "--agent-command", agent))
    site.await_agent("1_Leaky")
    right, deferred, wrong = ((site.workspace("1_Leaky") / name).read_text() for name in ("right", "deferred", "wrong"))

    right, wrong = json.loads(right), json.loads(wrong)
    assert (right["status"], right["checks"], right["cases"]["passed"]) == ("PASSED", "thorough", 3)
    assert [skip["case"] for skip in right["skips"]] == [4] and "try --case 4" in right["skips"][0]["message"]
    assert right["derived_cases"]["passed"] == right["derived_cases"]["total"] > 0
    assert deferred.startswith("PASSED (backend: emulator)\nCases: 1 passed, 0 failed, 0 skipped, of 1\n")
    assert wrong["message"].startswith("case 3 (float32[64], 0.1)") and not wrong["passes_benchmark_checks"]
    assert (wrong["cases"]["passed"], wrong["derived_cases"]["passed"]) == (0, 0)


def test_a_hazard_fails_a_pass_from_a_card_by_way_of_the_emulator(host):
    compute = "AscendC::LeakyRelu(values, values, slope, length);"
    lone_flag = compute + " if (count == 64) AscendC::SetFlag<AscendC::HardEvent::V_S>(5);"
    operator = host.add_operator("1_Leaky", TWO_CASES)
    candidate = host.candidate([("kernel/leaky_relu.cpp", compute, lone_flag)])
    verdict = host.judge(operator, candidate, "--checks", "thorough")
    assert (verdict["status"], verdict["backend"], verdict["speedup"]) == ("RUNTIME_ERROR", "cann", None)
    assert verdict["passes_benchmark_checks"] and verdict["hazards"][0] in verdict["message"]
    assert verdict["derived_cases"]["passed"] == verdict["derived_cases"]["total"] > 0


@slow
def test_a_hang_in_the_timed_calls_fails_the_candidate(host):
    # Two cases get 21 calls before the timing, and 26 in it.
    hang = "self.calls = getattr(self, 'calls', 0) + 1\n        while self.calls > 22: pass\n        return result"
    candidate = host.candidate([(MODEL, "return result", hang)])
    verdict = host.judge(host.add_operator("1_Leaky", TWO_CASES), candidate, "--eval-timeout", 20)
    assert verdict["status"] == "TIMEOUT" and "in the timed calls" in verdict["message"]
