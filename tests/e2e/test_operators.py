"""Each layout of operator, and the checks on a reference, through the built program."""

import json
import struct

import pytest
import torch
from harness import COPY_THE_EXAMPLE, LEAKY_RELU_OPERATOR, definition, workload

MODEL = "model_new_ascendc.py"
HEAD = "import json, os, torch\nclass Model(torch.nn.Module):\n    def forward(self, x):\n        return {}\n"
FIVE_CASES = "def get_input_groups():\n    return [[torch.randn(n)] for n in (1, 2, 30, 40, 50)]\n"


def check(site, operator, *more):
    done = site.call("eval", operator, "--check-reference", "--json", "--backend", "emulator", *more)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    ("result", "words"),
    [
        (
            "x * int.from_bytes(os.urandom(4), 'big')",
            "in 5 of 5 cases, first case 1 (float32[1]), the reference failed: it differs between two calls",
        ),
        ("x.sum() * 0 + 1", "a constant output would pass"),
        ("x[20]", "in 2 of 5 cases, first case 1 (float32[1]), the reference failed: IndexError"),
    ],
)
def test_a_reference_that_cannot_judge_costs_no_agent(site, result, words):
    site.add_operator("1_Bad", HEAD.format(result) + FIVE_CASES)
    site.run("--ids", "1", "--agent-command", "touch started")
    verdict = site.results()["1_Bad"]["verdict"]
    assert (verdict["status"], words in verdict["message"]) == ("INVALID_REFERENCE", True), verdict["message"]
    assert not (site.workspace("1_Bad") / "started").exists()


def test_a_broken_generator_is_found_even_if_the_reference_needs_a_card(site):
    generator = """
def get_input_groups():
    items = [json.loads(line)["inputs"][0] for line in open(__file__[:-2] + "json")]
    return [[torch.randn(item["shape"], dtype=getattr(torch, item["dtype"]))] for item in items]
"""
    operator = site.add_operator("1_Bad", HEAD.format("__import__('torch_npu').npu_exp(x)") + generator)
    lines = [json.dumps({"inputs": [{"shape": [5], "dtype": dtype}]}) for dtype in ("float32", "int32")]
    operator.with_suffix(".json").write_text("\n".join(lines))
    verdict = check(site, operator)
    assert (verdict["status"], verdict["message"][:38]) == (
        "INVALID_REFERENCE",
        "1_Bad.json:2: get_input_groups() fails",
    )


def test_a_few_faulty_or_weak_cases_are_reported_and_the_rest_serve(site):
    verdict = check(site, site.add_operator("1_Norm", HEAD.format("torch.softmax(x[1:], 0) + 0 * x[1]") + FIVE_CASES))
    assert (verdict["status"], verdict["cases"]) == ("PASSED", {"total": 5, "passed": 4, "failed": 0, "skipped": 1})
    assert "IndexError" in verdict["skips"][0]["message"]
    assert [weak["case"] for weak in verdict["weak_cases"]] == [2]


def test_cases_are_built_one_at_a_time_and_one_over_the_limit_is_never_built(site):
    generator = """
import weakref
seen = []
def get_input_groups():
    with open(os.path.splitext(__file__)[0] + ".json") as file:
        cases = [json.loads(line) for line in file]
    torch.manual_seed(0)
    groups = []
    for case in cases:
        assert all(earlier() is None for earlier in seen), "an earlier case is still in memory"
        x = torch.randn(case["inputs"][0]["shape"])
        seen.append(weakref.ref(x))
        groups.append([x])
    return groups
"""
    operator = site.add_operator("1_Exp", HEAD.format("x.exp()") + generator)
    lines = [json.dumps({"inputs": [{"shape": [n], "dtype": "fp32"}], "unknown": 1}) for n in (5, 2**40, 7)]
    operator.with_suffix(".json").write_text("\r\n\r\n".join(lines), encoding="utf-8-sig")
    verdict = check(site, operator, "--max-case-mib", "100")
    assert (verdict["status"], verdict["cases"]["passed"], verdict["weak_cases"]) == ("PASSED", 2, []), verdict
    assert verdict["skips"] == [
        {"case": 2, "inputs": "1_Exp.json:3", "message": "its inputs take 4194304 MiB, and --max-case-mib is 100"}
    ]


