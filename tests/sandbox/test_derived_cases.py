"""Which cases are derived from an operator's own, and which of its own a try leaves out."""

import json
import random
import re
import sys
from pathlib import Path

import pytest
import torch

from sandbox.worker import exchange
from sandbox.worker.expectations import Expectations
from sandbox.worker.layouts import open_operator
from sandbox.worker.models import Models, load_draw
from sandbox.worker.quick_cases import MIB, choose_quick_cases
from sandbox.worker.reference import expect
from sandbox.worker.work_meter import TooMuchWork, metering_work


@pytest.fixture
def derive(tmp_path, monkeypatch):
    """Gives each derived case's record, with its draw, by the words for its change."""
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(forward, inputs, init="", init_inputs="[]", definition=None):
        for name in ("copy", "inputs", "expected"):
            (tmp_path / name).mkdir()
        file = tmp_path / "1_Task.py"
        file.write_text(
            "import torch\nfrom torch import randn, rand, nn\nimport torch.nn.functional as F\n"
            f"class Model(nn.Module):\n    def __init__(self, *a):\n        super().__init__(); {init}\n"
            f"    def forward(self, x, *more):\n        return {forward}\n"
            f"def get_inputs(): return {inputs}\ndef get_init_inputs(): return {init_inputs}\n"
        )
        described = {
            "file": str(file),
            "cases_name": "1_Task.json",
            "lines": [],
            "neighbours": [],
            **(definition or {}),
        }
        operator = open_operator(json.dumps(described).encode(), tmp_path / "copy")
        job = {"seed": "", "max_cases": 10, "max_case_bytes": 2**30, "derives": True}
        own = Expectations(operator, job, tmp_path / "inputs", tmp_path / "expected", "cpu", repr)
        summary = expect(own, operator, job, True)
        assert summary["notes"] == []
        cases = {}
        models = Models(operator.model_class, exchange.load(own.inputs / "model.pt"))
        for index in summary["cases"][1:]:
            record = json.loads((own.expected / f"{index}.json").read_text())
            draw = load_draw(own.inputs / f"{index}.0.pt")
            # A model that is built from the saved blueprint, as a candidate's is, gives the saved result.
            result = models.of(draw)(*draw.arguments).detach().contiguous()
            assert result.numpy().tobytes() == (own.expected / f"{index}.0.0.bin").read_bytes()
            cases[record["inputs"].split(" with ")[1].split(":")[0]] = {**record, "arguments": draw.arguments}
        return cases

    return run


def peak_kib():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def shapes(case):
    return [list(each.shape) if isinstance(each, torch.Tensor) else each for each in case["arguments"]]


def test_one_square_case_gives_every_kind_and_sizes_that_belong_together_move_together(derive):
    cases = derive("F.layer_norm(x, more[0], more[1])", "[rand(64, 64), [64], rand(64)]")
    assert shapes(cases["tiny sizes"]) == [[1, 1], [1], [1]]
    assert shapes(cases["ragged sizes and more rows than cores"]) == [[101, 133], [133], [133]]
    assert shapes(cases["long rows"]) == [[2, 102400], [102400], [102400]]
    assert shapes(cases["more tiles than cores"]) == [[5003, 133], [133], [133]]
    assert len(cases["long rows"]["arguments"][0].unique()) > 100_000

    x, _, weight = cases["very small values"]["arguments"]
    assert 0 < x.abs().max() < 1e-5 and weight.max() > 0.5
    assert cases["large values"]["arguments"][0].max() > 100
    assert cases["negative values"]["arguments"][0].max() <= 0
    assert 0.3 < (cases["values of both signs"]["arguments"][0] < 0).float().mean() < 0.7
    for words, case in cases.items():
        assert case["may_be_refused"] == (shapes(case) != [[64, 64], [64], [64]]), words


def test_a_size_that_the_model_holds_changes_with_its_weights(derive):
    cases = derive("self.layer(x)", "[randn(512, 1024)]", "self.layer = nn.Linear(*a)", "[1024, 96]")
    assert "Model(133, 3), float32[5, 133]" in cases["ragged sizes"]["inputs"]

    mixed = cases["very small and large values"]
    assert (shapes(mixed), mixed["may_be_refused"]) == ([[512, 1024]], False)
    peaks = mixed["arguments"][0].abs().amax(1)
    assert peaks[0] < 1e-5 and peaks[256] > 100


def test_the_sides_of_a_product_of_squares_come_apart(derive):
    cases = derive("x @ more[0]", "[randn(32, 32), randn(32, 32)]")
    (rows, inner), (depth, columns) = shapes(cases["ragged sizes"])
    assert inner == depth and len({rows, inner, columns}) == 3
    assert shapes(cases["long rows in another tensor"]) == [[1, 1], [1, 409600]]


def test_sizes_keep_the_multiples_and_ratios_that_the_reference_needs(derive):
    cases = derive("x.unflatten(-1, (3, -1)).prod(-2) * more[0]", "[randn(8, 96), randn(32)]")
    assert shapes(cases["ragged sizes"]) == [[3, 399], [133]]


def test_indices_stay_in_range_and_distinct(derive):
    cases = derive("x.index_copy(0, more[0], more[1])", "[randn(500, 8), torch.randperm(500)[:50], randn(50, 8)]")
    assert shapes(cases["ragged sizes"])[0][0] < 20
    for case in cases.values():
        x, index, _ = case["arguments"]
        assert len(index.unique()) == len(index) and index.max() < len(x)


