"""Importing this makes code that was written for CUDA use the `npu` device."""

from __future__ import annotations

import functools
from typing import Any, Callable

import torch

from .. import npu

FACTORIES = "arange as_tensor empty empty_like empty_strided full full_like ones ones_like tensor zeros zeros_like"
METHODS = "new_empty new_empty_strided new_full new_ones new_tensor new_zeros to"


def _as_npu(value: Any) -> Any:
    names_cuda = isinstance(value, (str, torch.device)) and str(value).partition(":")[0] == "cuda"
    return "npu" if names_cuda else value


def _with_npu_for_cuda(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        return function(*map(_as_npu, arguments), **{name: _as_npu(value) for name, value in options.items()})

    return call


def _transfer() -> None:
    for owner, names in ((torch, FACTORIES), (torch.Tensor, METHODS), (torch.nn.Module, "to")):
        for name in names.split():
            setattr(owner, name, _with_npu_for_cuda(getattr(owner, name)))
    for owner, name in ((torch.Tensor, "npu"), (torch.Tensor, "is_npu"), (torch.nn.Module, "npu")):
        setattr(owner, name.replace("npu", "cuda"), getattr(owner, name))
    for name, value in vars(npu).items():
        if getattr(value, "__module__", None) == npu.__name__ and not name.startswith("_"):
            setattr(torch.cuda, name, value)


_transfer()
