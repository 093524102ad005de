"""Times the judge on 50 small cases with warm caches, against a clean build and verify of the same folder.

Usage: judge_speed.py [PROGRAM], by default build/opsmith. The targets are a ratio of 0.1 for an edited kernel, and less
for an unchanged one.
"""

from __future__ import annotations

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
EXAMPLE = ROOT / "skills/packs/ascendc-kernel/example"
REPEATS = 5
OPERATOR = """
import torch
class Model(torch.nn.Module):
    def forward(self, x, slope):
        return torch.nn.functional.leaky_relu(x, slope)
def get_input_groups():
    types = (torch.float32, torch.float16, torch.bfloat16)
    return [[torch.randn(100 + 97 * n).to(types[n % 3]), 0.1] for n in range(50)]
"""
# The pause is an agent's thinking, in which the next worker warms up.
AGENT = f"""
cp -r "$HOME"/.claude/skills/ascendc-kernel/example/* . && opsmith try
for edit in true false; do for n in $(seq {REPEATS}); do
  if $edit; then echo "extern \\"C\\" int edit_$n = $n;" >> kernel/leaky_relu.cpp; fi
  sleep 3; start=$(date +%s.%N); opsmith try || exit; echo "$start $(date +%s.%N)" >> "times-$edit"
done; done
"""


def main() -> None:
    program = Path(sys.argv[1] if len(sys.argv) > 1 else ROOT / "build/opsmith").resolve()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        operator = folder / "level1/1_Leaky.py"
        operator.parent.mkdir()
        operator.write_text(OPERATOR)
        candidate = Path(shutil.copytree(EXAMPLE, folder / "candidate"))
        environment = {"PATH": os.environ["PATH"], "HOME": name, "OPSMITH_PYTHON": os.environ.get("OPSMITH_PYTHON", "")}

        def timed(*arguments: str | Path) -> float:
            start = time.perf_counter()
            command = [program, *arguments, "--backend", "emulator"]
            subprocess.run(command, env=environment, cwd=folder, check=True, capture_output=True)
            return time.perf_counter() - start

        def evaluate(edit: str = "") -> float:
            with open(candidate / "kernel/leaky_relu.cpp", "a") as kernel:
                kernel.write(edit)
            return timed("eval", operator, "--solution", candidate)

        clean = evaluate()
        times = {
            "eval, kernel edited": [evaluate(f"int other_edit_{n} = {n};\n") for n in range(REPEATS)],
            "eval, unchanged": [evaluate() for _ in range(REPEATS)],
        }
        timed("run", "--benchmark-dir", ".", "--level", "1", "--ids", "1", "--output", "out", "--agent-command", AGENT)
        for label, edit in (("try, kernel edited", "true"), ("try, unchanged", "false")):
            lines = next(folder.glob(f"out/.opsmith/attempts/*/workspace/times-{edit}")).read_text().splitlines()
            times[label] = [float(end) - float(start) for start, end in map(str.split, lines)]

    print(f"{'clean build and verify':24}{clean:6.2f} s")
    for label, samples in times.items():
        print(f"{label:24}{statistics.median(samples):6.2f} s  ratio {statistics.median(samples) / clean:.3f}")


if __name__ == "__main__":
    main()
