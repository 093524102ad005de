"""Measures the judge on right kernels and on one-line mutants of them, through `opsmith eval` on the emulator.

The targets: thorough checks fail 95% of the mutants that change behaviour and no right kernel, and take under 1.3 times
the CPU time of benchmark checks. A mutant that compiles counts as changing behaviour unless harmless_mutants.json gives
the reason why it cannot, so one that passes is a miss until it is explained there.
"""

from __future__ import annotations

import argparse
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from campaigns import BUILD, ROOT
from mutations import RULES, Mutant, draw

EXAMPLES = ("1_ScaledAdd", "2_Silu", "3_RowSum", "4_RmsNorm")
# With the least --max-case-mib that leaves each of its dtypes a case.
PUBLIC = {"level1/10_LayerNorm": 3, "level1/5_Cumsum": 1, "level1/12_Permute": 1, "level3/5_MatmulTransB": 1}
OPERATOR = """
import torch
class Model(torch.nn.Module):
    def forward(self, {arguments}):
        return {result}
def get_input_groups():
    return [[torch.randn(shape).to(dtype) for shape in case] for dtype in {dtypes} for case in {shapes}]
"""
FLOATS = "(torch.float32, torch.float16, torch.bfloat16)"
# The skills' examples come with no operator. These have round sizes, as most public cases do.
SKILLS = {
    "ascendc-tiling": ("x, bias", "x + bias", FLOATS, [[(64, 256), 256], [(128, 1024), 1024]]),
    "ascendc-reduction": ("x", "x.softmax(-1)", FLOATS, [[(64, 256)], [(128, 1024)]]),
    "ascendc-matmul": (
        "x, weight, bias",
        "torch.nn.functional.linear(x, weight, bias).relu()",
        "(torch.float16,)",
        [[(64, 128), (256, 128), 256], [(128, 256), (512, 256), 512]],
    ),
}
UNDECIDED = ("INVALID_REFERENCE", "UNSUPPORTED")
Verdict = dict[str, Any]


@dataclass(frozen=True)
class Subject:
    name: str
    operator: Path
    solution: Path
    max_case_mib: int = 64


def find_subjects(benchmark: Path | None, scratch: Path) -> list[Subject]:
    examples = ROOT / "examples"
    found = [
        Subject(name, examples / f"benchmark/level1/{name}.py", examples / "solutions" / name) for name in EXAMPLES
    ]
    for name, (arguments, result, dtypes, shapes) in SKILLS.items():
        operator = scratch / name / "1_Example.py"
        operator.parent.mkdir()
        operator.write_text(OPERATOR.format(arguments=arguments, result=result, dtypes=dtypes, shapes=shapes))
        found.append(Subject(name, operator, ROOT / "skills/packs" / name / "example"))
    if benchmark:
        for path, mib in PUBLIC.items():
            name = Path(path).name
            found.append(Subject(name, benchmark.resolve() / f"{path}.py", ROOT / "bench/kernels" / name, mib))
    return found


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def judge(subject: Subject, checks: str, scratch: Path, mutant: Mutant | None = None) -> Verdict:
    """The verdict, with the CPU time that it took as `seconds`."""
    candidate = scratch / "candidate"
    shutil.rmtree(candidate, ignore_errors=True)
    shutil.copytree(subject.solution, candidate)
    if mutant:
        mutant.apply(candidate / "kernel")
    environment = {
        "PATH": "/usr/bin:/bin",
        "HOME": str(scratch),
        "OPSMITH_PYTHON": sys.executable,
        "OPSMITH_CACHE": os.environ.get("OPSMITH_CACHE", str(BUILD / "cache")),
    }
    command = [str(BUILD / "opsmith"), "eval", str(subject.operator), "--solution", str(candidate), "--json"]
    command += ["--backend", "emulator", "--checks", checks, "--max-case-mib", str(subject.max_case_mib)]
    command += ["--eval-timeout", "10"]
    before = children_seconds()
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if not done.stdout:
        sys.exit(f"{subject.name} {mutant or ''}: {done.stderr}")
    verdict = json.loads(done.stdout)
    if verdict["status"] == "INFRA_ERROR":
        sys.exit(f"{subject.name} {mutant or ''}: {verdict['message']}")
    return {**verdict, "seconds": children_seconds() - before}


