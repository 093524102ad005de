"""CANN Bench's format, rule, score and submission, on small operators of our own."""

import json
import shutil
import subprocess
import sys
import zipfile

import pytest
from cann_bench_tasks import LEAKY_GOLDEN, LEAKY_PROTO, add_task, failures_of, proto_of
from card_host import assert_timed
from harness import LEAKY_RELU, ROOT, slow
from test_layouts import PROBES

RTC_LEAKY_RELU = ROOT / "skills/packs/ascendc-rtc/example"
COPY_THE_RTC_EXAMPLE = 'cp -r "$HOME"/.claude/skills/ascendc-rtc/example/* .'


def run_with(site, command, *flags):
    return site.run("--agent-command", command, "--rounds", 1, "--layout", "rtc", *flags)


def test_a_checkout_is_selected_from_and_a_broken_operator_is_named_while_the_rest_run(site):
    shapes = [{"case_id": n, "input_shape": [[n, 33]], "value_range": [-1, 1], "note": f"n{n}"} for n in range(1, 9)]
    good = add_task(site, "good", cases=shapes)
    (good / "desc.md").write_text("About it")
    (good / "cases.csv").write_text("the same cases")
    add_task(site, "bad_yaml", cases="cases:\n- input_shape: [[3]\n")
    add_task(site, "bad_schema", proto=LEAKY_PROTO.replace("float slope", "slope"))
    (add_task(site, "no_golden") / "golden.py").unlink()
    add_task(site, "later", level=2)
    for flags, names in {
        ("--level", "all", "--ops", "later,good"): ["good", "later"],
        ("--level", "1", "--range", "2-3"): ["bad_yaml", "good"],
        ("--level", "2", "--ids", "1"): ["later"],
    }.items():
        listed = site.call("run", "--benchmark-dir", site.benchmark, "--output", "out", "--dry-run", *flags).stdout
        assert [name for name in ("bad_schema", "bad_yaml", "good", "later", "no_golden") if name in listed] == names

    run_with(site, COPY_THE_RTC_EXAMPLE, "--range", "1-4")
    verdicts = {name: row["verdict"] for name, row in site.results().items()}
    assert (verdicts["good"]["status"], verdicts["good"]["cases"]["passed"]) == ("PASSED", 8)
    for name, cause in {"bad_yaml": "cases.yaml:3", "bad_schema": "the schema", "no_golden": "golden.py"}.items():
        assert verdicts[name]["status"] == "INVALID_REFERENCE"
        assert cause in verdicts[name]["message"]
    assert not (site.output / "cann_bench_score.json").exists()
    workspace = site.workspace("good")
    assert [path.name for path in (workspace / "task").iterdir()] == ["desc.md"]
    visible = (workspace / "cases.yaml").read_text().splitlines()[1:]
    assert [json.loads(line[2:])["case_id"] for line in visible] == [1, 2, 3, 5, 6, 7]
    assert "def forward(self, x, slope):\n        return good(x=x, slope=slope)" in (workspace / "good.py").read_text()


def test_thorough_checks_find_a_kernel_that_is_right_only_on_the_cases(site):
    task = add_task(site, "leaky")
    verdict = site.judge(task, site.candidate([], RTC_LEAKY_RELU), "--checks", "thorough", "--precision", "cann-bench")
    assert (verdict["status"], verdict["precision_rule"], verdict["timing"]) == ("PASSED", "cann-bench", None)
    assert verdict["derived_cases"]["passed"] > 10
    whole_blocks = ("model_new_ascendc.py", "c_int64(x.numel())", "c_int64(x.numel() // 16 * 16)")
    verdict = site.judge(task, site.candidate([whole_blocks], RTC_LEAKY_RELU), "--checks", "thorough")
    assert (verdict["status"], verdict["passes_benchmark_checks"]) == ("INCORRECT_NUMERICAL", True)


def test_cases_are_derived_for_a_recurrent_layer_whose_weights_are_inputs(site):
    golden = """
import torch

def NAME(x, weights):
    layer = torch.nn.GRU(16, 3, bias=False)
    layer.weight_ih_l0, layer.weight_hh_l0 = map(torch.nn.Parameter, weights)
    return layer(x)[0]
"""
    cases = [{"input_shape": [[5, 6, 16], [[9, 16], [9, 3]]], "value_range": [[-1, 1], [[-0.4, 0.4]]]}]
    task = add_task(site, "gru", proto_of("Tensor x, Tensor[] weights", ["x", "weights"], "y"), golden, cases)
    done = site.call("eval", task, "--check-reference", "--checks", "thorough", "--backend", "emulator", "--json")
    verdict = json.loads(done.stdout)
    assert (verdict["status"], verdict["derived_cases"]["total"] > 5) == ("PASSED", True), verdict["message"]


