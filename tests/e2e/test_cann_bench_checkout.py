"""opsmith against CANN Bench's own code. Set OPSMITH_CANN_BENCH to a checkout of it."""

import importlib
import json
import os
import sys
from pathlib import Path
from types import ModuleType

import pytest
import torch
from cann_bench_tasks import add_task, failures_of, proto_of
from card_host import Machine
from harness import ROOT
from messages_server import Reply, serve

from sandbox.worker.cann_bench_inputs import draw_input, plan_inputs

CHECKOUT = Path(os.environ.get("OPSMITH_CANN_BENCH", ""))
pytestmark = pytest.mark.skipif("OPSMITH_CANN_BENCH" not in os.environ, reason="set OPSMITH_CANN_BENCH to a checkout")

# An output, the float64 result and the reference's own, with about as many errors in each region as are allowed.
NEAR_THE_LIMITS = """
import math, random, torch

LIMITS = {
    "float32": (2**-13, 2**-14, 2**-30, 2**-8), "float64": (2**-13, 2**-14, 2**-30, 2**-8),
    "float16": (2**-10, 2**-11, 2**-16, 2**-5), "bfloat16": (2**-7, 2**-8, 2**-16, 2**-3),
    "float8_e4m3fn": (2**-3, 2**-4, 2**-6, 2**-1), "float8_e5m2": (2**-2, 2**-3, 2**-5, 1),
}

def make(seed, kind, threshold):
    rng, dtype = random.Random(seed), getattr(torch, kind)
    if kind not in LIMITS:
        exact = [rng.randint(0, 1 if kind == "bool" else 99) for _ in range(48)]
        output = list(exact)
        for place in rng.sample(range(48), rng.choice([0, 1, 1, 2, 3])):
            output[place] = 1 - exact[place] if kind == "bool" else exact[place] + rng.choice([1, 1, 2])
        return [torch.tensor(each).to(dtype) for each in (output, exact, exact)]
    usual, small, small_error, cancels = LIMITS[kind]
    threshold = usual if threshold is None else threshold
    near = lambda: rng.choice([0.5, 0.9, 0.99, 1, 1.01, 1.1, 1.1, 2, 2])
    sizes = [0, small / 2, small * 0.99, small, cancels / 2, cancels * 0.999, cancels, 1, 30]
    exact = [rng.choice([-1, 1]) * rng.choice(sizes) * rng.choice([1, 1, rng.uniform(1, 1.2)]) for _ in range(48)]
    special, largest = rng.randrange(48), torch.finfo(dtype).max

    def perturbed(count, drift):
        values = [value * (1 + drift) for value in exact]
        for place in rng.sample(range(48), count):
            is_small = abs(exact[place]) < small and rng.random() < 0.8
            step = small_error if is_small else 10 * threshold * (abs(exact[place]) + 1e-7)
            values[place] = exact[place] + rng.choice([-1, 1]) * near() * step
        return values

    output = perturbed(rng.choice([0, 1, 2, 3, 5, 8]), rng.choice([0, 0, 0, 1, 9]) * threshold * rng.uniform(0.8, 1.2))
    native = perturbed(rng.choice([0, 0, 2, 5]), 0)
    if rng.random() < 0.3:
        specials = [math.nan, math.inf, -math.inf, largest, largest * 0.995, -0.0, 0.0]
        exact[special] = native[special] = output[special] = rng.choice(specials)
        rng.choice([output, output, native])[special] = rng.choice(specials)
    output, exact, native = (torch.tensor(each, dtype=torch.float64) for each in (output, exact, native))
    return output.to(dtype), exact, native.to(dtype)

def get_input(seed, kind, threshold, **_):
    return make(seed, kind, threshold)

def NAME(output, exact, native, seed, kind, threshold):
    return native.clone()

def NAME_oracle(output, exact, native, seed, kind, threshold):
    return exact
"""
KINDS = ["float32", "float16", "bfloat16"] * 4 + ["float64", "float8_e4m3fn", "float8_e5m2", "int8", "int64", "bool"]


def theirs(name):
    """One of its modules, without the packages' own imports, which need a card."""
    for package in ("", ".utils", ".data", ".eval", ".report"):
        module = sys.modules.setdefault(f"kernel_eval{package}", ModuleType(f"kernel_eval{package}"))
        module.__path__ = [str(CHECKOUT / "src/kernel_eval" / package[1:])]
    return importlib.import_module(f"kernel_eval.{name}")


@pytest.mark.parametrize(("threshold", "count"), [(None, 1800), (0.005, 360), (0, 360), (1, 180)])
def test_the_rule_agrees_with_its_comparator_near_every_limit(site, threshold, count):
    thresholds = {} if threshold is None else dict.fromkeys(KINDS, threshold)
    attrs = [{"seed": seed, "kind": KINDS[seed % len(KINDS)], "threshold": threshold} for seed in range(count)]
    arguments = "Tensor output, Tensor exact, Tensor native, int seed, str kind, float? threshold"
    proto = proto_of(arguments, ["output", "exact", "native"], "y", precision_thresholds=thresholds)
    task = add_task(site, "f", proto, NEAR_THE_LIMITS, [{"input_shape": [[1]], "attrs": each} for each in attrs])
    ours, _ = failures_of(site, task, "def run(output, *_):\n    return output.clone()", "--precision", "cann-bench")

    maker = {}
    exec(NEAR_THE_LIMITS, maker)
    failures = set()
    for number, each in enumerate(attrs, 1):
        output, exact, native = maker["make"](**each)
        result = theirs("utils.compare").compare_tensors(
            output, exact, each["kind"], native_output=native, custom_thresholds=thresholds
        )
        assert result.output_results, result.error_msg
        failures |= set() if result.passed else {number}
    print(f"its comparator fails {len(failures)} of {count}")
    assert count / 10 < len(failures) < count * 9 / 10
    assert {number: ours.get(number) for number in failures ^ set(ours)} == {}