class Trial:
    """Judges each thing once. With a log, a run that was stopped goes on, and new labels need no new verdicts."""

    def __init__(self, scratch: Path, log: Path | None) -> None:
        self.scratch = scratch
        self.log = log or scratch / "log.jsonl"
        self.log.touch()
        self.verdicts: dict[str, Verdict] = dict(map(json.loads, self.log.read_text().splitlines()))

    def verdict(self, subject: Subject, what: Mutant | str, checks: str = "thorough") -> Verdict:
        key = f"{subject.name} {what}"
        if key not in self.verdicts:
            self.verdicts[key] = judge(subject, checks, self.scratch, what if isinstance(what, Mutant) else None)
            with self.log.open("a") as log:
                print(json.dumps([key, self.verdicts[key]]), file=log)
        return self.verdicts[key]


def those_that_pass(trial: Trial, subjects: list[Subject]) -> list[Subject]:
    passing = []
    for subject in subjects:
        verdict = trial.verdict(subject, "unchanged")
        if verdict["status"] == "PASSED":
            passing.append(subject)
        else:
            print(f"{subject.name} is right, but gets {verdict['status']}: {verdict['message']}")
    print(f"{len(passing)} of {len(subjects)} right kernels pass")
    return passing


def measure_cost(trial: Trial, subjects: list[Subject]) -> None:
    """Their builds are in the cache by now."""
    rows = {
        subject.name: [trial.verdict(subject, checks, checks)["seconds"] for checks in ("benchmark", "thorough")]
        for subject in subjects
    }
    rows["all"] = [sum(column) for column in zip(*rows.values())]
    print(f"{'CPU seconds':18}{'benchmark':>10}{'thorough':>10}{'ratio':>10}")
    for name, (benchmark, thorough) in rows.items():
        print(f"{name:18}{benchmark:10.1f}{thorough:10.1f}{thorough / benchmark:10.2f}")


def measure_mutants(trial: Trial, subjects: list[Subject], seed: int, count: int) -> None:
    harmless = json.loads((ROOT / "bench/harmless_mutants.json").read_text())
    drawn = {subject: draw(subject.solution / "kernel", f"{seed} {subject.name}") for subject in subjects}
    in_turns = [
        (subject, mutant) for turn in range(count) for subject in subjects for mutant in drawn[subject][turn:][:1]
    ]
    left_out: Counter[str] = Counter()
    rows: dict[str, Counter[str]] = {kind: Counter() for kind in [*RULES, "all"]}
    for subject, mutant in in_turns:
        verdict = trial.verdict(subject, mutant)
        status = verdict["status"]
        if status == "COMPILE_ERROR":
            left_out["do not compile"] += 1
        elif str(mutant) in harmless.get(subject.name, {}):
            left_out[f"are harmless and get {status}"] += 1
        else:
            caught = status not in ("PASSED", *UNDECIDED)
            if not caught:
                print(f"missed ({status}): {subject.name} {mutant}", flush=True)
            for row in mutant.kind, "all":
                rows[row].update(all=1, benchmark=caught and not verdict["passes_benchmark_checks"], thorough=caught)
    print(f"Of {len(in_turns)} mutants, " + ", ".join(f"{number} {why}" for why, number in left_out.items()))
    print(f"{'':12}{'change behaviour':>18}{'benchmark fails':>18}{'thorough fails':>18}")
    for kind, counts in rows.items():
        if total := counts["all"]:
            cells = (f"{counts[checks]} ({counts[checks] / total:.0%})" for checks in ("benchmark", "thorough"))
            print(f"{kind:12}{total:18}" + "".join(f"{cell:>18}" for cell in cells))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", nargs="?", type=Path, help="NPUKernelBench's folder, for four more kernels")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=12, help="mutants of each kernel")
    parser.add_argument("--only", nargs="+", metavar="KERNEL", help="such as 3_RowSum or ascendc-matmul")
    parser.add_argument("--log", type=Path, help="keeps the verdicts, and supplies those that it already holds")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        scratch.chmod(0o755)
        subjects = {subject.name: subject for subject in find_subjects(options.benchmark, scratch)}
        if unknown := set(options.only or ()) - set(subjects):
            parser.error(f"no kernel is named {', '.join(sorted(unknown))}; there are {', '.join(subjects)}")
        trial = Trial(scratch, options.log)
        passing = those_that_pass(trial, [subjects[name] for name in options.only or subjects])
        if passing:
            measure_mutants(trial, passing, options.seed, options.count)
            measure_cost(trial, passing)


if __name__ == "__main__":
    main()
