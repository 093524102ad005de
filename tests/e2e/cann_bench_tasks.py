"""Small operators in CANN Bench's format, and PyTorch solutions for them."""

import json

LEAKY_PROTO = """
operator:
  name: Leaky
  attrs: [{name: slope, type: float, default: 0.25}]
  inputs: [{name: x, dtype: [float16, float32]}]
  outputs: [{name: y}]
  schema: NAME(Tensor x,
    float slope=0.25) -> Tensor y
"""
LEAKY_GOLDEN = """
import torch

def NAME(x: torch.Tensor, slope: float = 0.25):
    return torch.nn.functional.leaky_relu(x, slope)
"""
LEAKY_CASES = """
cases:
- &first
  case_id: 1
  input_shape: [[7, 96]]
  dtype: [float32]
  attrs: {slope: 1e-1}
  value_range: [-2, 2]
  note: the first
- <<: *first
  case_id: 5
  dtype: [float16]
  attrs: {}
  value_range: [-.inf, .inf]
"""


def add_task(site, name, proto=LEAKY_PROTO, golden=LEAKY_GOLDEN, cases=LEAKY_CASES, level=1):
    """A value that is no text is written as JSON, which is YAML too."""
    folder = site.benchmark / f"tasks/level{level}" / name
    folder.mkdir(parents=True)
    proto = proto if isinstance(proto, str) else json.dumps({"operator": proto})
    cases = cases if isinstance(cases, str) else json.dumps({"cases": cases})
    for file, text in {"proto.yaml": proto, "golden.py": golden, "cases.yaml": cases}.items():
        (folder / file).write_text(text.replace("NAME", name))
    return folder


def proto_of(arguments, inputs, outputs, **more):
    named = [{"name": each} if isinstance(each, str) else each for each in outputs]
    return {"schema": f"NAME({arguments}) -> ()", "inputs": [{"name": n} for n in inputs], "outputs": named, **more}


def failures_of(site, task, source, *flags):
    """The message for each case that a solution in PyTorch fails, by its number; and the verdict."""
    solution = site.add_solution(site.folder / "solution", {"main.py": f"import torch\n{source}"}, ["pytorch"])
    verdict = site.judge(task, solution, *flags)
    assert verdict["cases"]["skipped"] == 0 < verdict["cases"]["total"], verdict
    return dict(sorted((each["case"], each["message"]) for each in verdict["failures"])), verdict
