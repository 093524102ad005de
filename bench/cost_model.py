"""Compares the estimates of `opsmith profile` with times that were measured on cards.

Each FOLDER is reported by itself. It has a sub-folder for each point, which holds:

  reference.py  an operator with one test case, at the shapes that were timed
  solution/     the candidate that was timed
  timing.json   {"microseconds": 184.5, "soc": "Ascend910B1", "busiest_pipe": "mte2", "kernel": "add"}

"busiest_pipe" is null if the pipes were not measured. Versions of one kernel at the same shapes share a "kernel".
Other keys are ignored. An error is the difference from the measured time, as a share of it. A point without an estimate
counts as wrong in every share and in the median, and is left out of the rank correlation.
"""

from __future__ import annotations

import argparse
import itertools
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("OPSMITH_BUILD", ROOT / "build")).resolve()
LEAST_GAP = 1.2  # between two versions whose order counts


@dataclass
class Timing:
    microseconds: float
    soc: str
    busiest_pipe: str | None
    kernel: str


@dataclass
class Estimate:
    microseconds: float | None = None
    busiest_pipe: str | None = None
    failure: str = ""
    seconds: float = 0  # that it took to make


@dataclass
class Point:
    name: str
    timing: Timing
    estimate: Estimate

    @property
    def ratio(self) -> float:
        estimated = self.estimate.microseconds
        return math.inf if estimated is None else estimated / self.timing.microseconds


def read_timing(point: Path) -> Timing:
    path = point / "timing.json"
    try:
        fields = json.loads(path.read_text())
        timing = Timing(float(fields["microseconds"]), fields["soc"], fields["busiest_pipe"], fields["kernel"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        sys.exit(f"{path}: {type(error).__name__}: {error}")
    if not timing.microseconds > 0:
        sys.exit(f"{path}: microseconds must be positive")
    return timing


def profile(point: Path, soc: str) -> Estimate:
    command = [str(BUILD / "opsmith"), "profile", "reference.py", "--solution", "solution", "--backend", "emulator"]
    command += ["--soc", soc, "--max-case-mib", "1", "--json"]
    start = time.monotonic()
    with tempfile.TemporaryDirectory() as home:
        environment = {
            "PATH": "/usr/bin:/bin",
            "HOME": home,
            "OPSMITH_PYTHON": os.environ.get("OPSMITH_PYTHON", sys.executable),
            "OPSMITH_CACHE": str(Path(os.environ.get("OPSMITH_CACHE", BUILD / "cache")).resolve()),
        }
        done = subprocess.run(command, cwd=point, env=environment, capture_output=True, text=True, check=False)
    seconds = round(time.monotonic() - start, 1)
    if not done.stdout:
        return Estimate(failure=f"exit status {done.returncode}: {done.stderr}", seconds=seconds)
    verdict = json.loads(done.stdout)
    if verdict["estimate"] is None:
        return Estimate(failure=f"{verdict['status']}: {verdict['message']}", seconds=seconds)
    pipes = verdict["estimate"]["cases"][0]["pipes"]
    return Estimate(verdict["estimate"]["microseconds"], max(pipes, key=pipes.get, default=None), seconds=seconds)


class Estimates:
    """With a log, each point that got an estimate is profiled only once."""

    def __init__(self, log: Path | None) -> None:
        self.log = log
        lines = log.read_text().splitlines() if log and log.exists() else []
        self.saved = {key: Estimate(**fields) for key, fields in map(json.loads, lines)}

    def of(self, point: Path, soc: str) -> Estimate:
        key = str(point.resolve())
        if key in self.saved and not self.saved[key].failure:
            return self.saved[key]
        estimate = profile(point, soc)
        if self.log:
            with self.log.open("a") as log:
                print(json.dumps([key, vars(estimate)]), file=log)
        return estimate


def ranks(values: list[float]) -> list[float]:
    """Equal values share the mean of their places."""
    return [sum(other < value for other in values) + (values.count(value) - 1) / 2 for value in values]


def rank_correlation(points: list[Point]) -> str:
    measured = ranks([point.timing.microseconds for point in points if not point.estimate.failure])
    estimated = ranks([point.estimate.microseconds for point in points if point.estimate.microseconds is not None])
    try:
        return f"{statistics.correlation(measured, estimated):.3f}"
    except statistics.StatisticsError:
        return "none"


def orders_of_versions(points: list[Point]) -> list[bool]:
    """For each pair of versions that differ enough, whether the estimates are in the right order."""
    by_time = sorted(points, key=lambda point: point.timing.microseconds)
    return [
        (fast.estimate.microseconds or math.inf) < (slow.estimate.microseconds or 0)
        for fast, slow in itertools.combinations(by_time, 2)
        if fast.timing.kernel == slow.timing.kernel and slow.timing.microseconds >= LEAST_GAP * fast.timing.microseconds
    ]


def share(results: list[bool]) -> str:
    return f"{statistics.mean(results):.0%} ({sum(results)} of {len(results)})" if results else "none"


def describe(point: Point) -> str:
    timing, estimate = point.timing, point.estimate
    if estimate.microseconds is None:
        return f"{timing.microseconds:14.1f} {'none':>14} {'':36}{point.name}"
    pipes = f"{timing.busiest_pipe or '-':8} {estimate.busiest_pipe or '-':8}"
    times = f"{timing.microseconds:14.1f} {estimate.microseconds:14.1f} {point.ratio:7.2f}"
    return f"{times}  {pipes} {estimate.seconds:7.1f}  {point.name}"


def summarise(folder: Path, points: list[Point]) -> None:
    failed = [point for point in points if point.estimate.failure]
    print(f"\n{folder}: {len(points)} points, {len(failed)} without an estimate")
    for point in failed:
        print(f"    {point.name}: {' '.join(point.estimate.failure.split())[:300]}")
    with_pipes = [point for point in points if point.timing.busiest_pipe]
    figures = {
        "median error": f"{statistics.median(abs(point.ratio - 1) for point in points):.1%}",
        "within a factor of two": share([0.5 <= point.ratio <= 2 for point in points]),
        "rank correlation": rank_correlation(points),
        "right busiest pipe": share([point.estimate.busiest_pipe == point.timing.busiest_pipe for point in with_pipes]),
        "versions in order": share(orders_of_versions(points)),
    }
    for label, figure in figures.items():
        print(f"  {label:24}{figure}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--only", nargs="+", default=["*"], metavar="PATTERN", help="the points, such as 'add_*'")
    parser.add_argument("--log", type=Path, help="keeps the estimates, and supplies those that it already holds")
    options = parser.parse_args()
    timings: dict[Path, dict[Path, Timing]] = {}
    for folder in options.folders:
        paths = sorted({path for pattern in options.only for path in folder.glob(pattern) if path.is_dir()})
        if not paths:
            parser.error(f"{folder} has no sub-folder named {' or '.join(options.only)}")
        timings[folder] = {path: read_timing(path) for path in paths}

    estimates = Estimates(options.log)
    points: dict[Path, list[Point]] = {folder: [] for folder in timings}
    print(f"{'measured, us':>14} {'estimated, us':>14} {'ratio':>7}  {'pipe':8} {'estimate':8} {'took, s':>7}  point")
    for folder in timings:
        for path, timing in timings[folder].items():
            points[folder].append(Point(path.name, timing, estimates.of(path, timing.soc)))
            print(describe(points[folder][-1]), flush=True)
    for folder in points:
        summarise(folder, points[folder])


if __name__ == "__main__":
    main()
