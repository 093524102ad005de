"""Runs in float32, and rounds, those of PyTorch's operators that have no CPU kernel for a 16-bit float."""

from __future__ import annotations

import re
from typing import Any

import torch

from .dispatch import Mode, named_arguments
from .tensors import map_tensors, tensors_in

NARROW = (torch.float16, torch.bfloat16)
NO_NARROW_KERNEL = re.compile(r"not implemented for '(Half|BFloat16)'")


class Float32Fallback(Mode):
    def __init__(self) -> None:
        super().__init__()
        self.operators: set[str] = set()

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        try:
            return func(*args, **kwargs)
        except RuntimeError as error:
            narrow = [tensor for tensor in tensors_in([args, kwargs]) if tensor.dtype in NARROW]
            if not narrow or not NO_NARROW_KERNEL.search(str(error)):
                raise
        self.operators.add(func._schema.name.partition("::")[2])
        widened = {id(tensor): tensor.float() for tensor in narrow}
        wide_args, wide_kwargs = map_tensors([args, kwargs], lambda tensor: widened.get(id(tensor), tensor))
        result = func(*wide_args, **wide_kwargs)

        given = named_arguments(func, args, kwargs)
        changed = [given[each.name] for each in func._schema.arguments if each.alias_info and each.alias_info.is_write]
        originals = {id(widened[id(each)]): each for each in tensors_in(changed) if id(each) in widened}
        for tensor in originals.values():
            tensor.resize_(widened[id(tensor)].shape).copy_(widened[id(tensor)])

        def narrowed(tensor: torch.Tensor) -> torch.Tensor:
            if id(tensor) in originals:
                return originals[id(tensor)]
            return tensor.to(narrow[0].dtype) if tensor.dtype == torch.float32 else tensor

        return map_tensors(result, narrowed)
