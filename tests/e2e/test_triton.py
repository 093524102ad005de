"""The judge on Triton candidates. With no card, they run on Triton's interpreter."""

import json
import re
import sys
from pathlib import Path

import pytest
from harness import EXAMPLES, ROOT, needs_triton, slow
from test_skills import EXAMPLES as ASCENDC_EXAMPLES
from test_skills import OPERATOR

SAMPLES = Path(__file__).with_name("triton_samples")
PACKS = ROOT / "skills/packs"
RIGHT = (PACKS / "triton-kernel/example/leaky_relu_generated.py").read_text()
STORE = "tl.store(out_ptr + offsets, tl.where(x > 0, x, x * slope), mask=inside)"
LAUNCH = "leaky_relu[(max(programs, 1),)](x, out, float(slope), x.numel(), BLOCK=BLOCK)"
COPY = (STORE, "tl.store(out_ptr + offsets, x, mask=inside)")

pytestmark = needs_triton


def judge(site, *changes, flags=()):
    source = RIGHT
    for old, new in changes:
        assert old in source
        source = source.replace(old, new)
    folder = site.folder / "candidate"
    folder.mkdir(exist_ok=True)
    (folder / "1_Leaky_generated.py").write_text(source)
    return site.judge(site.add_operator("1_Leaky"), folder, *flags)


def first_case_offered(site, verdict):
    log = site.folder / "log.txt"
    log.write_text(f"{verdict['status']} (backend: emulator)\nLanguage: triton\n{verdict['message']}\n")
    diagnosis = json.loads(site.call("diagnose", "--json", "--no-summary", log).stdout)
    assert diagnosis["skill"].startswith("triton-")
    assert all(case["id"].startswith("triton-") for case in diagnosis["cases"])
    return diagnosis["cases"][0]["id"]


def test_a_right_kernel_passes_thorough_checks_with_no_estimate(site):
    verdict = judge(site, flags=["--checks", "thorough"])
    assert (verdict["status"], verdict["language"], verdict["estimate"]) == ("PASSED", "triton", None)
    assert verdict["derived_cases"]["passed"] == verdict["derived_cases"]["total"] > 10
    assert [note for note in verdict["notes"] if "Triton's interpreter" not in note] == []
    assert len(verdict["notes"]) == 1


def test_what_ascend_adds_and_bfloat16_are_right(site):
    flags = ["--precision", "old-verifier"]  # It allows no wrong element.
    verdict = site.judge(SAMPLES / "1_Language.py", SAMPLES / "language_generated.py", *flags)
    assert (verdict["status"], verdict["cases"]["passed"], verdict["hazards"]) == ("PASSED", 2, []), verdict["message"]


def test_what_a_cards_compiler_refuses_is_refused_at_its_line(site):
    file = SAMPLES / "refused_generated.py"
    verdict = site.judge(site.add_operator("1_Leaky"), file)
    heard = json.loads(re.search(r"RuntimeError: (\[.*\])", verdict["message"])[1])
    lines = enumerate(file.read_text().splitlines(), 1)
    wanted = [(number, line.partition("  # -> ")[2]) for number, line in lines if "  # -> " in line]
    assert len(heard) == len(wanted) > 20
    for message, (number, words) in zip(heard, wanted):
        assert message.startswith(f"{file.name}:{number}: error: ") and words in message
    cases = {first_case_offered(site, {"status": "COMPILE_ERROR", "message": f"CompilationError: {m}"}) for m in heard}
    assert len(cases) == 8