def test_the_operators_hook_trims_both_sides(site):
    hook = (
        "    def postprocess_output(self, output, inputs):\n        return output[0][: len(inputs[0]) // 2]\n\ndef get"
    )
    source = LEAKY_RELU_OPERATOR.replace("(x, slope)\n", "(x, slope), x\n").replace("\ndef get", hook)
    operator = site.add_operator("1_Hook", source)
    half = "result[len(x) // {}:] = 0; return result, None"
    assert site.judge(operator, site.candidate([(MODEL, "return result", half.format(2))]))["status"] == "PASSED"
    assert site.judge(operator, site.candidate([(MODEL, "return result", half.format(3))]))["cases"]["failed"] == 6


REFERENCE = """
import torch
def make(axes, device):
    return {"x": torch.randn(axes["odd"], device=device), "slope": axes["half"] / 10}
def run(x, slope, rest, absent="default"):
    assert absent is None and x.shape in ((3, 6, 2), (5,), (4,), (2, 2)), x.shape
    return torch.nn.functional.leaky_relu(x, slope) + sum(part.sum() for part in rest or [])
"""


def test_every_kind_of_axis_and_input(site):
    operator = site.add_definition(
        "All",
        definition(
            REFERENCE,
            axes={
                "rows": {"type": "var"},
                "half": {"type": "const", "value": 3},
                "whole": {"type": "expr", "expression": "half * 2 ** (rows % 2)"},
            },
            inputs={"x": {"shape": ["rows", "whole", "2"], "dtype": "float16"}, "slope": {}, "rest": {}, "absent": {}},
            custom_inputs_entrypoint="make",
        ),
        [
            {"uuid": "axes", "axes": {"rows": 3}, "inputs": {"slope": {"type": "scalar", "value": 0.5}}},
            {
                "uuid": "custom",
                "axes": {"rows": 0, "odd": 5},
                "inputs": {n: {"type": "custom"} for n in ("slope", "x")},
            },
            workload([4], axes={"rows": 1}, rest={"type": "tensor_list", "dtype": "int8", "shapes": [[1], [2]]}),
            workload(
                [2, 2],
                axes={"rows": 1},
                x={"type": "safetensors", "path": "blob/x.safetensors", "tensor_key": "k", "shape": [2, 2]},
            ),
        ],
    )
    header = json.dumps({"k": {"dtype": "F32", "shape": [2, 2], "data_offsets": [4, 20]}}).encode()
    (site.benchmark / "blob").mkdir()
    (site.benchmark / "blob/x.safetensors").write_bytes(
        struct.pack("<Q", len(header)) + header + struct.pack("<5f", 9, 1, -2, 3, -4)
    )
    show = "def run(x, slope, rest, absent):\n    raise ValueError([x.tolist(), slope, list(map(len, rest or []))])"
    solution = site.add_solution(operator, {"main.py": show}, ["pytorch"])
    site.call("eval", operator, "--solution", solution, "--backend", "emulator", "-o", "traces.jsonl")
    seen = [json.loads(trace["evaluation"]["log"].split("\n")[0].split(": ")[1]) for trace in site.traces()]
    assert [list(torch.tensor(arguments[0]).shape) for arguments in seen] == [[3, 6, 2], [5], [4], [2, 2]]
    assert [arguments[1] for arguments in seen] == [0.5, 0.3, 0.1, 0.1]
    assert seen[2][2] == [1, 2]
    assert seen[3][0] == [[1, -2], [3, -4]]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('{"uuid": "b", "inputs": {', "workload.jsonl:3: Expecting"),
        (json.dumps(workload([-1])), "workload.jsonl:3: the shape [-1] is not"),
    ],
)
def test_a_broken_workload_is_named_by_its_line(site, line, words):
    operator = site.add_definition("Leaky")
    (operator / "workload.jsonl").write_text(f"\ufeff{json.dumps(workload([8]))}\r\n\r\n{line}\r\n")
    verdict = check(site, operator)
    assert (verdict["status"], verdict["message"].startswith(words)) == ("INVALID_REFERENCE", True), verdict["message"]