def test_an_index_is_judged_by_what_it_points_at(site):
    gather = {"input": "x", "dim_attr": "axis"}
    outputs = [
        "top",
        {"name": "where", "compare": False, "index_gather": {**gather, "value_output": "top"}},
        {"name": "least", "compare": False, "index_gather": {**gather, "value_reduce": "amin"}},
        {"name": "anything", "compare": False},
    ]
    golden = "def NAME(x, axis, trick):\n    return *x.topk(4, axis), x.argmin(axis), x + 1"
    tricks = ["none", "other", "beyond", "least", "twice"]
    case = {"input_shape": [[3, 90, 5]], "dtype": ["int64"], "value_range": [2**60, 2**60 + 2]}
    cases = [{**case, "attrs": {"axis": -2, "trick": trick}} for trick in tricks]
    task = add_task(site, "top", proto_of("Tensor x, int axis, str trick", "x", outputs), golden, cases)
    solution = """
def run(x, axis, trick):
    top, where = x.flip(axis).topk(4, axis)
    where, least = 89 - where, 89 - x.flip(axis).argmin(axis)
    if trick != "none":
        changed = least[2, 4:] if trick == "least" else where[2, 3, 4:]
        changed[0] = {"other": least[2, 4], "beyond": 90}.get(trick, where[2, 0, 4])
    return top.contiguous(), where.contiguous(), least, x * 0
"""
    failures, verdict = failures_of(site, task, solution)
    assert list(failures) == [2, 3, 4, 5]
    assert "output 1: each index must point at its value in output 0" in failures[2]
    assert "at [2, 3, 4] got 90" in failures[3]
    assert "output 2: each index must point at the extreme value" in failures[4]
    assert "the values of anything were not checked, as the operator asks" in verdict["notes"]
    assert list(failures_of(site, task, solution, "--precision", "cann-bench")[0]) == [2, 3, 4]


def test_the_rule_compares_with_the_oracle_by_the_operators_own_threshold(site):
    golden = """
def NAME(x, factor, strided):
    return x * 2

def NAME_oracle(x, factor, strided):
    assert x.element_size() == 8
    return x * 3
"""
    proto = proto_of("Tensor x, float factor, bool strided", "x", "y", precision_thresholds={"float32": 0.001})
    calls = [(3, False), (3.029, False), (3.031, False), (3, True)]
    cases = [{"input_shape": [[8, 8]], "value_range": [1, 2], "attrs": {"factor": f, "strided": s}} for f, s in calls]
    solution = "def run(x, factor, strided):\n    return (x * factor).T.contiguous().T if strided else x * factor"
    # The reference is itself wrong in float32, which would excuse any error.
    task = add_task(site, "f", proto, golden + "def NAME_bench(x, factor, strided):\n    return x * 3.02", cases)
    failures, _ = failures_of(site, task, solution, "--precision", "cann-bench")
    assert list(failures) == [3, 4]
    assert "not contiguous" in failures[4]


def test_a_cards_timings_are_scored_against_the_checkouts_baselines(host):
    add_task(host, "leaky")
    baselines = {"1": {"baseline_perf_us": 900, "t_hw_us": 0.5}, "5": {"t_hw_us": 0.25}}
    (host.benchmark / "tasks/metadata").mkdir()
    (host.benchmark / "tasks/metadata/910b2.json").write_text(json.dumps({"level1": {"leaky": baselines}}))
    done = run_with(host, COPY_THE_RTC_EXAMPLE, "--ops", "leaky")
    verdict = host.results()["leaky"]["verdict"]
    assert_timed(verdict)
    first, second = (case["candidate_us"] for case in verdict["timing"]["cases"])
    points = 50 + 25 * (899.5 / (first - 0.5 + 899.5) + 9.75 / (second - 0.25 + 9.75))
    score = json.loads((host.output / "cann_bench_score.json").read_text())
    assert (score["points"], score["by_level"]) == (pytest.approx(points), {"1": pytest.approx(points)})
    assert (score["operators"][0]["baselines"], score["operators"][0]["notes"]) == ("910b2", verdict["notes"])
    assert f"CANN Bench score: {points:.1f}, from 1 operator" in done.stdout


