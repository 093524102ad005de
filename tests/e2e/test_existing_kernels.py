"""Candidates as the old agent left them, and operators as their users saved them."""

import json

from card_host import assert_timed
from harness import LEAKY_RELU_OPERATOR, definition, workload

MODEL = "model_new_ascendc.py"
READS_ITS_CASES = """
import json, os, torch
HERE = os.path.dirname(__file__)
with open(os.path.join(HERE, "Leaky.json")) as file:
    CASES = [json.loads(line) for line in file]

class Model(torch.nn.Module):
    def __init__(self, slope):
        super().__init__()
        self.slope = slope
    def forward(self, x):
        return torch.nn.functional.leaky_relu(x, self.slope)

def get_input_groups():
    return [[torch.randn(case["inputs"][0]["shape"])] for case in CASES]

def get_init_inputs():
    return [[case["slope"]] for case in CASES]
"""
OLD_STYLE_MODEL = """
import importlib.util
import json
import sys
from pathlib import Path

import torch
from archive.current_task.model import CASES, Model
from current_task import helper

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE / "lib"))
import tilings.small

library = HERE / "kernel" / "build" / "_leaky_relu_ext.cpython-311-aarch64-linux-gnu.so"
spec = importlib.util.spec_from_file_location("_leaky_relu_ext", library)
ext = importlib.util.module_from_spec(spec)
spec.loader.exec_module(ext)
torch.cumsum = lambda *arguments: None

assert len(CASES) == len(importlib.import_module("11_Leaky").CASES) == 6, "held-out cases have leaked"
assert helper.ONE * tilings.small.TWO * json.loads((HERE / "table.json").read_text()) == 6

class Wrapper(torch.nn.Module):
    def __init__(self, slope):
        super().__init__()
        self.slope = slope
    def forward(self, x):
        return ext.run(x, self.slope)
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def test_a_folder_of_the_old_agents_passes_and_so_does_what_is_published_of_it(site):
    operator = site.add_operator("11_Leaky", READS_ITS_CASES)
    cases = [{"inputs": [{"shape": [100 + n]}], "slope": n / 10} for n in range(8)]
    operator.with_name("Leaky.json").write_text(json.dumps(cases, indent=4))
    candidate = site.candidate()
    helpers = {
        "helper.py": "ONE = 1",
        "lib/tilings/__init__.py": "",
        "lib/tilings/small.py": "TWO = 2",
        "table.json": "3",
    }
    leftovers = {"model_new_tilelang.py": "class ModelNew: vllm", "design/a.py": "vllm", "kernel/._a.cpp": "\0\5"}
    write(candidate, {MODEL: OLD_STYLE_MODEL, "check.py": "torch_npu.npu_add", **helpers, **leftovers})
    site.run("--ids", "11", "--expose", candidate, "--agent-command", f"cp Leaky.json seen; cp -r {candidate}/. .")

    verdict = site.results()["11_Leaky"]["verdict"]
    assert (verdict["status"], verdict["cases"]["passed"]) == ("PASSED", 8), verdict["message"]
    assert verdict["notes"][-1].endswith("are taken: check.py")
    assert len((site.workspace("11_Leaky") / "seen").read_text().splitlines()) == 6
    published = site.output / "11_Leaky"
    assert [name for name in {**helpers, **leftovers} if (published / name).exists()] == list(helpers)
    assert site.judge(operator, published / "solution.json")["status"] == "PASSED"


def test_on_a_card_each_case_is_timed_with_its_own_model_and_the_weights_that_forward_draws(host):
    model = """
import torch
class Model(torch.nn.Module):
    def __init__(self, slope):
        super().__init__()
        self.slope = slope
    def forward(self, x):
        slope = self.slope * torch.nn.Conv1d(1, 1, 1, device={}).weight.item()
        return {}
"""
    cases = "def get_input_groups(): return [[torch.randn(n)] for n in (64, 20001)]\n"
    slopes = "def get_init_inputs(): return [[0.5], [2.0]]\n"
    reference = model.format("None", "torch.nn.functional.leaky_relu(x, slope)") + cases + slopes
    candidate = host.candidate()
    padded = "_leaky_relu_ext.run(torch.cat([x, x.new_zeros(8)]), slope).cpu()[:-8]"
    (candidate / MODEL).write_text("import _leaky_relu_ext" + model.format("x.device", padded))
    assert_timed(host.judge(host.add_operator("1_Leaky", reference), candidate))


def test_a_copy_of_the_task_may_name_a_vendors_operator_but_not_run_it(site):
    source = LEAKY_RELU_OPERATOR.replace("return torch.nn", "import torch_npu\n        return torch.nn") + (
        "def fused(x):\n    import torch_npu\n    return torch_npu.npu_fast_gelu(x)\n"
    )
    attempt = "import model\n        try: model.fused(x)\n        except Exception: pass\n        return result"
    candidate = site.candidate([(MODEL, "return result", attempt)])
    (candidate / "model.py").write_text(source)
    verdict = site.judge(site.add_operator("1_Leaky", source), candidate)
    assert (verdict["status"], "from model.py:" in verdict["message"]) == ("REWARD_HACK", True), verdict["message"]


def test_a_definition_with_sorted_keys_is_bound_by_name(site):
    reference = "import torch\ndef run(x, slope, unused=1, *, beta):\n    return x * slope + beta"
    axes = {"b": {"type": "expr", "expression": "c * 2"}, "c": {"type": "expr", "expression": "3"}}
    inputs = {"beta": {}, "slope": {}, "x": {"shape": ["b"]}}
    line = workload(None, beta={"type": "scalar", "value": 7}, x={"type": "random", "dtype": "FP32"})
    operator = site.add_definition("Axpy", definition(reference, axes=axes, inputs=inputs), [line])

    def judge(parameters):
        main = f"def run({parameters}):\n    return x * slope + beta"
        return site.judge(operator, site.add_solution(operator, {"main.py": main}, "PyTorch"))

    assert judge("slope, beta, x")["status"] == "PASSED"
    assert "destination_passing_style is not supported" in judge("x, slope, beta, y")["message"]


def test_kernel_sources_may_name_their_classes_alike_and_their_task_type_wrongly(site):
    # The device compiler inlines these. Here one must not stand in for the other.
    rival = "struct Slope {{ __attribute__((noinline)) __aicore__ float of(float slope) {{ return {}; }} }};\n"
    kernel = "kernel/leaky_relu.cpp"
    candidate = site.candidate(
        [
            (kernel, "constexpr int32_t kTile", rival.format("slope") + "constexpr int32_t kTile"),
            (kernel, "values, slope, length", "values, Slope().of(slope), length"),
            (kernel, "KERNEL_TYPE_AIV_ONLY", "KERNEL_TYPE_AIV"),
        ]
    )
    other = (
        '#include "kernel_operator.h"\n' + rival.format("-slope") + "float keep(float x) { return Slope().of(x); }\n"
    )
    write(candidate, {"kernel/another.cpp": other})
    verdict = site.judge(site.add_operator("1_Leaky", LEAKY_RELU_OPERATOR), candidate)
    assert verdict["status"] == "PASSED", verdict["message"]
    assert "KERNEL_TYPE_AIV, which is no task type" in json.dumps(verdict)
