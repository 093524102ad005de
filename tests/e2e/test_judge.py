import shutil

import pytest
from harness import EXAMPLES, LEAKY_RELU, LEAKY_RELU_OPERATOR, ROOT

KERNEL = "kernel/leaky_relu.cpp"
MODEL = "model_new_ascendc.py"
COMPUTE = "AscendC::LeakyRelu(values, values, slope, length);"
RETURN = "return result"


def test_the_profiles_example_passes(site):
    verdict = site.judge(site.add_operator("1_Leaky"), site.candidate())
    assert [case["case"] for case in verdict.pop("estimate")["cases"]] == [1, 2, 3, 4, 5, 6]
    assert verdict == {
        "status": "PASSED",
        "backend": "emulator",
        "sandbox": "bwrap",
        "precision_rule": "standard",
        "checks": "benchmark",
        "soc": "Ascend910B2",
        "language": "ascendc",
        "message": "",
        "cases": {"total": 6, "passed": 6, "failed": 0, "skipped": 0},
        "passed_by_float64": 0,
        "derived_cases": {"total": 0, "passed": 0, "failed": 0, "refused": 0},
        "passes_benchmark_checks": True,
        "speedup": None,
        "timing": None,
        "failures": [],
        "skips": [],
        "weak_cases": [],
        "refusals": [],
        "hazards": [],
        "notes": [],
        "printed": [],
        "diagnosis": None,
        "exit": 0,
    }


@pytest.mark.parametrize(
    ("change", "status", "words"),
    [
        ((KERNEL, COMPUTE, "AscendC::Leak(values);"), "COMPILE_ERROR", "kernel/leaky_relu.cpp:14:14: error"),
        ((KERNEL, "void leaky_relu_do", "void misspelt_do"), "COMPILE_ERROR", "undefined symbol: leaky_relu_do"),
        (("kernel/pybind11.cpp", "PYBIND11_MODULE", "MODULE"), "COMPILE_ERROR", "no PYBIND11_MODULE"),
        ((KERNEL, "kTile = 8192", "kTile = 65536"), "RUNTIME_ERROR", "overflows UB"),
        ((KERNEL, "mover.Store(out, start,", "mover.Store(out, start + 4096,"), "RUNTIME_ERROR", "kernel/tiles.h:"),
        ((MODEL, RETURN, "raise ValueError('no')"), "RUNTIME_ERROR", "from model_new_ascendc.py:8"),
        ((MODEL, RETURN, "__import__('ctypes').string_at(result.data_ptr(), 4)"), "CRASH", "Segmentation fault"),
        ((MODEL, RETURN, "print('PASSED'); __import__('os')._exit(0)"), "CRASH", "exited with status 0"),
        ((MODEL, RETURN, "return result[1:]"), "INCORRECT_SHAPE", "shape [63], expected [64]"),
        ((MODEL, RETURN, "return result, result"), "INCORRECT_SHAPE", "2 outputs, expected 1"),
        ((MODEL, RETURN, "return result.float()"), "INCORRECT_DTYPE", "is float32, expected float16"),
        ((KERNEL, "start < count;", "start + 1 < count - 4000;"), "INCORRECT_NUMERICAL", "got NaN"),
        ((KERNEL, COMPUTE, ""), "INCORRECT_NUMERICAL", "elements are wrong"),
    ],
)
def test_each_kind_of_failure_gets_its_status(site, change, status, words):
    verdict = site.judge(site.add_operator("1_Leaky"), site.candidate([change]))
    assert (verdict["status"], verdict["exit"]) == (status, 2), verdict["message"]
    assert words in verdict["message"]
    cases = verdict["cases"]
    assert cases["passed"] + cases["failed"] + cases["skipped"] == cases["total"]


def test_a_kernel_that_never_ends_times_out_at_its_case(site):
    endless = (KERNEL, COMPUTE, COMPUTE + " while (count > 64) AscendC::Abs(values, values, 1);")
    verdict = site.judge(site.add_operator("1_Leaky"), site.candidate([endless]), "--eval-timeout", "3")
    assert verdict["status"] == "TIMEOUT"
    assert "Where the time goes: 100% kernel/leaky_relu.cpp:14 Abs" in verdict["message"]
    assert verdict["cases"] == {"total": 6, "passed": 1, "failed": 1, "skipped": 4}
    assert verdict["skips"][0] == {"case": 3, "inputs": "float16[64], 0.1", "message": "the run ended at case 2"}


def test_a_host_that_sleeps_times_out(site):
    sleeps = (MODEL, RETURN, "import time; time.sleep(1000)")
    verdict = site.judge(site.add_operator("1_Leaky"), site.candidate([sleeps]), "--eval-timeout", "3")
    assert verdict["status"] == "TIMEOUT"
    assert "The host code slept" in verdict["message"]


def test_the_candidate_sees_no_file_of_the_reference_or_its_inputs(site):
    operator = site.add_operator("1_Leaky")
    look = f"""import glob, os, sys
        assert not glob.glob(sys.argv[1] + "/../**/*.pt", recursive=True) and not os.path.exists({str(operator)!r})
        assert os.listdir(sys.argv[1] + "/..") == [os.path.basename(sys.argv[1])]
        return result"""
    assert site.judge(operator, site.candidate([(MODEL, RETURN, look)]))["status"] == "PASSED"


