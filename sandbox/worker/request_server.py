"""What the workers that run a candidate share: receiving it, loading it under watch, and explaining its failures."""

from __future__ import annotations

import contextlib
import faulthandler
import importlib.util
import os
import shutil
import sys
import traceback
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

import torch

from . import device, exchange
from .card_zero import redirect_card_zero
from .channel import Channel
from .loading import import_candidate
from .models import Models
from .prints import Prints
from .python_restrictions import guard_against_patching, install_audit_hook
from .refusals import is_refusal
from .tensors import copy_to, is_packed
from .triton_kernels.finding import find_compiler
from .triton_kernels.triton_ascend import name_compile_error, open_triton_ascend


class RequestServer:
    """Each `do_<request>` method handles that request from the judge, and returns the answer."""

    models: Models
    tunes_triton = False

    def __init__(self) -> None:
        home = Path(sys.argv[1])
        self.tree, self.results = home / "tree", home / "results"
        self.channel = Channel()
        self.place = "npu"
        self.check_unpatched = lambda: None
        self.prints: Prints | None = None

    def serve(self) -> NoReturn:
        faulthandler.enable(os.dup(2))  # A crash's stack goes to the judge, and not among the candidate's prints.
        torch.set_grad_enabled(False)
        self.tree.mkdir()
        self.results.mkdir()
        while True:
            request, file = self.channel.receive()
            try:
                with file or contextlib.nullcontext():
                    answer = getattr(self, f"do_{request['do']}")(request, file)
            except BaseException as raised:
                error = name_compile_error(raised) if device.IS_CARD else raised
                if request.get("may_refuse") and is_refusal(error):
                    self.channel.answer({"refused": exchange.explain(error, self.tree), "printed": self.take_prints()})
                    continue
                # A device that has faulted cannot be trusted with the next case.
                self.channel.answer_and_leave(self.describe_failure(error))
            self.channel.answer(answer or {})

    def describe_failure(self, error: BaseException) -> dict[str, str]:
        return device.describe_failure(error, self.tree)

    def report_violation(self, message: str) -> NoReturn:
        """Not an exception, which the candidate could catch."""
        lines = exchange.trace_lines(traceback.extract_stack(), self.tree)
        self.channel.answer_and_leave({"violation": "\n".join([message, *lines])})

    def do_file(self, request: dict[str, Any], file: BinaryIO) -> None:
        path = self.tree / request["path"]
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "wb") as copy:
            shutil.copyfileobj(file, copy)

    def do_open(self, request: dict[str, Any], file: None) -> dict[str, Any]:
        package = self.tree / ".opsmith/package"
        if package.is_dir():  # Only now, so that torch_npu itself takes no operator from a candidate's package.
            os.environ["ASCEND_CUSTOM_OPP_PATH"] = str(package)
        device.open_device(request["kernel_seconds"])
        if "triton" in request["packages"]:
            return {"lack": self.open_triton(request["kernel_seconds"])}
        missing = [name for name in request["packages"] if importlib.util.find_spec(name) is None]
        return {"lack": missing and f"this Python has no {missing[0]}; give --python one that has"}

    def open_triton(self, seconds: float) -> str | None:
        """Returns what is lacking."""
        lack = find_compiler()
        if lack is None:
            open_triton_ascend(self.tree, self.tunes_triton)
        return lack

    def upload(self, host: torch.Tensor) -> torch.Tensor:
        return copy_to(self.place, host).requires_grad_(host.requires_grad and torch.is_grad_enabled())

    def move(self, value: Any) -> Any:
        """A model, or a tensor among its constructor's arguments."""
        is_a_view = isinstance(value, torch.Tensor) and not is_packed(value)
        return copy_to(self.place, value) if is_a_view else value.to(self.place)

    def take_prints(self) -> str:
        return self.prints.take() if self.prints else ""

    def load_candidate(self, request: dict[str, Any], file: BinaryIO, watch: Any) -> None:
        saved = exchange.load(file)
        file.close()
        # The emulator's device cannot compute, so there a solution in PyTorch runs on the CPU.
        self.place = "cpu" if request["language"] == "pytorch" and not device.IS_CARD else "npu"
        torch.set_grad_enabled(request["language"] == "pytorch")  # As it is for the reference.
        if any(b"transfer_to_npu" in file.read_bytes() for file in self.tree.rglob("*.py")):
            importlib.import_module("torch_npu.contrib.transfer_to_npu")  # It patches PyTorch, while that is allowed.
        if device.IS_CARD:
            redirect_card_zero(self.tree)
        self.prints = Prints(self.results / "printed.txt")
        self.check_unpatched = guard_against_patching(self.report_violation)
        install_audit_hook(self.tree, self.results, self.report_violation)
        with watch:
            self.models = Models(import_candidate(self.tree), saved, self.move)
        self.check_unpatched()