def test_offsets_and_small_axes_stay_as_they_are(derive):
    cases = derive("x[more[0][1] :].sum(0)", "[randn(60, 16, 4), torch.tensor([0, 10, 25, 40, 50, 60])]")
    assert {(shapes(case)[0][0], shapes(case)[0][2], shapes(case)[1][0]) for case in cases.values()} == {(60, 4, 6)}
    assert shapes(cases["ragged sizes"])[0][1] == 133


def test_values_outside_the_references_domain_and_quadratic_work_are_left_out(derive):
    cases = derive("x.log()[:, None] * x", "[rand(64) + 0.1]")
    assert not any("negative" in words or "signs" in words for words in cases)
    assert shapes(cases["long rows"]) == [[1600]]


@pytest.mark.parametrize("forward", ["x.expand(len(x), -1)", "x[:, None] * x"])
def test_a_result_that_grows_with_a_square_is_left_out_before_it_takes_the_memory(derive, forward):
    Path("/proc/self/clear_refs").write_text("5")  # It resets the peak.
    before = peak_kib()
    cases = derive(forward, "[randn(64)]")
    assert "ragged sizes" in cases and max(len(case["arguments"][0]) for case in cases.values()) <= 2048
    assert peak_kib() - before < 2**20


def test_a_huge_tensor_is_refused_before_it_is_made():
    with pytest.raises(TooMuchWork) as refusal, metering_work():
        torch.empty(2**29)
    assert "allocate" in str(refusal.value.__context__)
    assert torch.empty(2**29).numel() == 2**29


def test_a_pools_indices_stay_inside_a_smaller_input(derive):
    inputs = "[randn(6, 10, 12), randn(6, 20, 24), torch.randint(400, 480, (6, 10, 12))]"
    cases = derive("torch.ops.aten.adaptive_max_pool2d_backward(x, *more)", inputs)
    assert len({str(shapes(case)) for case in cases.values()}) > 2
    for _, image, indices in (case["arguments"] for case in cases.values()):
        assert indices.max() < image[0].numel()


def test_a_layer_norms_statistics_keep_one_value_for_each_row(derive):
    call = "torch.ops.aten.native_layer_norm_backward(x, x, x.shape[-1:], *more, None, None, [True, False, False])[0]"
    cases = derive(call, "[randn(6, 10, 32), randn(60), rand(60)]")
    assert len({str(shapes(case)) for case in cases.values()}) > 2
    for x, mean, deviation in (case["arguments"] for case in cases.values()):
        assert len(mean) == len(deviation) == x[..., 0].numel()


def test_sorted_symmetric_and_triangular_inputs_stay_so_and_a_leading_weight_is_no_data(derive):
    inputs = "[randn(32).sort().values, (lambda a: a + a.T)(randn(32, 32)), randn(32, 32).tril()]"
    cases = derive("x + more[0] + more[1]", inputs)
    assert {"ragged sizes", "negative values", "more tiles than cores"} < cases.keys()
    for case in cases.values():
        line, symmetric, lower = case["arguments"]
        assert line.equal(line.sort().values) and symmetric.equal(symmetric.T) and lower.equal(lower.tril())
    assert [each.abs().max() < 0.01 for each in cases["small values"]["arguments"]] == [False, True, True]


def test_integers_get_other_values_only_in_arithmetic(derive):
    cases = derive("x + more[0]", "[torch.randint(9, (64,), dtype=torch.int32) for _ in 'xy']")
    assert cases["large values"]["arguments"][0].max() > 2048 and cases["negative values"]["arguments"][1].min() < 0


def test_half_precision_gets_no_case_that_it_might_overflow_in_unless_float64_can_tell(derive):
    cases = derive("(x * x).sum(-1) if x.dtype == torch.half else 1 / 0", "[randn(8, 64).half()]")
    assert "ragged sizes" in cases and not any("values" in words or "long" in words for words in cases)


def test_the_constant_axes_of_a_definition_never_change(derive):
    definition = {
        "axes": {"rows": {"type": "var"}, "hidden": {"type": "const", "value": 96}},
        "inputs": {"x": {"shape": ["rows", "hidden"], "dtype": "float32"}},
        "outputs": {},
        "reference": "def run(x):\n    return x.softmax(-1)",
    }
    line = json.dumps({"axes": {"rows": 8}, "inputs": {"x": {"type": "random"}}})
    described = {"file": "definition.json", "definition": json.dumps(definition), "lines": [[1, line]], "data": {}}
    sizes = [shapes(case)[0] for case in derive("x", "[]", definition=described).values()]
    assert {columns for _, columns in sizes} == {96} and {1, 133} < {rows for rows, _ in sizes}


@pytest.mark.parametrize("seed", range(20))
def test_a_try_runs_the_smallest_and_one_large_case_within_a_bound(seed):
    draw = random.Random(seed)
    sizes = [int(2 ** draw.uniform(8, 31)) for _ in range(draw.randint(1, 150))]
    held_out = set(range(3, len(sizes), 4))
    quick = choose_quick_cases(sizes, held_out, 2**40)
    visible = sorted(size for turn, size in enumerate(sizes) if turn not in held_out)
    kept = sorted(size for turn, size in enumerate(sizes) if turn not in held_out | quick.deferred)
    assert not quick.smallest & held_out
    assert kept[:-1] == visible[: len(kept) - 1]
    assert kept[-1] >= max((size for size in visible if size <= 128 * MIB), default=0)
    assert len(kept) <= 2 or sum(size for size in kept[:-1] if size > MIB) <= 32 * MIB
