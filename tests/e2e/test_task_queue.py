"""A launch that overtakes torch_npu's task queue fails on both backends, and each cure passes."""

import pytest

MODEL, BINDING = "model_new_ascendc.py", "kernel/pybind11.cpp"
OPERATOR = """
import torch
class Model(torch.nn.Module):
    def forward(self, x, slope):
        return torch.nn.functional.leaky_relu(x, slope)
def get_input_groups():
    return [[torch.randn(n, 64){}, 0.1] for n in (48, 64, 80)]
"""
WAYS = (
    BINDING,
    "PYBIND11_MODULE(_leaky_relu_ext, m) {",
    """#include "torch_npu/csrc/framework/OpCommand.h"

// Only compiled, against the wheel's header and the emulator's.
inline void describe(at_npu::native::OpCommand& command, const at::Tensor& x, at::Tensor& out) {
  command.Input(x).Input(x.sizes(), at::kLong).Input().Attr("slope", 0.5f).Output(out);
}

at::Tensor run_by(const at::Tensor& given, float slope, const std::string& way) {
  if (way == "drain first") c10_npu::getCurrentNPUStream().stream(true);
  const at::Tensor x = given.contiguous();
  const at::Tensor out = way == "zeros" ? at::zeros_like(x) : at::empty_like(x);
  if (way == "upload") at::ones({4}).to(x.device());
  void* stream = c10_npu::getCurrentNPUStream().stream(way == "drain last");
  const auto launch = [=, from = x.data_ptr(), to = out.data_ptr(), count = x.numel()] {
    leaky_relu_do(8, stream, from, to, count, slope, 0);
    return 0;
  };
  if (way == "queued" || way == "queued, then direct") {
    at_npu::native::OpCommand::RunOpApi("leaky_relu", launch);
  } else {
    launch();
  }
  return way == "queued, then direct" ? run_by(out, 1, "no drain") : out;
}

PYBIND11_MODULE(_leaky_relu_ext, m) {
  m.def("run_by", &run_by);""",
)
CANDIDATE = """
import torch
from _leaky_relu_ext import run_by
class ModelNew(torch.nn.Module):
    def forward(self, x, slope):
        return {}
"""


@pytest.fixture(params=["site", "host"])
def judge(request):
    site = request.getfixturevalue(request.param)

    def judge(call, view=".t()"):
        candidate = site.candidate([WAYS])
        (candidate / MODEL).write_text(CANDIDATE.format(call))
        return site.judge(site.add_operator("1_Leaky", OPERATOR.format(view)), candidate)

    return judge


@pytest.mark.parametrize(
    ("call", "view"),
    [
        ("run_by(x.contiguous(), slope, 'no drain')", ".t()"),
        ("run_by(x, slope, 'drain first')", ".t()"),
        ("run_by(x, slope, 'zeros')", ""),
        ("run_by(torch.cat([x, x]), slope, 'no drain')[: len(x)]", ""),
    ],
)
def test_a_race_fails_with_its_cure(judge, call, view):
    verdict = judge(call, view)
    assert verdict["status"] == "INCORRECT_NUMERICAL"
    assert "stream(true) after the last PyTorch call" in verdict["message"]


def test_a_direct_launch_may_not_overtake_a_queued_one(site):
    candidate = site.candidate([WAYS])
    (candidate / MODEL).write_text(CANDIDATE.format("run_by(x, slope, 'queued, then direct')"))
    assert "overtakes" in site.judge(site.add_operator("1_Leaky", OPERATOR.format("")), candidate)["message"]


def test_each_cure_passes_and_so_does_a_launch_with_nothing_to_overtake(judge):
    cured = "run_by(run_by(run_by(x, slope, 'drain last').t(), 1, 'queued').t(), 1, 'upload')"
    verdict = judge(f"run_by({cured}, 1, 'no drain')")
    assert verdict["status"] == "PASSED", verdict["message"]
