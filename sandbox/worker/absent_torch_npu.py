"""The torch_npu that a reference imports where there is no card: the CPU versions of its operators, and the device."""

from __future__ import annotations

import inspect
import sys
from typing import Any

import torch

from .absent_device import AbsentDevice, needs_card
from .absent_packages import AbsentModule
from .cpu_operators.arithmetic import NotWritten
from .cpu_operators.table import OPERATORS
from .operators import NeedsCard


class VendorOperator:
    def __init__(self, name: str, used: set[str] | None) -> None:
        self._name, self._used = name, used
        self.default = self.out = self  # The overloads, as torch.ops names them.

    def __call__(self, /, *arguments: Any, **named: Any) -> Any:
        if self._used is None:
            raise needs_card(f"torch_npu.{self._name}")
        compute = OPERATORS[self._name].compute
        self._used.add(self._name)
        named = {"input" if name == "self" else name: value for name, value in named.items()}  # Schemas have either.
        try:
            for name in sorted(named.keys() - inspect.signature(compute).parameters.keys()):
                raise NotWritten(name)  # Perhaps a later torch_npu's.
            return compute(*arguments, **named)
        except NotWritten as lack:
            raise NeedsCard(f"it calls torch_npu.{self._name} with {lack}, which the CPU version lacks") from None
        except (ValueError, TypeError) as error:
            error.args = (f"torch_npu.{self._name}: {error}",)
            raise


class Contrib(AbsentModule):
    """Importing transfer_to_npu, in either way, sets or gets that attribute of its package."""

    device: AbsentDevice

    def __getattr__(self, name: str) -> Any:
        if name == "transfer_to_npu":
            self.device.take_over_cuda()
        return super().__getattr__(name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "transfer_to_npu":
            self.device.take_over_cuda()
        super().__setattr__(name, value)


def install_torch_npu(device: AbsentDevice, used: set[str] | None) -> None:
    """Each CPU version that runs adds its name to `used`. With None, every operator needs a card."""
    operators = {name: VendorOperator(name, used) for name in OPERATORS}
    package, contrib = AbsentModule("torch_npu", needs_card), Contrib("torch_npu.contrib", needs_card)
    namespace = AbsentModule("torch.ops.npu", needs_card)
    vars(contrib)["device"] = device
    vars(package).update(operators, npu=device.module, contrib=contrib, __all__=list(operators))
    vars(package)["__version__"] = str(torch.__version__).partition("+")[0]
    vars(namespace).update(operators)
    vars(torch.ops).update(npu=namespace, atb=AbsentModule("torch.ops.atb", needs_card))
    sys.modules.update({"torch_npu": package, "torch_npu.npu": device.module, "torch_npu.contrib": contrib})
    device.install()


def remarks_on(used: set[str]) -> list[str]:
    return [f"{name} {OPERATORS[name].remark}" for name in sorted(used) if OPERATORS[name].remark]
