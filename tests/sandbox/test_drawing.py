"""How the reference's worker draws cases and builds models, run in this process."""

import json
import sys

import pytest
import torch

from sandbox.worker import exchange
from sandbox.worker.expectations import Expectations
from sandbox.worker.layouts import open_operator
from sandbox.worker.models import Models, load_draw
from sandbox.worker.operators import BadFile


class Drawn:
    """A reference's run over an operator's source and lines."""

    def __init__(self, folder, source, lines=(), only=None):
        for name in ("benchmark", "copy", "inputs", "expected"):
            (folder / name).mkdir()
        file = folder / "benchmark/1_Task.py"
        file.write_text("import json, os, torch\n" + source)
        numbered = [[number, json.dumps(line)] for number, line in enumerate(lines, 1)]
        described = {"file": str(file), "cases_name": "1_Task.json", "lines": numbered, "neighbours": []}
        described.update(case_files=["1_Task.json"], cases="".join(f"{text}\n" for _, text in numbered))
        self.inputs, self.expected = folder / "inputs", folder / "expected"
        self.operator = open_operator(json.dumps(described).encode(), folder / "copy")
        self.module = sys.modules["1_Task"]
        job = {"seed": "", "only": only, "max_cases": 1000, "max_case_bytes": 2**30}
        self.summary = Expectations(self.operator, job, self.inputs, self.expected, "cpu", repr).compute()

    def record(self, case):
        return json.loads((self.expected / f"{case}.json").read_text())

    def draw(self, case, draw=0):
        return load_draw(self.inputs / f"{case}.{draw}.pt")

    def agrees_with(self, model_class):
        models = Models(model_class, exchange.load(self.inputs / "model.pt"))
        for case in reversed(self.summary["cases"]):
            for index in (0, 1):
                draw = self.draw(case, index)
                model = models.of(draw)
                with models.seeded():
                    result = model(*draw.arguments).detach()
                expected = bytearray((self.expected / f"{case}.{index}.0.bin").read_bytes())
                if not torch.equal(result.flatten(), torch.frombuffer(expected, dtype=torch.float32)):
                    return False
        return True


@pytest.fixture(autouse=True)
def own_search_path(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))


def model(result, parameters="", body="pass"):
    return f"""
class Model(torch.nn.Module):
    def __init__(self, {parameters}):
        super().__init__()
        {body}
    def forward(self, x):
        return {result}
"""


TWO_CASES = "def get_input_groups():\n    return [[torch.randn(4, 6)] for _ in range(2)]\n"


def test_weights_drawn_inside_forward_are_the_same_on_every_call_so_they_may_be_kept(tmp_path):
    drawn = Drawn(tmp_path, model("torch.nn.Linear(6, 3)(x)") + TWO_CASES)

    class Keeps(torch.nn.Module):
        def forward(self, x):
            self.layer = getattr(self, "layer", None) or torch.nn.Linear(6, 3)
            return self.layer(x)

    class DrawsOthers(torch.nn.Module):
        def forward(self, x):
            return [torch.nn.Linear(6, 3) for _ in range(2)][1](x)

    assert [drawn.agrees_with(each) for each in (drawn.module.Model, Keeps, DrawsOthers)] == [True, True, False]


@pytest.mark.parametrize(
    ("source", "given", "first_inputs", "second_result"),
    [
        (model("x * self.a", "a", "self.a = a"), "[[0.5], [2.0]]", "Model(0.5), ", lambda x: x * 2),
        (model("x * 2"), "[[], []]", "Model(), ", lambda x: x * 2),
        (model("x * 2"), "[[]]", "Model(), ", lambda x: x * 2),
        (model("x * self.a", "a=1, b=1", "self.a = a"), "[(0.5,), (2.0,)]", "Model(0.5), ", lambda x: x * 2),
        (
            model("x * self.a", "a", "self.a = a"),
            "[[torch.full([6], 2.0 + i)] for i, _ in enumerate(get_input_groups())]",
            "Model(float32[6]), ",
            lambda x: x * 3,
        ),
        (model("x.sum(self.a)", "a", "self.a = a"), "[[1]]", "", lambda x: x.sum(1)),
        (
            model("x.roll(*self.a)", "by, axes=0", "self.a = by, axes"),
            "[[1, 2], [0, 1]]",
            "",
            lambda x: x.roll((1, 2), (0, 1)),
        ),
    ],
)
def test_lists_from_get_init_inputs_make_a_model_for_each_case_unless_they_suit_one(
    tmp_path, source, given, first_inputs, second_result
):
    drawn = Drawn(tmp_path, f"{source}{TWO_CASES}def get_init_inputs():\n    return {given}")
    assert drawn.record(0)["inputs"] == first_inputs + "float32[4, 6]"
    expected = torch.frombuffer(bytearray((drawn.expected / "1.0.0.bin").read_bytes()), dtype=torch.float32)
    assert torch.equal(expected, second_result(*drawn.draw(1).arguments).flatten())
    assert drawn.agrees_with(drawn.module.Model)