def shrunk(shape):
    return list(map(shrunk, shape)) if isinstance(shape, list) else shape and min(shape, 7)


def assert_same(ours, wanted):
    if isinstance(wanted, list):
        assert len(ours) == len(wanted)
        for pair in zip(ours, wanted):
            assert_same(*pair)
    elif ours is not None or wanted is not None:
        torch.testing.assert_close(ours, wanted, rtol=0, atol=0, equal_nan=True)


def test_every_case_draws_what_its_generator_draws_from_the_same_seed():
    """With no axis over 7, and one case that is drawn in several pieces."""
    yaml = pytest.importorskip("yaml")
    files = sorted(CHECKOUT.glob("tasks/level*/*/cases.yaml"))
    cases = [case for file in files for case in yaml.safe_load(file.read_bytes())["cases"]]
    assert (len(files), len(cases)) == (53, 1060)
    generator = theirs("data.data_generator").DataGenerator()
    for seed, case in enumerate([cases[0], *({**case, "input_shape": shrunk(case["input_shape"])} for case in cases)]):
        torch.manual_seed(seed)
        ours = list(map(draw_input, plan_inputs(case)))
        given = case["input_shape"], case["dtype"], case.get("value_range")
        assert_same(ours, generator.generate_input_tensors_from_case(*given, seed))


SIGMOID_STEPS = """const AscendC::LocalTensor<float> ones = values[kTile];
    AscendC::Duplicate(ones, 1.0F, length);
    AscendC::Muls(values, values, -1.0F, length);
    AscendC::PipeBarrier<PIPE_V>();
    AscendC::Exp(values, values, length);
    AscendC::PipeBarrier<PIPE_V>();
    AscendC::Adds(values, values, 1.0F, length);
    AscendC::PipeBarrier<PIPE_V>();
    AscendC::Div(values, ones, values, length);"""


def test_a_scripted_campaign_passes_its_sigmoid_and_its_own_evaluator_passes_the_submission(site):
    changes = [
        ("kernel/kernel.asc", "Scratch(pipe, kTile)", "Scratch(pipe, 2 * kTile)"),
        ("kernel/kernel.asc", "AscendC::LeakyRelu(values, values, slope, length);", SIGMOID_STEPS),
        ("model_new_ascendc.py", "slope: float", "slope: float = 0"),
    ]
    folder = site.candidate(changes, ROOT / "skills/packs/ascendc-rtc/example")
    files = {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}
    calls = [("Write", {"file_path": name, "content": text}) for name, text in files.items()]
    site.benchmark, site.checks = CHECKOUT, []
    flags = ["--ops", "sigmoid", "--precision", "cann-bench", "--max-case-mib", 9, "--layout", "rtc", "--rounds", 1]
    with serve(lambda request: Reply("Done.") if request.turn else Reply(calls=calls)) as url:
        print(site.run(*flags, *site.model_flags(url)).stdout)
    verdict = site.results()["sigmoid"]["verdict"]
    print(verdict["cases"], verdict["derived_cases"])
    assert (verdict["status"], verdict["checks"]) == ("PASSED", "thorough"), verdict["message"]
    assert verdict["cases"]["passed"] >= 5 <= verdict["derived_cases"]["passed"]
    done = site.call("export", site.output, "--format", "cann-bench", "--to", "submission", "--include-scripted")
    assert done.returncode == 0, done.stderr
    operators = json.loads((site.folder / "submission/cann_bench/operators.json").read_text())
    assert {name: list(each["parameters"]) for name, each in operators.items()} == {"sigmoid": ["x"]}

    Machine(site)
    site.import_all_of_pytorch()
    site.program, own = sys.executable, site.folder / "python"  # The evaluator installs the wheel into its Python.
    assert site.call("-m", "venv", "--without-pip", "--system-site-packages", own).returncode == 0
    site.program = own / "bin/python3"
    site.environment["PYTHONPATH"] += f":{CHECKOUT / 'src'}"
    case = ["--task-dir", CHECKOUT / "tasks/level1/sigmoid", "--case-id", 1, "--device-id", 0, "--no-perf"]
    flags = ["--source-dir", site.folder / "submission", "--reports-dir", site.folder / "reports"]
    site.environment["PYTHONDONTWRITEBYTECODE"] = "1"
    done = site.call("-m", "kernel_eval.cli", "eval", *case, *flags)
    assert (done.returncode, "level1/sigmoid_1: ✅" in done.stdout) == (0, True), done.stdout + done.stderr
