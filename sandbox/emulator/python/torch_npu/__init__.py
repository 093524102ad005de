"""Stands in for the vendor's torch_npu package: importing it gives PyTorch the emulated `npu` device."""

from __future__ import annotations

import sys
from typing import Any, NoReturn

import torch
from torch.utils.backend_registration import rename_privateuse1_backend

from . import _copies, npu
from ._native import native

__version__ = torch.__version__.split("+")[0]


def emulator_counters() -> dict[str, int]:
    """Running totals of kernel launches, and of bytes copied from the device to the host."""
    return {"launches": native.launches(), "bytes_to_host": native.bytes_to_host()}


def __getattr__(name: str) -> NoReturn:
    if name.startswith("emulator_"):  # No card has it either, so the emulator is not to blame.
        raise AttributeError(f"module 'torch_npu' has no attribute '{name}'")
    if name.startswith("npu_"):
        raise AttributeError(f"torch_npu.{name}: the vendor's operators are not in the emulator")
    raise AttributeError(f"torch_npu.{name} is not in the emulator")


def _move_to_npu(self: Any, device: Any = None, non_blocking: bool = False) -> Any:
    return self.to("npu")


_host_repr = torch.Tensor.__repr__


def _repr(self: torch.Tensor, **options: Any) -> str:
    """PyTorch formats a tensor with arithmetic on its own device, which this one refuses."""
    if self.device.type != "npu":
        return str(_host_repr(self, **options))
    return f"{_host_repr(self.cpu(), **options)[:-1]}, device='{self.device}')"


def _register() -> None:
    rename_privateuse1_backend("npu")
    torch._register_device_module("npu", npu)
    sys.modules["torch.npu"] = npu
    _copies.register()
    # By hand, because PyTorch 2.0 cannot generate these.
    for owner, name, value in (
        (torch.Tensor, "npu", _move_to_npu),
        (torch.Tensor, "is_npu", property(lambda self: self.device.type == "npu")),
        (torch.Tensor, "__repr__", _repr),
        (torch.nn.Module, "npu", _move_to_npu),
    ):
        setattr(owner, name, value)


_register()
