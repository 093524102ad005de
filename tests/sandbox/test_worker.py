"""The worker's readers, called directly."""

import json
import random
import types

import pytest
import torch

from sandbox.worker.axes import evaluate
from sandbox.worker.case_lines import read_dtype
from sandbox.worker.layouts import open_operator
from sandbox.worker.one_at_a_time import split_generator
from sandbox.worker.operators import BadFile
from sandbox.worker.random_inputs import draw_tensor

LOOPS = {
    "comprehension": ("return [[n] for n in CASES if n != 4]", 3),
    "nested comprehension": ("groups = [[n, m] for n in CASES for m in 'ab']\nreturn groups", 8),
    "index": ("groups = []\nfor i, n in enumerate(CASES):\n  groups.append([n, i % 2])\nreturn groups", 4),
    "counter": ("groups = []\ni = 0\nfor n in CASES:\n  groups.append([n, i])\n  i += 1\nreturn groups", 4),
    "branches": (
        "g = []\nfor n in CASES:\n  if n == 4: continue\n  if n < 5: g.append([n])\n  else: g.append([-n])\nreturn g",
        4,
    ),
    "nested": ("g = []\nfor n in CASES:\n  for m in range(2):\n    g.append([n, m])\nreturn g", 8),
    "counter after a continue": (
        "g = []\ni = 0\nfor n in CASES:\n  if n == 4: continue\n  g.append([i])\n  i += 1\nreturn g",
        1,
    ),
    "running sum": ("g = []\nt = 0\nfor n in CASES:\n  t += n\n  g.append([t])\nreturn g", 1),
    "shared set": ("g = []\ns = set()\nfor n in CASES:\n  s.add(n)\n  g.append([len(s)])\nreturn g", 1),
    "break": ("g = []\nfor n in CASES:\n  if n == 5: break\n  g.append([n])\nreturn g", 1),
    "inner break": ("g = []\nfor n in CASES:\n  for m in CASES:\n    break\n  g.append([n, m])\nreturn g", 4),
    "own generator": ("r = __import__('random').Random(0)\nreturn [[r.random()] for n in CASES]", 1),
    "extra case": ("g = []\nfor n in CASES:\n  g.append([n])\ng.append([0])\nreturn g", 1),
    "reordered": ("g = []\nfor n in CASES:\n  g.append([n])\ng.reverse()\nreturn g", 1),
}


@pytest.mark.parametrize(("body", "parts"), LOOPS.values(), ids=LOOPS)
def test_a_split_generator_makes_the_same_cases(body, parts):
    source = "CASES = [3, 4, 5, 6]\ndef get_input_groups():\n " + body.replace("\n", "\n ")
    module = types.ModuleType("operator")
    exec(source, vars(module))
    whole = module.get_input_groups()
    draws = split_generator(module, source.encode(), "operator.py")
    assert ([case for draw in draws for case in draw()], len(draws)) == (whole, parts)


def test_expressions_agree_with_python_or_are_refused():
    generator = random.Random(3)
    agreed = 0
    for _ in range(3000):
        words = generator.choices(["a", "b", "2", "7", "(a+1)", "-b"], k=generator.randint(1, 4))
        expression = words[0] + "".join(generator.choice(["+", "-", "*", "/", "//", "%", "**"]) + w for w in words[1:])
        try:
            value = evaluate(expression, {"a": 12, "b": 3})
        except ValueError:
            continue
        assert value == eval(expression, {"a": 12, "b": 3})
        agreed += 1
    assert agreed > 1000


@pytest.mark.parametrize(
    "expression", ["9**9**9", "a/5", "1/0", "-a", "c", "a.real", "print(1)", "'a'", "1+" * 999, "(", "\0"]
)
def test_an_expression_that_is_no_length_is_refused(expression):
    with pytest.raises(ValueError, match="expression"):
        evaluate(expression, {"a": 12})


