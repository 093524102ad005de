"""Checkouts of other benchmarks, of which each test writes a small one of its own."""

import json
import re

import pytest
from harness import LEAKY_RELU_OPERATOR
from messages_server import Reply, serve


def write(root, *names, source=LEAKY_RELU_OPERATOR):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(source)
    return root


def plan(site, *flags):
    return site.call("run", *flags, "--output", site.output, "--backend", "emulator", "--dry-run")


def planned(site, *flags):
    done = plan(site, *flags)
    assert done.returncode == 0, done.stderr
    return re.findall(r"Would run (\S+)", done.stdout)


@pytest.fixture
def categories(tmp_path):
    tasks = ("activation/tanh", "activation/elu", "loss/_shared", "loss/hinge", "other_level1/7_abs", "pool/max")
    write(tmp_path / "checkout", "dataset.py", "utils/helper.py", source="")
    return write(tmp_path / "checkout", *(f"reference/{name}.py" for name in tasks))


@pytest.fixture
def flat(tmp_path):
    tasks = ("level1_0_Abs", "level1_10_Pad", "level1_2_Add", "level2_0_Norm")
    write(tmp_path / "checkout", *(f"CANN_Ops/src/cannops_{name}.py" for name in tasks))
    return write(tmp_path / "checkout", *(f"Other/{part}/other_level1_0_Cat.py" for part in ("src", "src_simple")))


@pytest.mark.parametrize(
    ("flags", "names"),
    [
        ("--level all --ids all", ["elu", "tanh", "hinge", "max", "7_abs"]),
        ("--level 1-3 --ids all", ["elu", "tanh", "hinge", "max"]),
        ("--level Pool,activation --ids 1", ["elu", "max"]),
        ("--level activation --range 2-9", ["tanh"]),
        ("--level other_level1 --ids 7", ["7_abs"]),
        ("--ops hinge,ELU", ["elu", "hinge"]),
    ],
)
def test_categories_are_levels(site, categories, flags, names):
    assert planned(site, "--benchmark-dir", categories, *flags.split()) == names


def test_a_checkout_or_a_part_of_it_may_be_named(site, categories):
    assert planned(site, categories / "reference/activation") == ["elu", "tanh"]
    assert planned(site, categories) == ["elu", "tanh", "hinge", "max", "7_abs"]
    assert planned(site, "--benchmark-dir", categories / "reference", "--ops", "max") == ["max"]
    unknown = plan(site, "--benchmark-dir", categories, "--level", "los", "--ids", "1").stderr
    assert "choose from activation, loss, pool, other_level1" in unknown
    assert "is a level itself" in plan(site, "--benchmark-dir", categories / "reference/loss", "--ops", "hinge").stderr


def test_a_flat_benchmark_has_levels_and_ids_from_zero(site, flat):
    def names(folder, flags):
        return [name.split("_", 1)[1] for name in planned(site, "--benchmark-dir", folder, *flags.split())]

    assert names(flat, "--level 1 --range 0-2") == ["level1_0_Abs", "level1_2_Add"]
    assert names(flat / "CANN_Ops", "--level all --ids 0") == ["level1_0_Abs", "level2_0_Norm"]
    assert names(flat / "CANN_Ops/src", "--ops norm,Pad") == ["level1_10_Pad", "level2_0_Norm"]
    assert names(flat / "Other", "--level 1 --ids all") == ["level1_0_Cat"]


def test_kernelbenchs_own_checkout_is_recognised(site, tmp_path):
    root = write(tmp_path / "checkout", "KernelBench/level1/19_ReLU.py", "src/eval.py", "scripts/run.py")
    assert planned(site, "--benchmark-dir", root, "--level", "1", "--ids", "all") == ["19_ReLU"]


def test_a_file_that_cannot_be_listed_is_named_and_the_rest_run(site, tmp_path):
    root = write(tmp_path / "checkout/benchmarks/Set", "level1/1_Good.py", "level1/nameless.py")
    (root / "level1/2_Lost.py").symlink_to("nowhere.py")
    done = plan(site, "--benchmark-dir", root, "--level", "1", "--ids", "all")
    assert re.findall(r"Would run (\S+)", done.stdout) == ["1_Good"]
    assert "2_Lost.py is left out: it is a link that leads to no file" in done.stderr
    assert "nameless.py is left out: its name has no id" in done.stderr
    assert f"such as {root}" in plan(site, "--benchmark-dir", tmp_path / "checkout", "--ops", "Good").stderr


