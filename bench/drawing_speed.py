"""Times `eval --check-reference` on 500 and on 2,500 small cases, which get_input_groups() reads from a file.

Usage: drawing_speed.py [PROGRAM], by default build/opsmith. Linear growth is a ratio of 5. It is of CPU time, less
that of an operator with one case, so neither PyTorch's start nor a busy machine hides the growth.
"""

from __future__ import annotations

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
REPEATS = 3
OPERATOR = """
import json, torch
class Model(torch.nn.Module):
    def forward(self, x):
        return x * 2
def get_input_groups():
    with open(__file__[:-2] + "json") as file:
        cases = [json.loads(line) for line in file]
    groups = []
    for case in cases:
        groups.append([torch.randn(case["inputs"][0]["shape"])])
    return groups
"""


def cpu_seconds(program: Path, cases: int) -> float:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        operator = folder / "1_Twice.py"
        operator.write_text(OPERATOR)
        items = ({"name": "x", "type": "tensor", "dtype": "float32", "shape": [100 + n % 500]} for n in range(cases))
        operator.with_suffix(".json").write_text("\n".join(json.dumps({"inputs": [item]}) for item in items))
        kept = ("PATH", "OPSMITH_PYTHON", "OPSMITH_CACHE")
        environment = {"HOME": name, **{key: os.environ[key] for key in kept if key in os.environ}}
        command = [str(program), "eval", str(operator), "--check-reference", "--backend", "emulator"]
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run(command, env=environment, check=True, capture_output=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    program = Path(sys.argv[1] if len(sys.argv) > 1 else ROOT / "build/opsmith").resolve()
    one, few, many = (statistics.median(cpu_seconds(program, n) for _ in range(REPEATS)) for n in (1, 500, 2500))
    print(f"1 case {one:.2f} s, 500 cases {few:.2f} s, 2,500 cases {many:.2f} s")
    print(f"ratio {(many - one) / (few - one):.2f}; with the start, {many / few:.2f}")


if __name__ == "__main__":
    main()