def test_ties_in_a_sort_may_break_either_way_but_not_in_a_stable_one(site):
    def judge(call, answer):
        reference = f"import torch\ndef run(x, slope):\n    return {call}"
        few_values = {"type": "random", "dtype": "int32", "shape": [6, 50], "range": [0, 9]}
        operator = site.add_definition("Sort", definition(reference), [workload([], x=few_values)])
        backwards = f"import torch\ndef run(x, slope):\n    values, indices = {answer}\n    return values, 49 - indices"
        return site.judge(operator, site.add_solution(operator, {"main.py": backwards}, ["python"]))["status"]

    assert judge("x.topk(7, sorted=False)", "(t[:, -7:] for t in x.flip(1).sort(stable=True))") == "PASSED"
    assert judge("x.sort(stable=True)", "x.flip(1).sort(stable=True)") == "INCORRECT_NUMERICAL"


def test_ties_inside_a_reference_may_break_either_way_and_it_may_use_autograd_and_hashes(site):
    source = """import torch
def run(x, slope):
    weight = torch.tensor(float(hash("weight") % 97 + 1), requires_grad=True)
    (weight * weight).backward()
    return weight.grad * torch.zeros(x.shape).scatter(1, {}, 1.0)"""
    few_values = {"type": "random", "dtype": "int32", "shape": [60, 50], "range": [0, 20]}
    operator = site.add_definition("Mask", definition(source.format("x.topk(7)[1]")), [workload([], x=few_values)])

    def judge(first):
        stable = source.format(f"x.sort(descending=True, stable=True)[1][:, {first} : {first} + 7]")
        return site.judge(operator, site.add_solution(operator, {"main.py": stable}, ["python"]))["status"]

    assert (judge(0), judge(1)) == ("PASSED", "INCORRECT_NUMERICAL")


def test_a_workloads_tolerance_and_the_rule_that_is_asked_for_apply(site):
    operator = site.add_definition(
        "Leaky", workloads=[workload([900]), workload([901], tolerance={"max_rtol": 0.05, "max_error_cap": 1})]
    )
    rough = "import torch\ndef run(x, slope):\n    return torch.nn.functional.leaky_relu(x, slope).{}"
    verdict = site.judge(operator, site.add_solution(operator, {"main.py": rough.format("mul(1.02)")}, ["python"]))
    assert [failure["case"] for failure in verdict["failures"]] == [1]
    wider = site.add_solution(operator, {"main.py": rough.format("double()")}, ["python"])
    verdict = site.judge(operator, wider, "--precision", "old-verifier")
    assert (verdict["status"], verdict["precision_rule"]) == ("PASSED", "old-verifier")


def test_a_campaign_takes_definitions_and_gives_agents_their_documents(site):
    for name in ("relu", "Add", "GELU", "cat"):
        folder = site.add_definition(name)
    assert "Would run cat\nWould run GELU\n" in site.run("--ids", "2,3", "--dry-run").stdout
    assert "has no operator Sub; choose from Add, cat, GELU, relu" in site.run("--ops", "GELU,Sub").stderr

    (folder / "source/op_kernel").mkdir(parents=True)
    (folder / "source/op_kernel/old.cu").write_text("to be migrated")
    (folder / "README.md").write_text("说明")
    (folder / "secret").symlink_to(site.folder / "home")
    site.add_solution(folder, {"main.py": "the answer"}, ["python"])
    done = site.run(
        "--ops", "CAT", "--agent-command", f"find . -type f | sort > /tmp/l; mv /tmp/l given; {COPY_THE_EXAMPLE}"
    )
    assert {name: (row["id"], row["status"]) for name, row in site.results().items()} == {"cat": (2, "PASSED")}, (
        done.stderr
    )
    assert (site.workspace("cat") / "given").read_text().split() == [
        "./cat.py",
        "./definition.json",
        "./task/README.md",
        "./task/source/op_kernel/old.cu",
        "./workload.jsonl",
    ]
    assert (
        "def forward(self, x, slope):\n        return run(x, slope)" in (site.workspace("cat") / "cat.py").read_text()
    )
    assert site.judge(folder, site.output / "cat/solution.json")["status"] == "PASSED"
