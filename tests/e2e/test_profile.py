"""opsmith profile, and the estimate in a verdict."""

import json

import pytest
from harness import ROOT

PROBE = ROOT / "sandbox/probes/rtc"
HBM_BYTES = 1.75e6 * 0.835  # in a microsecond
LAUNCH = 1 + 18 * 0.08  # microseconds, on as many cores as can use up HBM
OPERATOR = """
import torch

class Model(torch.nn.Module):
    def forward(self, x, y):
        return 2 * x + y

def get_input_groups():
    return [[torch.randn(n), torch.rand(n) - 2] for n in {sizes}]
"""


def profile(site, operator, *more, solution=PROBE):
    return site.call("profile", operator, "--solution", solution, "--backend", "emulator", *more)


def estimate_of(done):
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)["estimate"]


def test_a_pass_has_the_estimate_that_profile_explains(site):
    # Python has a module of this name.
    operator = site.add_operator("operator", OPERATOR.format(sizes=(64, 2**20)))
    verdict = site.judge(operator, PROBE)
    estimate = verdict["estimate"]
    assert (verdict["status"], verdict["speedup"], verdict["timing"]) == ("PASSED", None, None)
    small, large = estimate["cases"]
    assert estimate["microseconds"] == pytest.approx((small["microseconds"] * large["microseconds"]) ** 0.5, rel=1e-3)
    assert large["floor_microseconds"] == pytest.approx(LAUNCH + 2 * 4 * 2**20 / HBM_BYTES, rel=0.01)
    assert (large["cores"], estimate["bound"], max(large["pipes"], key=large["pipes"].get)) == (8, "mte2", "mte2")

    done = profile(site, operator, "--trace", "timeline.json")
    assert done.returncode == 0, done.stderr
    assert f"case 2: {large['microseconds']:.1f} us, floor {large['floor_microseconds']:.1f} us, 8 cores" in done.stdout
    assert f"aiv_mte2_ratio {large['pipes']['mte2']:.2f}" in done.stdout
    assert "the launch has 8 blocks, and the chip runs 48 at once" in done.stdout
    assert "speed-up" not in done.stdout.lower()
    events = json.loads((site.folder / "timeline.json").read_text())["traceEvents"]
    end = max(event["ts"] + event["dur"] for event in events if event["ph"] == "X")
    assert end == pytest.approx(large["microseconds"], abs=0.01)
    assert estimate["lines"][0]["line"] in {event["args"].get("code") for event in events}


def test_a_case_too_large_to_compute_is_timed_from_a_few_blocks_with_its_copies(site):
    operator = site.add_operator("1_Sum", OPERATOR.format(sizes=(64, 2**23)))
    copying = site.candidate([("model_new_ascendc.py", "x.contiguous()", "x.clone()")], PROBE)
    computed = estimate_of(profile(site, operator, "--json", "--case", 2, solution=copying))
    sampled = estimate_of(profile(site, operator, "--json", "--max-case-mib", 1, solution=copying))
    assert [(case["case"], case["sampled"]) for case in computed["cases"] + sampled["cases"]] == [
        (2, False),
        (1, False),
        (2, True),
    ]
    for figure in ("microseconds", "floor_microseconds"):
        assert sampled["cases"][1][figure] == pytest.approx(computed["cases"][0][figure], rel=0.01)
    (copy,) = (line for line in computed["lines"] if line["call"] == "aten::clone")
    assert copy["pipe"] == "mte2"
    assert copy["share"] * computed["microseconds"] == pytest.approx(LAUNCH + 2**25 / HBM_BYTES, rel=0.05)


def test_inputs_of_gigabytes_are_never_drawn_but_have_their_kind_of_values(site):
    operator = site.add_operator("1_Sum", OPERATOR.format(sizes=(2**32,)))
    (site.candidate(source=PROBE) / "kernel/kernel.asc").write_text("""
        #include "kernel_operator.h"
        extern "C" __global__ __vector__ void probe(GM_ADDR x, GM_ADDR y, GM_ADDR out, float scale, int64_t count) {
          const float last = ((__gm__ float*)y)[count - 1];
          if (!(last >= -2 && last < -1)) AscendC::Trap();
        }""")
    done = profile(site, operator, "--max-case-mib", 64, solution=site.folder / "candidate")
    assert done.returncode == 0, done.stdout
    assert done.stdout.startswith("Not checked: its inputs take 32768 MiB")
    assert "PASSED" not in done.stdout


def test_a_wrong_kernel_or_a_wrong_request_gets_no_estimate(site):
    operator = site.add_operator("1_Sum", OPERATOR.format(sizes=(64,)))
    wrong = site.candidate([("model_new_ascendc.py", "c_float(2)", "c_float(3)")], PROBE)
    done = profile(site, operator, "--json", "--trace", "timeline.json", solution=wrong)
    assert (done.returncode, json.loads(done.stdout)["estimate"]) == (2, None)
    assert not (site.folder / "timeline.json").exists()
    done = profile(site, operator, "--case", 2)
    assert (done.returncode, done.stderr) == (1, "opsmith: the operator has no such case; its last is 1\n")


def test_a_copy_that_transposes_costs_more_than_a_plain_one(site):
    operator = site.add_operator("1_Sum", OPERATOR.format(sizes=(2**20,)))
    there_and_back = "x.view(1024, -1).t().contiguous().t().contiguous().view(-1)"
    solution = site.candidate([("model_new_ascendc.py", "x.contiguous()", there_and_back)], PROBE)
    estimate = estimate_of(profile(site, operator, "--json", solution=solution))
    (copies,) = (line for line in estimate["lines"] if line["call"] == "aten::clone")
    assert copies["share"] * estimate["microseconds"] == pytest.approx(2 * (LAUNCH + 3 * 2**22 / HBM_BYTES), rel=0.05)
    assert any("aten::clone passes over the data" in advice for advice in estimate["advice"])
