"""Times the reference or the candidate on a card, by the profiler's device time and by events."""

from __future__ import annotations

import argparse
import contextlib
import csv
import tempfile
from pathlib import Path
from typing import Any, Iterator

import torch

from . import device, exchange
from .loading import import_candidate
from .models import build_model, saved_cases

WARM_UP_CALLS = 3
TIMED_CALLS = 10
# More than the largest L2 cache, 192 MiB, and a length that no operator has: its kernel marks each call in the profile.
FLUSH_ELEMENTS = 100_800_013


class Stopwatch:
    def __init__(self, model: Any) -> None:
        self.model = model
        self.flush_buffer = torch.zeros(
            FLUSH_ELEMENTS, dtype=torch.int16, device="npu"
        )  # Wider types go to the AI CPU.
        self.last_inputs: Any = None

    def flush_cache(self) -> None:
        self.flush_buffer.bitwise_not_()
        device.npu.synchronize()

    def time_call(self, saved: Any) -> float:
        """Microseconds between events. Each call gets a fresh copy, made while the last still holds its addresses."""
        arguments = self.last_inputs = device.to_device(saved)
        start, end = (device.npu.Event(enable_timing=True) for _ in range(2))
        self.flush_cache()
        start.record()
        self.model(*arguments)
        end.record()
        device.npu.synchronize()
        return 1000 * float(start.elapsed_time(end))


@contextlib.contextmanager
def profiling(folder: Path) -> Iterator[None]:
    """A profiler that is missing or broken leaves `folder` empty, and the events to serve."""
    session = contextlib.ExitStack()
    with contextlib.suppress(Exception):
        profiler = device.torch_npu.profiler
        session.enter_context(
            profiler.profile(
                activities=[profiler.ProfilerActivity.CPU, profiler.ProfilerActivity.NPU],
                on_trace_ready=profiler.tensorboard_trace_handler(str(folder)),
                experimental_config=profiler._ExperimentalConfig(profiler_level=profiler.ProfilerLevel.Level1),
            )
        )
    yield
    with contextlib.suppress(Exception):
        session.close()


def device_time_of_each_call(folder: Path) -> list[float]:
    """Sums the kernels from each flush to the next. Empty if the profile cannot be read."""
    totals: list[float] = []
    try:
        with open(next(folder.rglob("kernel_details.csv")), encoding="utf-8-sig", newline="") as file:
            for row in sorted(csv.DictReader(file), key=lambda row: float(row["Start Time(us)"])):
                if str(FLUSH_ELEMENTS) in row["Input Shapes"]:
                    totals.append(0.0)
                elif totals:
                    totals[-1] += float(row["Duration(us)"])
    except (StopIteration, KeyError, ValueError, TypeError):
        return []
    return totals


def time_cases(model: Any, inputs: Path, results: Path) -> None:
    stopwatch = Stopwatch(model)
    cases = saved_cases(inputs)
    events = {}
    profile = Path(tempfile.mkdtemp())
    with profiling(profile):  # Once for all cases, because each export takes seconds.
        for case in cases:
            saved = exchange.load(inputs / f"{case}.pt")
            for _ in range(WARM_UP_CALLS):
                stopwatch.time_call(saved)
            (results / f"{case}.begin").touch()
            events[case] = [stopwatch.time_call(saved) for _ in range(TIMED_CALLS)]
            (results / f"{case}.end").touch()

    calls = WARM_UP_CALLS + TIMED_CALLS
    totals = device_time_of_each_call(profile)
    for index, case in enumerate(cases):
        profiled = (
            totals[index * calls + WARM_UP_CALLS : (index + 1) * calls] if len(totals) == calls * len(cases) else []
        )
        exchange.save_record(results / f"{case}.json", {"profiler": profiled, "events": events[case]})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subject", type=Path, help="an operator's .py, or a candidate's tree")
    parser.add_argument("inputs", type=Path)
    parser.add_argument("results", type=Path)
    options = parser.parse_args()

    is_candidate = options.subject.is_dir()
    torch.set_grad_enabled(not is_candidate)  # Backward operators' references use autograd.
    device.open_device()
    try:
        model = (
            import_candidate(options.subject).ModelNew if is_candidate else exchange.import_file(options.subject).Model
        )
        time_cases(build_model(model, options.inputs).requires_grad_(False).to("npu"), options.inputs, options.results)
    except Exception as error:
        exchange.finish(options.results, {"error": device.explain(error, options.subject)})
    exchange.finish(options.results, {})


if __name__ == "__main__":
    main()
