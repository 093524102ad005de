"""Writes kernel_details.csv as the vendor's profiler does, with made-up durations that a test can predict."""

import contextlib
import csv
import enum
import os
from pathlib import Path

BUILT_IN_MICROSECONDS = 10
LAUNCH_MICROSECONDS = 4
ProfilerActivity = enum.Enum("ProfilerActivity", "CPU NPU")
ProfilerLevel = enum.Enum("ProfilerLevel", "Level0 Level1")
_ExperimentalConfig = dict
tensorboard_trace_handler = Path

_rows = []
_launches = [0]


def note_kernel(name, shape, microseconds):
    _rows.append([name, f"{1000 * len(_rows)}.5\t", microseconds, '"' + ",".join(map(str, shape)) + '"'])


def note_launches(total):
    cache_was_flushed = bool(_rows) and _rows[-1][0] != "custom"
    for _ in range(total - _launches[0]):
        note_kernel("custom", [], LAUNCH_MICROSECONDS if cache_was_flushed else 1)
    _launches[0] = total


@contextlib.contextmanager
def profile(activities, on_trace_ready, experimental_config):
    import torch_npu

    if "ASCEND_RT_VISIBLE_DEVICES" in os.environ or torch_npu._card.get("no_profiler"):
        raise RuntimeError("profiling is not supported")
    assert ProfilerActivity.NPU in activities
    _rows.clear()
    yield
    columns = 4 if experimental_config["profiler_level"] == ProfilerLevel.Level1 else 3  # Shapes come with level 1.
    folder = on_trace_ready / "host_1_ascend_pt/ASCEND_PROFILER_OUTPUT"
    folder.mkdir(parents=True)
    with open(folder / "kernel_details.csv", "w", newline="") as file:
        rows = [["Name", "Start Time(us)", "Duration(us)", "Input Shapes"], *reversed(_rows)]
        csv.writer(file).writerows(row[:columns] for row in rows)