@pytest.mark.parametrize(
    ("item", "dtype", "low", "high"),
    [
        ({"range": [2, 5]}, torch.int64, 2, 4),
        ({}, torch.int8, -128, 127),
        ({}, torch.int32, -1024, 1023),
        ({"distribution": "uniform", "range": [0, 1]}, torch.float32, -5, 5),
        ({"distribution": "uniform", "low": 1, "high": 2}, torch.float16, 1, 2),
        ({"distribution": "uniform_signed"}, torch.float32, -3, 3),
        ({"mu_low": 9, "mu_high": 9, "sigma_low": 1e-4, "sigma_high": 1e-4}, torch.float32, 9, 9),
        ({"distribution": "ones"}, torch.bfloat16, 1, 1),
        ({"fill": "-inf"}, torch.float32, -torch.inf, -torch.inf),
        ({}, torch.bool, 0, 1),
    ],
)
def test_random_inputs_span_their_range(item, dtype, low, high):
    torch.manual_seed(0)
    values = draw_tensor(item, [100_000], dtype)
    assert (values.dtype, values.min().item() + 0, values.max().item() + 0) == (
        dtype,
        pytest.approx(low, abs=0.01),
        pytest.approx(high, abs=0.01),
    )


@pytest.mark.parametrize(
    ("in_definition", "in_workload", "words"),
    [
        ({"reference": "def other(): pass"}, {}, "definition.json: its reference has no function run"),
        ({"reference_hash": "00"}, {}, "definition.json: its reference has changed"),
        ({"inputs": {"x": {"shape": ["m"]}}}, {}, "definition.json: the shape of x has 'm'"),
        ({"axes": {"n": {"type": "var"}}}, {}, "workload.jsonl:7: the axis n has no value"),
        ({}, {"inputs": {"y": {"type": "random"}}}, "workload.jsonl:7: the definition has no input y"),
        ({}, {"inputs": {"x": {"type": "custom"}}}, "workload.jsonl:7: x is custom, but"),
        ({}, {"inputs": {"x": {"type": "random", "shape": [1]}}}, "workload.jsonl:7: neither the workload nor"),
        (
            {},
            {"inputs": {"x": {"type": "random", "shape": [1], "dtype": "half8"}}},
            "workload.jsonl:7: 'half8' is no dtype",
        ),
        ({}, {"inputs": {"x": {"type": "scalar"}}}, "workload.jsonl:7: the key 'value' is missing"),
        ({}, {"inputs": {"x": {"type": "safetensors", "path": "a"}}}, "workload.jsonl:7: a is not beside"),
        ({}, {"tolerance": {"required_matched_ratio": 99}}, "workload.jsonl:7: the tolerance's required_matched_ratio"),
    ],
)
def test_a_fault_in_a_definition_or_workload_is_named(tmp_path, in_definition, in_workload, words):
    definition = {"axes": {}, "inputs": {"x": {}}, "outputs": {}, "reference": "def run(x): pass", **in_definition}
    description = {
        "file": "/definition.json",
        "definition": json.dumps(definition),
        "cases_name": "workload.jsonl",
        "lines": [[7, json.dumps({"inputs": {}, **in_workload})]],
        "data": {},
    }
    with pytest.raises(BadFile, match=f"^{words}"):
        open_operator(json.dumps(description).encode(), tmp_path).recipes()


def test_a_dtype_may_be_spelt_as_other_tools_do():
    spellings = {
        torch.float32: ("FP32", "Float32", " f32", "torch.float", "DT_FLOAT", "np.float32"),
        torch.bfloat16: ("BF16", "DT_BF16", "bfloat16_t"),
        torch.float16: ("half", "ACL_FLOAT16"),
        torch.int32: ("INT32", "i32", "int32_t"),
        torch.bool: ("boolean", "bool_"),
    }
    for dtype, names in spellings.items():
        assert set(map(read_dtype, names)) == {dtype}
    for name in ("fp8", "nn", "", None):
        with pytest.raises(ValueError, match="is no dtype"):
            read_dtype(name)
