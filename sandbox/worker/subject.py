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
from .channel import Channel
from .conduct import seal_tools, watch_conduct
from .loading import import_candidate
from .models import Models
from .prints import Prints
from .refusals import is_refusal
from .tensors import copy_to, is_packed


class Subject:
    """Each `do_<order>` method carries out that order of the judge's, and returns the answer."""

    models: Models

    def __init__(self) -> None:
        home = Path(sys.argv[1])
        self.tree, self.results = home / "tree", home / "results"
        self.channel = Channel()
        self.place = "npu"
        self.check_tools = lambda: None
        self.prints: Prints | None = None

    def serve(self) -> NoReturn:
        faulthandler.enable(os.dup(2))  # A crash's stack goes to the judge, and not among the candidate's prints.
        torch.set_grad_enabled(False)
        self.tree.mkdir()
        self.results.mkdir()
        while True:
            order, file = self.channel.receive()
            try:
                with file or contextlib.nullcontext():
                    answer = getattr(self, f"do_{order['do']}")(order, file)
            except BaseException as error:
                if order.get("may_refuse") and is_refusal(error):
                    self.channel.answer({"refused": exchange.explain(error, self.tree), "printed": self.take_prints()})
                    continue
                # A device that has faulted cannot be trusted with the next case.
                self.channel.answer_and_leave(device.describe_failure(error, self.tree))
            self.channel.answer(answer or {})

    def breach(self, message: str) -> NoReturn:
        """Not an exception, which the candidate could catch."""
        lines = exchange.trace_lines(traceback.extract_stack(), self.tree)
        self.channel.answer_and_leave({"breach": "\n".join([message, *lines])})

    def do_file(self, order: dict[str, Any], file: BinaryIO) -> None:
        path = self.tree / order["path"]
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "wb") as copy:
            shutil.copyfileobj(file, copy)

    def do_open(self, order: dict[str, Any], file: None) -> dict[str, Any]:
        package = self.tree / ".opsmith/package"
        if package.is_dir():  # Only now, so that torch_npu itself takes no operator from a candidate's package.
            os.environ["ASCEND_CUSTOM_OPP_PATH"] = str(package)
        device.open_device(order["kernel_seconds"])
        return {"missing": [name for name in order["packages"] if importlib.util.find_spec(name) is None]}

    def upload(self, host: torch.Tensor) -> torch.Tensor:
        return copy_to(self.place, host).requires_grad_(host.requires_grad and torch.is_grad_enabled())

    def move(self, value: Any) -> Any:
        """A model, or a tensor among its constructor's arguments."""
        is_a_view = isinstance(value, torch.Tensor) and not is_packed(value)
        return copy_to(self.place, value) if is_a_view else value.to(self.place)

    def take_prints(self) -> str:
        return self.prints.take() if self.prints else ""

    def load_candidate(self, order: dict[str, Any], file: BinaryIO, watch: Any) -> None:
        saved = exchange.load(file)
        file.close()
        # The emulator's device cannot compute, so there a solution in PyTorch runs on the CPU.
        self.place = "cpu" if order["language"] == "pytorch" and not device.IS_CARD else "npu"
        torch.set_grad_enabled(order["language"] == "pytorch")  # As it is for the reference.
        if any(b"transfer_to_npu" in file.read_bytes() for file in self.tree.rglob("*.py")):
            importlib.import_module("torch_npu.contrib.transfer_to_npu")  # It patches PyTorch, so it precedes the seal.
        self.prints = Prints(self.results / "printed.txt")
        self.check_tools = seal_tools(self.breach)
        watch_conduct(self.tree, self.results, self.breach)
        with watch:
            self.models = Models(import_candidate(self.tree), saved, self.move)
        self.check_tools()