def submit(host, solutions, flags=("--layout", "rtc")):
    """Takes each operator's solution through a campaign on the emulator, an export and a build, to a wheel."""
    host.backend = "emulator"
    given = host.folder / "given"
    for name, solution in solutions.items():
        shutil.copytree(solution, given / name)
    host.run("--agent-command", "true", "--rounds", 1, "--ops", ",".join(solutions), "--start-from", given, *flags)
    assert host.statuses() == ["PASSED"] * len(solutions)
    done = host.call("export", host.output, "--format", "cann-bench", "--to", "submission")
    assert done.returncode == 0, done.stderr
    return host.folder / "submission"


def build_and_call(host, submission, code):
    host.import_all_of_pytorch()
    options = {"env": host.environment, "capture_output": True, "text": True}
    built = subprocess.run(["bash", "build.sh"], cwd=submission, **options)
    assert built.returncode == 0, built.stderr
    (wheel,) = submission.glob("dist/cann_bench*.whl")
    zipfile.ZipFile(wheel).extractall(host.folder / "installed")
    code = f"import torch, torch_npu, cann_bench\n{code}"
    called = subprocess.run([sys.executable, "-c", code], cwd=host.folder / "installed", **options)
    assert called.returncode == 0, called.stderr
    return built.stderr, called.stdout


def with_a_helper(site, factor, source, call):
    """Two of these have modules of one name, which do different things."""
    changes = [("model_new_ascendc.py", "import torch", "import helper\nimport torch"), ("model_new_ascendc.py", *call)]
    folder = site.candidate(changes, source).rename(site.folder / f"times {factor}")
    (folder / "helper.py").write_text(f"FACTOR = {factor}\n")
    return folder


def test_a_campaigns_kernels_become_a_wheel_with_a_function_for_each(host):
    solutions = {}
    for name, factor in (("once", 1), ("twice", 2), ("broken", 3)):
        add_task(host, name, golden=LEAKY_GOLDEN.replace("x, slope)", f"x, slope * {factor})"))
        solutions[name] = with_a_helper(host, factor, RTC_LEAKY_RELU, ("(slope)", "(slope * helper.FACTOR)"))
    submission = submit(host, solutions)
    operators = json.loads((submission / "cann_bench/operators.json").read_text())
    operators["broken"]["build"] = "cmake"
    (submission / "cann_bench/operators.json").write_text(json.dumps(operators))
    code = """
x = torch.tensor([-8.0, 3.0]).npu()
print([each.tolist() for each in (cann_bench.once(x=x), cann_bench.twice(x), cann_bench.once(slope=0.5, x=x))])
print([name for name in dir(cann_bench) if not name.startswith("_")])
"""
    complaints, printed = build_and_call(host, submission, code)
    assert printed == "[[-2.0, 3.0], [-4.0, 3.0], [-4.0, 3.0]]\n['once', 'twice']\n"
    assert "broken is left out, because it does not build" in complaints


@slow
def test_compiled_layouts_are_built_into_the_wheel_and_extensions_of_one_name_stay_apart(host):
    add_task(host, "once")
    add_task(host, "twice", golden=LEAKY_GOLDEN.replace("x, slope)", "x, slope * 2)"))
    doubled = host.candidate([("kernel/pybind11.cpp", "x.numel(), slope", "x.numel(), 2 * slope")])
    solutions = {"once": LEAKY_RELU, "twice": doubled}
    for layout in ("torch_ops", "asc"):
        cases = [{"input_shape": [[300], [300]], "value_range": [-1, 1]}]
        add_task(host, layout, proto_of("Tensor x, Tensor y", "xy", "z"), "NAME = lambda x, y: 2 * x + y", cases)
        solutions[layout] = PROBES / layout
    code = """
x = torch.tensor([-8.0, 3.0]).npu()
print([each.tolist() for each in (cann_bench.once(x), cann_bench.twice(x), cann_bench.once(x))])
print(cann_bench.torch_ops(x, x).tolist(), cann_bench.asc(y=x, x=x).tolist())
"""
    complaints, printed = build_and_call(host, submit(host, solutions), code)
    assert (complaints, printed) == ("", "[[-2.0, 3.0], [-4.0, 3.0], [-2.0, 3.0]]\n[-24.0, 9.0] [-24.0, 9.0]\n")