def test_each_case_hands_over_the_weights_of_its_own_model(tmp_path):
    source = model("self.layer(x)", "width", "self.layer = torch.nn.Linear(6, width)")
    drawn = Drawn(tmp_path, source + TWO_CASES + "def get_init_inputs():\n    return [[3], [5]]")

    class Blank(drawn.module.Model):
        def __init__(self, width):
            super().__init__(width)
            torch.nn.init.zeros_(self.layer.weight)

    assert drawn.agrees_with(Blank)


def test_too_many_lists_of_constructor_arguments_are_named(tmp_path):
    with pytest.raises(BadFile, match="gives 3 lists of arguments, but there are 2 cases"):
        Drawn(tmp_path, model("x", "a") + TWO_CASES + "def get_init_inputs():\n    return [[1], [2], [3]]")


@pytest.mark.parametrize(
    "loop",
    [
        """
        groups = []
        index = 0
        for line in file:
            line = parse(line)
            x = torch.randn(line["n"]) + 100 * index
            groups.append([x])
            index += 1
    return groups""",
        """
        cases = list(map(parse, file))
    groups = []
    for index, case in enumerate(cases):
        if index % 2:
            groups.append([torch.randn(case["n"]) + 100 * index])
            continue
        groups.append([torch.randn(case["n"]) + 100 * index])
    return groups""",
        """
        return [[torch.randn(case["n"]) + 100 * i] for i, case in enumerate(map(parse, file))]""",
    ],
)
def test_each_line_is_read_a_few_times_however_many_cases_there_are(tmp_path, loop):
    generator = """
parsed = []
def parse(line):
    parsed.append(line)
    return json.loads(line)
def get_input_groups():
    with open(__file__[:-2] + "json") as file:"""
    drawn = Drawn(tmp_path, model("x * 2") + generator + loop, [{"n": 100 + n} for n in range(20)])
    assert len(drawn.module.parsed) <= 3 * 20  # to count them, and for each of two draws
    assert len(drawn.operator.recipes()) == 20
    for case in range(20):
        first, second = (drawn.draw(case, index).arguments[0] for index in (0, 1))
        assert (len(first), round(first.mean().item() / 100), first.equal(second)) == (100 + case, case, False)


def test_a_line_may_have_capitals_and_lengths_in_quotes(tmp_path):
    items = [{"type": " Tensor", "dtype": "FP16", "shape": ["4", 2.0]}, {"type": "ATTR", "dtype": "int", "value": 1.0}]
    drawn = Drawn(tmp_path, model("x.sum(axis)").replace("self, x", "self, x, axis"), [{"inputs": items}])
    assert (drawn.record(0)["inputs"], drawn.record(0).get("fault")) == ("float16[4, 2], 1", None)


def test_a_context_around_the_loop_does_not_hold_for_the_reference(tmp_path):
    generator = """
def get_input_groups():
    with torch.no_grad():
        return [[torch.randn(n)] for n in (5, 6)]
"""
    drawn = Drawn(tmp_path, model("torch.autograd.grad(x.requires_grad_().exp().sum(), x)") + generator)
    assert [drawn.record(case).get("fault") for case in (0, 1)] == [None, None]


@pytest.mark.parametrize(
    ("body", "changed", "compared", "shapes"),
    [
        ("return x + y", [], [], [[4]]),
        ("y.add_(x); return x.sum()", [1], [1], [[], [4]]),
        ("y.add_(x); return y[:2]", [1], [1], [[2], [4]]),
        ("x.mul_(2); return y.add_(x).view(2, 2)", [0, 1], [0], [[2, 2], [4]]),
        ("y.add_(x)", [1], [1], [[4]]),
    ],
)
def test_a_changed_input_is_an_output_unless_it_is_returned(tmp_path, body, changed, compared, shapes):
    source = f"class Model(torch.nn.Module):\n  def forward(self, x, y): {body}\n"
    [draw, _] = Drawn(tmp_path, source + "def get_inputs(): return [torch.rand(4), torch.rand(4)]").record(0)["draws"]
    assert (draw["changed_inputs"], draw["compared_inputs"]) == (changed, compared)
    assert [output["shape"] for output in draw["outputs"]] == shapes