def one_case(body, inputs, constants="", constructor="pass", arguments="", parameters=""):
    return f"""
import torch

class Model(torch.nn.Module):
    def __init__(self, {parameters}):
        super().__init__()
        {constructor}

    def forward(self, x):
        return {body}

{constants}

def get_inputs():
    return [{inputs}]

def get_init_inputs():
    return [{arguments}]
"""


# 4 TiB, so a judge that drew it would fail.
HUGE_RELU = one_case("torch.relu(x)", "torch.rand(batch_size, dim)", "batch_size = 1024 * 1024\ndim = 1048575")


def survey(site, operator, *more):
    done = site.call("eval", operator, "--check-reference", "--backend", site.backend, "--json", *more)
    return json.loads(done.stdout)


def test_sizes_shrink_together_but_not_those_that_the_model_fixes(site):
    site.import_all_of_pytorch()
    source = one_case(
        "self.head(self.norm(self.conv(x) + self.bias).flatten(2)).view(-1, rows)",
        "torch.rand(batch_size, channels, height, width)",
        "batch_size, channels = 4096, 512\ngroups = 128\nheight = width = 20\nrows = 16\nshape = (channels, 1, 1)",
        "self.conv, self.norm = torch.nn.Conv2d(c, c, 1), torch.nn.GroupNorm(g, c)\n"
        "        self.bias, self.head = torch.nn.Parameter(torch.randn(shape)), torch.nn.Linear(400, rows)",
        "channels, groups, shape",
        "c, g, shape",
    )
    verdict = survey(site, site.add_operator("1_Fused", source))
    assert (verdict["status"], verdict["cases"]["passed"]) == ("PASSED", 1)
    assert verdict["notes"] == [
        "the sizes were shrunk for the emulator: batch_size from 4096 to 64, channels from 512 to 8, "
        "groups from 128 to 8. A card runs the file's own"
    ]


def test_a_case_that_cannot_shrink_is_skipped_before_it_is_drawn(site):
    source = one_case("x.view(side, side)", "torch.rand(side * side)", "side = 2**20")
    verdict = survey(site, site.add_operator("1_Fixed", source))
    assert verdict["status"] == "UNSUPPORTED"
    assert "its inputs take 4194304 MiB, and --max-case-mib is" in verdict["message"]


def test_full_sizes_are_kept_if_asked_for(site):
    operator = site.add_operator("1_ReLU", one_case("x.relu()", "torch.rand(size)", "size = 2**23"))
    verdict = survey(site, operator, "--full-sizes", "--max-case-mib", 16)
    assert verdict["status"] == "UNSUPPORTED"
    assert verdict["message"] == "its inputs take 32 MiB, and --max-case-mib is 16"


def test_a_card_keeps_the_full_sizes(host):
    operator = host.add_operator("1_ReLU", one_case("x.relu()", "torch.rand(size)", "size = 2**23"))
    verdict = survey(host, operator, "--max-case-mib", 16)
    assert (verdict["status"], verdict["backend"]) == ("UNSUPPORTED", "cann")
    assert verdict["message"] == "its inputs take 32 MiB, and --max-case-mib is 16"


def test_a_reference_that_is_rejected_at_shrunk_sizes_says_so(site):
    verdict = survey(site, site.add_operator("1_Zero", one_case("x * 0", "torch.rand(size)", "size = 2**23")))
    assert verdict["status"] == "INVALID_REFERENCE"
    assert "(float32[262144], shrunk for the emulator), a constant output would pass" in verdict["message"]


@pytest.mark.parametrize(
    ("body", "inputs", "verb"),
    [("x.to_dense()", "torch.rand(4, 4).to_sparse()", "takes"), ("x.to_sparse()", "torch.rand(4, 4)", "returns")],
)
def test_a_sparse_tensor_is_not_the_references_fault(site, body, inputs, verb):
    verdict = survey(site, site.add_operator("1_Sparse", one_case(body, inputs)))
    assert verdict["status"] == "UNSUPPORTED"
    assert f"the reference {verb} a sparse tensor" in verdict["message"]


def test_a_reference_that_crashes_at_other_sizes_keeps_its_derived_values(site):
    source = one_case("x * 2 if x.shape == (8, 64) else __import__('os').abort()", "torch.rand(8, 64)")
    verdict = survey(site, site.add_operator("1_Brittle", source), "--checks", "thorough")
    assert (verdict["status"], verdict["derived_cases"]["total"] > 0) == ("PASSED", True), verdict["message"]
    assert verdict["notes"] == ["the reference crashes at other sizes, so derived cases have only other values"]


