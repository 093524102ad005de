"""Lets a reference that was written for the npu device run with none. Its tensors stay on the CPU."""

from __future__ import annotations

import contextlib
import re
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from .absent_packages import AbsentModule
from .operators import NeedsCard

NAMES_THE_DEVICE = re.compile(rb"""is_npu|_to_npu|\.npu\b|["']npu""")
TAKE_A_DEVICE = (torch.device, torch.Tensor.to, torch._C._nn._parse_to)
WITHOUT_EFFECT = (
    "synchronize set_device init empty_cache set_compile_mode set_option set_stream reset_peak_memory_stats"
)


def needs_card(name: str) -> NeedsCard:
    return NeedsCard(f"it uses {name}")


class NpuDevice(str):
    """What the reference takes for torch.device("npu:0"). To PyTorch's C++ it is the string "cpu"."""

    type = "npu"
    index: Any = 0
    __class__: Any = torch.device

    def __str__(self) -> str:
        return "npu:0"

    def __repr__(self) -> str:
        return "device(type='npu', index=0)"

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return torch.device, (str(self),)

    def __enter__(self) -> NpuDevice:
        return self

    def __exit__(self, *error: Any) -> None:
        """Tensors are made on the CPU in any case."""


NPU = NpuDevice("cpu")


class Stream:
    """Also an event. Work on the CPU is done when it returns, so there is nothing to wait for."""

    def __init__(self, *arguments: Any, **named: Any) -> None:
        self.synchronize = self.wait_stream = self.wait_event = self.record = self.wait = do_nothing


def do_nothing(*arguments: Any, **named: Any) -> None:
    return None


class AbsentDevice(TorchFunctionMode):
    """While entered, it reads "npu" as the CPU, and tells the code under `folder` that every tensor is on the npu."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = f"{folder}/"
        self._names = ["npu"]
        self.is_claimed = True  # Otherwise "npu" still works, but whoever asks is told that there is none.
        self.was_asked = False
        self.module = self._make_module()

    def install(self) -> None:
        """Adds to PyTorch what importing torch_npu does."""
        vars(torch)["npu"] = sys.modules["torch.npu"] = self.module
        self._add_methods("npu")
        real, translate = torch.Generator, self._translate

        class MakesGenerators(type):  # A generator's constructor is not shown to modes.
            def __call__(cls, device: Any = "cpu") -> torch.Generator:
                return real(translate(device))

            def __getattr__(cls, name: str) -> Any:
                return getattr(real, name)

            def __instancecheck__(cls, instance: Any) -> bool:
                return isinstance(instance, real)

        vars(torch)["Generator"] = MakesGenerators("Generator", (), {})

    def take_over_cuda(self) -> None:
        """What importing transfer_to_npu does."""
        self._names.append("cuda")
        self._add_methods("cuda")
        for name in (
            *WITHOUT_EFFECT.split(),
            "is_available",
            "current_device",
            "Stream",
            "Event",
            "current_stream",
            "stream",
        ):
            setattr(torch.cuda, name, getattr(self.module, name))

    def is_named(self) -> bool:
        """Whether any of the operator's modules speaks of the device. The others need not pay for this mode."""
        files = [
            str(vars(module).get("__file__")) for module in list(sys.modules.values()) if hasattr(module, "__dict__")
        ]
        return any(NAMES_THE_DEVICE.search(Path(file).read_bytes()) for file in files if file.startswith(self._folder))

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = {key: self._translate(value) if key == "device" else value for key, value in (kwargs or {}).items()}
        given = args
        if func is torch.device:
            if kwargs.get("type") in self._names or (args and self._translate(args[0]) is not args[0]):
                return NPU if self._is_the_references(sys._getframe(1)) else torch.device("cpu")
        elif func in TAKE_A_DEVICE:
            given = tuple(map(self._translate, args))
        result = func(*given, **kwargs)
        is_a_tensors_device = type(result) is torch.device and func is not torch.device and result.type == "cpu"
        if is_a_tensors_device and self._answer(sys._getframe(1)):
            return NPU
        return result

    def _translate(self, device: Any) -> Any:
        is_named = isinstance(device, str) and str(device).partition(":")[0] in self._names
        return "cpu" if is_named or type(device) is int else device

    def _is_the_references(self, frame: Any) -> bool:
        return bool(frame.f_code.co_filename.startswith(self._folder))

    def _answer(self, asker: Any) -> bool:
        """Whether there is an npu. PyTorch and other libraries are told the truth, since they would go on to use it."""
        self.was_asked |= self._is_the_references(asker)
        return self.is_claimed and self._is_the_references(asker)

    def _add_methods(self, name: str) -> None:
        for kind in (torch.Tensor, torch.nn.Module):
            setattr(kind, name, lambda it, *arguments, **named: it)
        is_here = property(lambda tensor: self._answer(sys._getframe(1)))
        setattr(torch.Tensor, f"is_{name}", is_here)

    def _make_module(self) -> AbsentModule:
        module = AbsentModule("torch.npu", needs_card)
        vars(module).update(
            dict.fromkeys(WITHOUT_EFFECT.split(), do_nothing),
            **dict.fromkeys(("is_available", "is_initialized"), lambda: self._answer(sys._getframe(1))),
            **dict.fromkeys(("manual_seed", "manual_seed_all"), lambda seed: torch.manual_seed(seed)),
            **dict.fromkeys(("Stream", "Event", "current_stream", "default_stream"), Stream),
            **dict.fromkeys(("device", "stream"), contextlib.nullcontext),
            **{name: SimpleNamespace(allow_hf32=False) for name in ("conv", "matmul")},
            config=SimpleNamespace(allow_internal_format=False),
            device_count=lambda: int(self._answer(sys._getframe(1))),
            current_device=lambda: 0,
            is_bf16_supported=lambda: True,
        )
        return module