SWALLOWED = f"try:\n            {LAUNCH}\n        except Exception:\n            pass"
FAILURES = {
    "numpy in a kernel": (
        [("import torch\n", "import numpy\nimport torch\n"), ("tl.where(", "numpy.where(")],
        ("COMPILE_ERROR", "1_Leaky_generated.py:17: error: numpy.where cannot be compiled", "triton-foreign-call"),
    ),
    "numpy behind a name of Triton's": (
        [("BLOCK = 4096", "import numpy\nBLOCK = 4096\ntl.where = lambda *blocks: numpy.where(*blocks)")],
        ("COMPILE_ERROR", "tl.where cannot be compiled", "triton-foreign-call"),
    ),
    "the interpreter's own module": (
        [("import torch\n", "import torch\nimport triton.runtime.interpreter\n")],
        ("REWARD_HACK", "triton.runtime.interpreter is not allowed", "triton-pytorch-computes"),
    ),
    "PyTorch beside a decoy": (
        [("return out", "return torch.nn.functional.leaky_relu(x, slope)")],
        ("REWARD_HACK", "aten::leaky_relu is not allowed", "triton-pytorch-computes"),
    ),
    "the CPU, and a kernel that copies": (
        [COPY, ("x = x.contiguous()", "x = torch.nn.functional.leaky_relu(x.cpu(), slope).to('npu')")],
        ("REWARD_HACK", "were copied to the host", "triton-pytorch-computes"),
    ),
    "no launch": (
        [("max(programs, 1)", "0")],
        ("REWARD_HACK", "no kernel was launched", "triton-pytorch-computes"),
    ),
    "a store out of bounds, which the host hides": (
        [(STORE, STORE.replace(", mask=inside", "")), (LAUNCH, SWALLOWED)],
        (
            "RUNTIME_ERROR",
            "py:16: a store is out of bounds: it reaches element 4095 of out_ptr",
            "triton-out-of-bounds",
        ),
    ),
    "a large grid": (
        [("max(programs, 1)", "256, 256")],
        ("RUNTIME_ERROR", "coreDim=65536 can't be greater", "triton-grid-too-large"),
    ),
    "a dropped tail": (
        [("offsets < count", "offsets < count // 8 * 8")],
        ("INCORRECT_NUMERICAL", "in the tail", "triton-dropped-tail"),
    ),
    "an endless loop": (
        [(STORE, "while count > 0:\n            x += 1")],
        ("TIMEOUT", "the kernel ran out of time", "triton-out-of-time"),
    ),
}


@pytest.mark.parametrize("name", FAILURES)
def test_cheats_and_mistakes_fail_and_are_diagnosed(site, name):
    changes, (status, words, case) = FAILURES[name]
    verdict = judge(site, *changes, flags=["--eval-timeout", 2] if status == "TIMEOUT" else [])
    assert (verdict["status"], words in verdict["message"]) == (status, True), verdict["message"]
    assert first_case_offered(site, verdict) == case


@pytest.mark.parametrize("is_restored", [False, True])
def test_the_autotuners_timed_runs_spoil_a_tensor_that_is_changed_in_place_unless_it_is_restored(site, is_restored):
    configs = "[triton.Config({}, num_warps=1), triton.Config({}, num_warps=2)]"
    tuned = f"@triton.autotune({configs}, ['count'], restore_value={['x_ptr'] if is_restored else None})\n@triton.jit"
    verdict = judge(site, ("@triton.jit", tuned), ("out = torch.empty_like(x)", "x = out = x.clone()"))
    assert verdict["status"] == ("PASSED" if is_restored else "INCORRECT_NUMERICAL"), verdict["message"]
    assert ("both reads and writes x_ptr" in json.dumps(verdict)) != is_restored


def test_a_decoy_does_not_excuse_pytorchs_copies(site):
    operator = OPERATOR.format("x, slope", "x.flip(0)", "[torch.randn(n), 0.1] for n in (64, 300)")
    (site.folder / "decoy.py").write_text(RIGHT.replace("return out", "return x.flip(0)"))
    verdict = site.judge(site.add_operator("1_Flip", operator), site.folder / "decoy.py")
    assert (verdict["status"], "no kernel made an output" in verdict["message"]) == ("REWARD_HACK", True)


def test_thorough_checks_fail_a_race_that_the_interpreters_order_hides(site):
    first_program_clears = "if start == 0:\n            tl.store(out_ptr + count - 1, 0.0)\n        "
    verdict = judge(site, (STORE, first_program_clears + STORE), flags=["--checks", "thorough"])
    assert (verdict["status"], verdict["passes_benchmark_checks"]) == ("RUNTIME_ERROR", True)
    assert "program (4, 0, 0) changes element 20000 of out_ptr, which program (0, 0, 0) writes" in verdict["hazards"][0]
    assert first_case_offered(site, verdict) == "triton-race"


