"""The files that the workers leave for each other and for the judge.

inputs/operator.json                  where the operator is, and its lines of cases
inputs/model.pt                       constructor arguments, weights, and the seed of every call
inputs/<case>.<draw>.pt               one draw of one case's arguments; and its model's, if it has its own
expected/job.json                     the secret seed, and which cases to compute
expected/<case>.json                  one case's record
<folder>/<case>.<draw>.<n>.bin        the bytes of output n, contiguous
<folder>/summary.json                 written last; has "error" if an exception ended the run
"""

from __future__ import annotations

import json
import os
import re
import sys
import traceback
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

import torch

from .case_lines import read_dtype
from .tensors import from_bytes

RAN_OUT = re.compile(r"allocate memory|No space left|failed to map segment")


def load(source: Path | BinaryIO) -> Any:
    return torch.load(source, weights_only=False)  # Written by the reference's worker, so trusted.


def read_output(path: Path, spec: dict[str, Any]) -> torch.Tensor | None:
    return None if spec["dtype"] == "None" else from_bytes(path.read_bytes(), read_dtype(spec["dtype"]), spec["shape"])


def encode(record: dict[str, Any]) -> bytes:
    return json.dumps(record, ensure_ascii=False).encode("utf-8", "replace")


def save_record(path: Path, record: dict[str, Any]) -> None:
    partial = path.with_suffix(".partial")
    partial.write_bytes(encode(record))
    partial.rename(path)


def announce_start() -> None:
    """From here on, the judge holds the code under test to account."""
    print("opsmith: worker started", flush=True)


def leave() -> NoReturn:
    sys.stdout.flush()
    os._exit(0)  # Neither stray threads nor PyTorch's slow shutdown may hold the device.


def finish(folder: Path, summary: dict[str, Any]) -> NoReturn:
    save_record(folder / "summary.json", summary)
    leave()


def trace_lines(frames: list[traceback.FrameSummary], folder: Path) -> list[str]:
    return [
        f"  from {Path(frame.filename).relative_to(folder)}:{frame.lineno}: {frame.line}"
        for frame in reversed(frames[-40:])
        if folder in Path(frame.filename).parents
    ]


def explain(error: BaseException, folder: Path) -> str:
    """The error, followed by the lines under `folder` that led to it."""
    headline = f"{type(error).__name__}: {error}"[:8000]
    return "\n".join([headline, *trace_lines(traceback.extract_tb(error.__traceback__), folder)])


def is_the_machines_fault(error: BaseException) -> bool:
    return isinstance(error, MemoryError) or RAN_OUT.search(str(error)) is not None
