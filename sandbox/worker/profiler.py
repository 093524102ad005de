"""The vendor's profiler, for the time that each kernel took on the card, and how busy its pipes were."""

from __future__ import annotations

import contextlib
import inspect
import subprocess
import tempfile
from pathlib import Path

from . import device
from .op_summary import Kernel, read_kernels

EXPORT_SECONDS = 600


class Profiler:
    """It runs from its making until `stop`, and meanwhile torch_npu has replaced the methods of Event."""

    def __init__(self) -> None:
        self._folder = Path(tempfile.mkdtemp())
        self._running = contextlib.ExitStack()
        with contextlib.suppress(Exception):
            vendors = device.torch_npu.profiler
            # torch_npu's own analysis takes seconds, and gives up in a jail whose user has no name.
            can_skip = "analyse_flag" in inspect.signature(vendors.tensorboard_trace_handler).parameters
            options = {"analyse_flag": False} if can_skip else {}
            settings = {"profiler_level": vendors.ProfilerLevel.Level1}
            with contextlib.suppress(AttributeError):
                settings["aic_metrics"] = vendors.AiCMetrics.PipeUtilization
            self._running.enter_context(
                vendors.profile(
                    activities=[vendors.ProfilerActivity.CPU, vendors.ProfilerActivity.NPU],
                    on_trace_ready=vendors.tensorboard_trace_handler(str(self._folder), **options),
                    experimental_config=vendors._ExperimentalConfig(**settings),
                )
            )

    def stop(self) -> list[Kernel]:
        """In the order in which they started. Empty if the profiler does not work here."""
        try:
            self._running.close()
            recorded = next(self._folder.rglob("PROF_*"))
            export = ["msprof", "--export=on", f"--output={recorded}"]
            subprocess.run(export, capture_output=True, check=True, timeout=EXPORT_SECONDS)
            # A long profile comes in slices.
            return sorted({kernel for table in recorded.rglob("op_summary_*.csv") for kernel in read_kernels(table)})
        except Exception:
            return []
