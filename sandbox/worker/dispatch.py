"""The base of the modes that watch PyTorch's operators."""

from __future__ import annotations

from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

Key = torch._C.DispatchKey


def has_kernel(func: Any, key: Any) -> bool:
    return bool(torch._C._dispatch_has_kernel_for_dispatch_key(func.name(), key))


class Mode(TorchDispatchMode):
    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # Otherwise the first operator imports the compiler, which takes seconds.

    def enter(self, func: Any, keys: tuple[Any, ...], args: Any, kwargs: Any) -> Any:
        """Stays on watch inside an operator, where a mode is otherwise suspended."""
        for key in (*keys, Key.CompositeImplicitAutograd):
            if has_kernel(func, key):
                with self:
                    return func._op_dk(key, *args, **kwargs)
        return func(*args, **kwargs)


def named_arguments(func: Any, args: Any, kwargs: dict[str, Any]) -> dict[str, Any]:
    parameters = func._schema.arguments
    defaults = {parameter.name: parameter.default_value for parameter in parameters}
    return {**defaults, **dict(zip(defaults, args)), **kwargs}
