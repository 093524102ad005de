"""Compares the CPU time of `opsmith try`, and the size of its cache, with those of an earlier build.

Usage: try_speed.py EARLIER_PROGRAM BENCHMARK, where the first is built from bc45c22 and the second is NPUKernelBench's
folder. Each figure is that of a campaign's second try of one candidate, summed over all the campaign's processes.
The targets are a ratio of 1/3 for a pass and 1/10 for a bug in a small case.
"""

from __future__ import annotations

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("OPSMITH_BUILD", ROOT / "build")).resolve()
OPERATORS = ("10_LayerNorm", "5_Cumsum", "12_Permute")
BUG = """
_right = ModelNew.forward
ModelNew.forward = lambda self, x, dims: _right(self, torch.zeros_like(x) if x.numel() < 30000 else x, dims)
"""
# The pauses let the next worker start, which is part of a try's cost.
MEASURED_TRY = "touch start-{0}; sleep 1; opsmith try > said-{0}; sleep 8; touch end-{0}; sleep 1"


def cpu_ticks_below(root: int) -> dict[tuple[int, str], int]:
    """By process and its time of birth. A killed jail's time reaches no parent, so each process is read itself."""
    table = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            table[int(path.parent.name)] = path.read_text().rpartition(")")[2].split()
    family = {root}
    for _ in range(12):
        family |= {pid for pid, fields in table.items() if int(fields[1]) in family}
    return {(pid, table[pid][19]): int(table[pid][11]) + int(table[pid][12]) for pid in family & table.keys()}


def cpu_seconds_between(campaign: subprocess.Popen[bytes], output: Path, label: str) -> float:
    def has_reached(mark: str) -> bool:
        assert campaign.poll() is None, "the campaign ended early"
        time.sleep(0.03)
        return any(output.glob(f".opsmith/attempts/*/workspace/{mark}-{label}"))

    while not has_reached("start"):
        pass
    before = cpu_ticks_below(campaign.pid)
    after = dict(before)
    while not has_reached("end"):
        after.update(cpu_ticks_below(campaign.pid))
    return (sum(after.values()) - sum(before.values())) / os.sysconf("SC_CLK_TCK")


def measure(program: Path, benchmark: Path, name: str, home: Path) -> dict[str, float]:
    output, candidate = home / "out", shutil.copytree(ROOT / "bench/kernels" / name, home / name, dirs_exist_ok=True)
    (candidate / "bug").write_text(BUG)
    expected = {"pass": "PASSED", **({"bug": "INCORRECT_NUMERICAL"} if name == "12_Permute" else {})}
    steps = [f"cp -r {candidate}/* . && opsmith try; sleep 8", MEASURED_TRY.format("pass")]
    steps += ["cat bug >> model_new_ascendc.py", MEASURED_TRY.format("bug")] if "bug" in expected else []
    flags = ["--benchmark-dir", benchmark, "--level", 1, "--ids", name.split("_")[0], "--output", output]
    flags += ["--backend", "emulator", "--expose", candidate, "--agent-command", "\n".join([*steps, "sleep 600"])]
    environment = {"PATH": "/usr/bin:/bin", "HOME": str(home), "OPSMITH_PYTHON": sys.executable}
    campaign = subprocess.Popen([program, "run", *map(str, flags)], env=environment, stdout=subprocess.DEVNULL)
    references = home / ".cache/opsmith/references"
    try:
        figures = {label: cpu_seconds_between(campaign, output, label) for label in expected}
        for label, status in expected.items():
            said = next(output.glob(f".opsmith/attempts/*/workspace/said-{label}")).read_text()
            assert said.startswith(status), said
        return {**figures, "GiB": sum(file.stat().st_size for file in references.rglob("*")) / 2**30}
    finally:
        campaign.terminate()
        campaign.wait()
        for folder in (output, references):
            shutil.rmtree(folder, ignore_errors=True)


def main() -> None:
    earlier, benchmark = (Path(argument).resolve() for argument in sys.argv[1:3])
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        for name in OPERATORS:
            then, now = (measure(each, benchmark, name, Path(folder)) for each in (earlier, BUILD / "opsmith"))
            for label, value in now.items():
                print(f"{name:14}{label:6}{then[label]:7.2f} then {value:7.2f} now, ratio {value / then[label]:.3f}")


if __name__ == "__main__":
    main()