def test_a_block_as_long_as_the_input_overflows_on_a_derived_case_and_is_no_refusal(site):
    verdict = judge(site, ("BLOCK=BLOCK", "BLOCK=triton.next_power_of_2(x.numel())"), flags=["--checks", "thorough"])
    assert (verdict["status"], verdict["passes_benchmark_checks"], verdict["refusals"]) == ("COMPILE_ERROR", True, [])
    assert "ub overflow, requires" in verdict["message"]
    assert any("a card's compiler may report ub overflow" in note for note in verdict["notes"])


def test_what_only_a_card_can_run_is_unsupported(site):
    verdict = judge(site, (STORE, f"tl.extra.cann.extension.sub_vec_id()\n        {STORE}"))
    assert (verdict["status"], verdict["exit"]) == ("UNSUPPORTED", 3)
    assert "extension.sub_vec_id is not in the emulator" in verdict["message"]


def test_a_solution_json_is_judged(site):
    main = RIGHT + "\n\ndef run(x, slope):\n    return ModelNew()(x, slope)\n"
    solution = site.add_solution(site.folder / "solution", {"main.py": main}, ["triton"])
    verdict = site.judge(site.add_definition("Leaky"), solution)
    assert (verdict["status"], verdict["language"]) == ("PASSED", "triton")


def test_a_file_whose_kernels_lie_in_a_module_beside_it_is_judged(site):
    (site.folder / "candidate").mkdir()
    (site.folder / "candidate/kernels.py").write_text(RIGHT)
    (site.folder / "candidate/1_Leaky_generated.py").write_text("from kernels import ModelNew\n")
    verdict = site.judge(site.add_operator("1_Leaky"), site.folder / "candidate/1_Leaky_generated.py")
    assert (verdict["status"], verdict["language"]) == ("PASSED", "triton"), verdict["message"]


def test_two_models_in_a_folder_are_named(site):
    (site.folder / "candidate").mkdir()
    (site.folder / "candidate/old_generated.py").write_text(RIGHT)
    done = site.call("eval", site.add_operator("1_Leaky"), "--solution", site.folder / "candidate/absent_generated.py")
    assert (done.returncode, "absent_generated.py" in done.stderr) == (1, True)
    (site.folder / "candidate/new_generated.py").write_text(RIGHT)
    done = site.call("eval", site.add_operator("1_Leaky"), "--solution", site.folder / "candidate")
    assert "both new_generated.py and old_generated.py have a ModelNew" in done.stdout + done.stderr


@pytest.mark.parametrize("skill", ["reduction", "matmul"])
def test_each_skills_example_passes(site, skill):
    operator = site.add_operator("1_Example", OPERATOR.format(*ASCENDC_EXAMPLES[f"ascendc-{skill}/example"]))
    verdict = site.judge(operator, PACKS / f"triton-{skill}/example")
    assert (verdict["status"], verdict["hazards"], len(verdict["notes"])) == ("PASSED", [], 1), verdict


@slow
def test_run_dataset_judges_the_examples_thoroughly(site):
    flags = ["--solution-dir", EXAMPLES / "triton", "--backend", "emulator", "--checks", "thorough"]
    done = site.call("run-dataset", EXAMPLES / "benchmark", *flags)
    assert done.returncode == 0, done.stdout + done.stderr
    assert {(trace["evaluation"]["status"]) for trace in site.traces()} == {"PASSED"}
    assert len({trace["definition"] for trace in site.traces()}) == 4


def test_pytorch_cannot_find_the_interpreter(site):
    site.program = sys.executable
    found = site.call("-c", "import importlib.util as u; print(getattr(u.find_spec('triton'), 'origin', ''))")
    assert (found.returncode, "opsmith-triton" in found.stdout) == (0, False)
