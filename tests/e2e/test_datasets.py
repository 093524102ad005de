"""npu-kernelbench's commands: solutions, traces and reports."""

import json
import re
import zipfile

import pytest
from harness import LEAKY_RELU_OPERATOR, ROOT, definition, workload

PROBES = ROOT / "sandbox/probes"
LEAKY = "import torch\ndef run(x, slope):\n    {}\n    return torch.nn.functional.leaky_relu(x, slope)"
SCALED_ADD = definition("def run(x, y):\n    return 2 * x + y", inputs={"x": {}, "y": {}})
PAIR = {"uuid": "pair", "inputs": {name: {"type": "random", "dtype": "float32", "shape": [3000]} for name in "xy"}}


def statuses(site):
    return [(trace["definition"], (trace["evaluation"] or {}).get("status")) for trace in site.traces()]


def call_of(layout):
    return re.search(r"torch\.ops\.\w+\.\w+", (PROBES / layout / "model_new_ascendc.py").read_text())[0]


@pytest.mark.parametrize("layout", ["asc", "torch_ops"])
def test_an_ascendc_solution_in_either_of_its_forms(site, layout):
    kernel = PROBES / layout / "kernel"
    sources = {str(path.relative_to(kernel)): path.read_text() for path in kernel.rglob("*.*")}
    operator = site.add_definition("ScaledAdd", SCALED_ADD, [PAIR])
    site.add_solution(operator, {**sources, "main.py": None}, ["python"])
    (operator / "main.py").write_text(f"import torch\ndef run(x, y):\n    return {call_of(layout)}(x, y)")
    done = site.call("eval", "--definition", operator / "definition.json", "--workload", operator / "workload.jsonl")
    verdict, estimate = done.stdout.split("Estimate: ")
    assert (done.returncode, verdict) == (0, "PASSED (backend: emulator)\nCases: 1 passed, 0 failed, 0 skipped, of 1\n")
    assert "bound by launch" in estimate


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"sources": [{"path": "../main.py", "content": "x"}]}, "must name a file inside the solution"),
        ({"sources": [{"path": "main.py"}]}, "main.py"),
        ({"spec": {"languages": ["cuda"], "entry_point": "main.py::run"}}, "the language 'cuda' is none of"),
        ({"spec": {"languages": ["python"], "entry_point": "main.py::run()"}}, "must be <file>.py::<function>"),
    ],
)
def test_a_broken_solution_is_bad_input(site, change, words):
    operator = site.add_definition("Leaky")
    path = site.add_solution(operator, {"main.py": LEAKY}, ["python"])
    path.write_text(json.dumps({**json.loads(path.read_text()), **change}))
    done = site.call("eval", operator)
    assert (done.returncode, done.stderr.startswith(f"opsmith: {path}: "), words in done.stderr) == (1, True, True), (
        done.stderr
    )


def test_a_dataset_is_judged_reported_and_resumed(site):
    hostile = "=1+1<script>alert(1)</script>"
    three = [workload([8]), workload([9]), workload([10]), workload([11])]
    solutions = {
        "Faults": (LEAKY.format(f"assert len(x) != 9, {hostile!r}"), "python"),
        "right": (LEAKY.format("pass"), "pytorch"),
        "TileLang": ("import tilelang", "tilelang"),
    }
    for name, (source, language) in solutions.items():
        operator = site.add_definition(name, workloads=three, level=2 if name == "right" else 1)
        site.add_solution(operator, {"main.py": source}, [language], name=hostile)
    site.add_definition("Unsolved")
    command = ["run-dataset", site.benchmark, "--level", "level1", "2", "--html", "report.html", "--npu-ids", "0,1"]

    done = site.call(*command, "--limit", "3")
    assert (done.returncode, done.stderr) == (0, "opsmith: warning: level1/Unsolved has no solution, and is left out\n")
    assert "1 of 3 operators passed (backend: emulator), and 5 of 9 workloads" in done.stdout
    assert "level1/TileLang: UNSUPPORTED: a tilelang solution needs a card" in done.stdout
    assert [status for name, status in statuses(site) if name == "Faults"] == ["PASSED", "RUNTIME_ERROR", "PASSED"]
    passed = next(trace for trace in site.traces() if trace["definition"] == "right")
    assert (passed["workload"], passed["solution"]) == (three[0], hostile)
    assert passed["evaluation"]["environment"]["hardware"] == "emulator"
    assert passed["evaluation"]["correctness"]["max_absolute_error"] == 0
    assert passed["evaluation"]["performance"] == {
        "latency_ms": 0,
        "reference_latency_ms": 0,
        "speedup_factor": 0,
        "durations": [],
    }

    page = (site.folder / "report.html").read_text()
    assert ("<script>" in page, "\\u003cscript>alert(1)" in page) == (False, True)
    with zipfile.ZipFile(site.folder / "result.xlsx") as book:
        assert "<t>=1+1&lt;script&gt;" in book.read("xl/sharedStrings.xml").decode()
        sheets = [book.read(f"xl/worksheets/sheet{number}.xml").decode() for number in (1, 2)]
        assert [(sheet.count("<row "), "<f>" in sheet) for sheet in sheets] == [(4, False), (10, False)]

    # Cut off in the middle of a line, with one solution mended since.
    with open(site.folder / "traces.jsonl", "a") as file:
        file.write('{"definition": "right", "workl')
    site.add_solution(site.benchmark / "level1/Faults", {"main.py": LEAKY.format("pass")}, ["python"], name=hostile)
    done = site.call(*command, "--resume", "--strict")
    assert "level2/right: PASSED, 4/4 workloads (3 from an earlier run)" in done.stdout
    assert "level1/Faults: PASSED, 4/4 workloads\n" in done.stdout
    assert (done.returncode, len(site.traces()), passed in site.traces()) == (2, 12, True)