def relu_of(site, slope):
    return site.candidate([("model_new_ascendc.py", "slope: float)", f"slope: float = {slope})")])


def test_a_copy_passes_for_relu_only_on_the_benchmarks_own_values(site):
    operator = site.add_operator("1_ReLU", HUGE_RELU)
    verdict = site.judge(operator, relu_of(site, 1.0), "--checks", "thorough")
    assert (verdict["status"], verdict["passes_benchmark_checks"]) == ("INCORRECT_NUMERICAL", True)
    assert "negative values" in verdict["message"]


def test_the_agent_the_verdict_and_the_sample_learn_of_shrunk_sizes(site):
    write(site.benchmark, "reference/activation/relu.py", source=HUGE_RELU)
    candidate = relu_of(site, 0.0)
    commands = f"cat relu.py; cp -r {candidate}/* ."

    def model(request):
        return Reply(calls=[("Bash", {"command": commands})]) if request.turn == 0 else Reply("OK")

    with serve(model) as url:
        done = site.run("--ops", "relu", "--expose", candidate, *site.model_flags(url))
    assert site.statuses() == ["PASSED"], done.stderr
    assert "are not constants" in json.dumps(site.trajectory("relu"))
    done = site.call("export", site.output, "--format", "trl", "--include-scripted", "--to", "set")
    assert done.returncode == 0, done.stderr
    manifest = (site.folder / "set/manifest.jsonl").read_text()
    assert "shrunk for the emulator: batch_size from 1048576 to 512, dim from 1048575 to 511" in manifest
    done = site.run("--ops", "relu", "--full-sizes", *site.model_flags(url))
    assert (done.returncode, "judged with shrunk sizes, and this run has --full-sizes" in done.stderr) == (1, True)


PER_CASE_GRADIENT = """
import json, os, torch

class Model(torch.nn.Module):
    def __init__(self, power, weight):
        super().__init__()
        self.power, self.weight = power, weight

    def forward(self, x, total, y_out):
        (gradient,) = torch.autograd.grad((x**self.power * self.weight).sum(), x)
        total.data += 1
        y_out.data.copy_(gradient)
        return [gradient, gradient * 2]

def lines():
    return [json.loads(line) for line in open(os.path.join(os.path.dirname(__file__), "own_level1_0_Grad.json"))]

def get_init_inputs():
    return [[line["init_inputs"][0]["value"], torch.rand(line["inputs"][0]["shape"])] for line in lines()]
"""
GRADIENT_MODEL = """
import torch

class ModelNew(torch.nn.Module):
    def __init__(self, power, weight):
        super().__init__()
        self.power, self.weight = power, weight

    def forward(self, x, total, y_out):
        gradient = self.power * x ** (self.power - 1) * self.weight
        total += 1
        y_out.copy_(gradient)
        return [gradient, gradient * 2]
"""


def test_a_flat_operator_has_a_model_for_each_case_autograd_and_buffers(site):
    operator = write(site.benchmark, "own_level1_0_Grad.py", source=PER_CASE_GRADIENT) / "own_level1_0_Grad.py"
    tensor = {"type": "tensor", "dtype": "float32", "shape": [3]}
    lines = [
        {"inputs": [{**tensor, **x}, {**tensor, "fill": 5}, tensor], "init_inputs": [{"value": power}]}
        for power, x in ((2, {"data": [1, -2, 3]}), (3, {"range": [0.5, 1.5]}))
    ]
    operator.with_suffix(".json").write_text("\n".join(map(json.dumps, lines)))

    def judge(model):
        sources = {"main.py": "run = None", "model_new_ascendc.py": model}
        return site.judge(operator, site.add_solution(site.folder / "solution", sources, ["pytorch"]))

    # It is right only for the data and the fill of the first case.
    memorised = GRADIENT_MODEL.replace("* x **", "* x.new_tensor([1, -2, 3]) **").replace("total += 1", "total[:] = 6")
    assert [failure["case"] for failure in judge(memorised)["failures"]] == [2]
    assert judge(GRADIENT_MODEL.replace("y_out.copy_(gradient)", "pass"))["cases"]["failed"] == 2
    assert judge(GRADIENT_MODEL)["status"] == "PASSED"
