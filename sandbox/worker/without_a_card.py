"""Runs a reference's task on the CPU, with stand-ins for what it expects of a card, and says which it needed."""

from __future__ import annotations

import contextlib
from pathlib import Path
from typing import Any, Callable

from .absent_device import AbsentDevice
from .absent_torch_npu import install_torch_npu, remarks_on
from .float32_fallback import NO_NARROW_KERNEL, Float32Fallback
from .operators import NeedsCard, Operator

NAMES_NO_DEVICE = "device string: npu"  # How PyTorch refuses a device that it does not know.


class StartAgain(BaseException):
    pass


class WithoutACard:
    def __init__(self, folder: Path, may_substitute: bool) -> None:
        """Where there are cards, nothing may be substituted for an operator: the judge then turns to one of them."""
        self._may_substitute = may_substitute
        self._device = AbsentDevice(folder)
        self._names_the_device = False
        self._used: set[str] = set()
        self._fallback: Float32Fallback | None = None
        install_torch_npu(self._device, self._used if may_substitute else None)

    def run(self, load: Callable[[], Operator], task: Callable[[Operator], dict[str, Any]]) -> dict[str, Any]:
        try:
            return self._run_with_fallback(load, task)
        except NeedsCard as need:
            if not (self._may_substitute and self._device.was_asked):
                raise
            # It asked where it runs, so it may have a branch for the CPU.
            self._device.is_claimed = False
            try:
                summary = self._run_with_fallback(load, task)
            except Exception:
                raise need from None
            if summary.get("beyond_the_cpu"):
                raise
            summary["notes"].append(f"the reference was told that there is no npu, since otherwise it {need}")
            return summary

    def consider(self, fault: Exception) -> None:
        """Raises, if the fault of a case is for want of a card."""
        if NAMES_NO_DEVICE in str(fault) and not self._names_the_device:
            self._names_the_device = True  # In its cases, since its code does not.
            raise StartAgain
        if NAMES_NO_DEVICE in str(fault):
            raise NeedsCard("it uses the npu device in a way that has no stand-in")
        if self._may_substitute and self._fallback is None and NO_NARROW_KERNEL.search(str(fault)):
            self._fallback = Float32Fallback()  # Not from the start, because it slows every operator.
            raise StartAgain

    def _run_with_fallback(
        self, load: Callable[[], Operator], task: Callable[[Operator], dict[str, Any]]
    ) -> dict[str, Any]:
        self._used.clear()
        try:
            summary = self._run_once(load, task)
        except StartAgain:
            return self._run_with_fallback(load, task)
        notes = [*summary.get("notes", []), *remarks_on(self._used)]
        if self._fallback and self._fallback.operators:
            names = ", ".join(sorted(self._fallback.operators))
            notes.append(f"PyTorch has no 16-bit CPU kernel for {names}, so the reference ran that in float32")
        return {**summary, "cpu_versions": sorted(self._used), "notes": notes}

    def _run_once(self, load: Callable[[], Operator], task: Callable[[Operator], dict[str, Any]]) -> dict[str, Any]:
        try:
            with self._device:
                operator = load()
            self._names_the_device |= self._device.is_named()
            with contextlib.ExitStack() as modes:
                if self._names_the_device:
                    modes.enter_context(self._device)
                if self._fallback:
                    modes.enter_context(self._fallback)
                return task(operator)
        except RuntimeError as error:
            self.consider(error)
            raise
