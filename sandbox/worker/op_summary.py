"""Reads msprof's op_summary table, which has a row for each kernel that ran."""

from __future__ import annotations

import csv
import math
from pathlib import Path
from typing import NamedTuple

# Each has a column `<name>_ratio`, where the version of msprof and the kind of kernel allow.
PIPES = (
    *(f"aic_{pipe}" for pipe in ("mac", "scalar", "mte1", "mte2", "mte3", "fixpipe")),
    *(f"aiv_{pipe}" for pipe in ("vec", "scalar", "mte2", "mte3")),
)


class Kernel(NamedTuple):
    start_us: float
    duration_us: float
    name: str
    input_shapes: str
    blocks: int = 0
    ratios: tuple[tuple[str, float], ...] = ()


def read_kernels(table: Path) -> list[Kernel]:
    with open(table, encoding="utf-8-sig", newline="") as file:
        return [
            Kernel(
                float(row["Task Start Time(us)"]),
                float(row["Task Duration(us)"]),
                row["Op Name"],
                row["Input Shapes"],
                int(figure_in(row, "Block Dim") or figure_in(row, "Block Num") or 0),
                tuple((pipe, ratio) for pipe in PIPES if (ratio := figure_in(row, f"{pipe}_ratio")) is not None),
            )
            for row in csv.DictReader(file)
        ]


def figure_in(row: dict[str, str], column: str) -> float | None:
    """None for a column that is absent, and for N/A."""
    try:
        figure = float(row[column])
    except (KeyError, TypeError, ValueError):
        return None
    return figure if math.isfinite(figure) and figure >= 0 else None


def blocks_of(kernels: list[Kernel]) -> int:
    """Those of the kernel that took longest."""
    return max(kernels, key=lambda kernel: kernel.duration_us).blocks if kernels else 0


def ratios_of(kernels: list[Kernel]) -> dict[str, float]:
    """Weighted by duration, over the kernels that have any."""
    known = [kernel for kernel in kernels if kernel.ratios and kernel.duration_us > 0]
    total = sum(kernel.duration_us for kernel in known)
    ratios: dict[str, float] = {}
    for kernel in known:
        for pipe, ratio in kernel.ratios:
            ratios[pipe] = ratios.get(pipe, 0) + ratio * kernel.duration_us / total
    return {pipe: ratio for pipe, ratio in ratios.items() if ratio > 0}