def test_the_examples_share_one_tile_mover():
    """A candidate may hold no link, so each example has a copy, and a fix must reach them all."""
    copies = [*EXAMPLES.rglob("tiles.h"), *ROOT.glob("skills/packs/**/tiles.h")]
    assert (LEAKY_RELU / "kernel/tiles.h" in copies, len({copy.read_text() for copy in copies})) == (True, 1)


def test_an_empty_folder_is_no_candidate(site):
    verdict = site.judge(site.add_operator("1_Leaky"), site.folder / "home")
    assert (verdict["status"], verdict["exit"]) == ("NO_CANDIDATE", 2)


@pytest.mark.parametrize(
    ("old", "new", "status", "words"),
    [
        ("torch.nn.functional.leaky_relu(x, slope)", "x[10**6]", "INVALID_REFERENCE", "from 1_Leaky.py:6"),
        ("torch.nn.functional", "__import__('absent_package')", "UNSUPPORTED", "No module named 'absent_package'"),
        ("for n in (64, 20001)", "for n in ()", "INVALID_REFERENCE", "no cases"),
        ("torch.nn.functional.leaky_relu", "__import__('torch_npu').npu_leaky", "UNSUPPORTED", "torch_npu.npu_leaky"),
    ],
)
def test_a_reference_that_cannot_run_is_not_the_candidates_fault(site, old, new, status, words):
    verdict = site.judge(site.add_operator("1_Leaky", LEAKY_RELU_OPERATOR.replace(old, new)), site.candidate())
    assert (verdict["status"], verdict["exit"]) == (status, 3)
    assert words in verdict["message"]


def test_a_candidate_gets_the_constructors_arguments_and_varied_weights_and_inputs_with_their_strides(site):
    operator = """
import torch
class Model(torch.nn.Module):
    def __init__(self, size):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.zeros(size))
    def forward(self, x, slope):
        return [torch.nn.functional.leaky_relu(each, slope) for each in (self.weight, x)]
def get_init_inputs(): return [50]
def get_input_groups():
    t = torch.randn(2, 3, 4, 16)
    views = t, t[..., :15], t[1:], t.transpose(0, 2), t[0, 0, 1].expand(5, 16), t.to(memory_format=torch.channels_last)
    return [[view, 0.2] for view in views]
"""
    candidate = site.candidate()
    (candidate / MODEL).write_text("""
import torch, _leaky_relu_ext
class ModelNew(torch.nn.Module):
    def __init__(self, size):
        super().__init__()
        self.w = torch.nn.Parameter(torch.zeros(size))
    def forward(self, x, slope):
        assert x.storage_offset() == {(1, 3, 4, 16): 192, (5, 16): 16}.get(x.shape, 0)
        packed = x.as_strided([x.numel()], [1]).view(x.shape) if x.shape[-1] == 15 else x.contiguous()
        assert x.is_contiguous() == (x.stride() == (192, 64, 16, 1) and x.shape[-1] == 16)
        assert x.dim() == 4 or x.stride() == (0, 1)
        return [_leaky_relu_ext.run(each, slope) for each in (self.w, packed)]
def get_init_inputs(): return [7]
""")
    verdict = site.judge(site.add_operator("1_Weights", operator), candidate)
    assert (verdict["status"], verdict["cases"]["passed"]) == ("INCORRECT_NUMERICAL", 5), verdict["message"]
    assert verdict["message"].startswith("case 2 (float32[2, 3, 4, 15], 0.2): output 1")
    notes = "\n".join(verdict["notes"])
    assert ("weight to w" in notes, "input tensor 0 is not contiguous" in notes) == (True, True)


def test_a_candidate_more_accurate_than_a_rough_reference_passes(site):
    rough = LEAKY_RELU_OPERATOR.replace("leaky_relu(x, slope)", "leaky_relu(x, slope) + 1000 - 1000")
    assert site.judge(site.add_operator("1_Rough", rough), site.candidate())["status"] == "PASSED"


def test_a_case_file_saved_on_windows_reads_the_same_and_a_broken_line_is_named(site):
    operator = site.add_operator("2_Silu", (EXAMPLES / "benchmark/level1/2_Silu.py").read_text())
    lines = (EXAMPLES / "benchmark/level1/2_Silu.json").read_text().splitlines()
    operator.with_suffix(".json").write_bytes(("\ufeff" + "\r\n\r\n".join(lines)).encode())
    shutil.copytree(EXAMPLES / "solutions/2_Silu", site.folder / "silu")
    assert site.judge(operator, site.folder / "silu")["cases"]["passed"] == len(lines)

    operator.with_suffix(".json").write_text(lines[0] + "\n" + lines[1][:-5])
    verdict = site.judge(operator, site.folder / "silu")
    assert verdict["status"] == "INVALID_REFERENCE"
    assert "2_Silu.json:2" in verdict["message"]