def test_resuming_turns_no_doubt_into_a_pass_and_keeps_no_stale_result(site):
    source = LEAKY_RELU_OPERATOR.replace("leaky_relu(x, slope)", "leaky_relu(x, slope + 0 * x[100].item())")
    numbered = site.add_operator("1_Leaky", source.replace("(64, 20001)", "(200, 64)"))
    assert site.judge(numbered, site.candidate(), "--resume", "--limit", "1")["status"] == "PASSED"
    assert site.judge(numbered, site.candidate(), "--resume")["status"] == "INVALID_REFERENCE"

    numbered.write_text(LEAKY_RELU_OPERATOR)
    gap = site.candidate(
        [("model_new_ascendc.py", "return result", "len(x) < 99 or __import__('torch_npu').absent; return result")]
    )
    assert [site.judge(numbered, gap, "--resume")["status"] for _ in range(2)] == ["UNSUPPORTED"] * 2
    site.judge(numbered, site.candidate([("kernel/leaky_relu.cpp", "8192;", "8192")]), "--resume")
    assert [status for _, status in statuses(site) if status] == ["COMPILE_ERROR"]


def test_traces_of_a_card_have_times_and_earlier_traces_are_kept(host):
    operator = host.add_definition("Leaky", workloads=[workload([64]), workload([65])])
    solutions = host.folder / "solutions"
    host.add_solution(solutions / "level1/Leaky", {"main.py": LEAKY.format("assert len(x) == 64")}, ["pytorch"])
    (host.folder / "traces.jsonl").write_text("earlier\n")
    done = host.call(
        "run-dataset", host.benchmark, "--solution-dir", solutions, "--npu-ids", "1", "--runner", "isolated"
    )
    assert statuses(host) == [("Leaky", "PASSED"), ("Leaky", "RUNTIME_ERROR")], done.stdout + done.stderr
    evaluation = host.traces()[0]["evaluation"]
    times = evaluation["performance"]
    assert times["speedup_factor"] == pytest.approx(times["reference_latency_ms"] / times["latency_ms"], rel=0.01)
    assert ((host.folder / "traces.jsonl.1").read_text(), host.machine.opens(4)) == ("earlier\n", 0)

    verdict = host.judge(operator, host.add_solution(operator, {"main.py": "import tilelang"}, ["tilelang"]))
    assert (verdict["status"], "this Python has no tilelang" in verdict["message"]) == ("UNSUPPORTED", True)


def test_catlass_is_used_where_the_machine_has_it(host):
    source = '#include "catlass/catlass.hpp"'
    sources = {"main.py": "def run(x, y): pass", "kernel.asc": f"{source}\nTORCH_LIBRARY(mine, m) {{}}"}
    operator = host.add_definition("ScaledAdd", SCALED_ADD, [PAIR])
    solution = host.add_solution(operator, sources, ["catlass"])
    verdict = host.judge(operator, solution)
    assert (verdict["status"], "set CATLASS_HOME" in verdict["message"]) == ("UNSUPPORTED", True)

    header = host.folder / "catlass/include/catlass/catlass.hpp"
    header.parent.mkdir(parents=True)
    header.write_text("#error the header was found")
    host.environment["CATLASS_HOME"] = str(host.folder / "catlass")
    assert "the header was found" in host.judge(operator, solution)["message"]
