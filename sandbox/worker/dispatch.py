"""The base of the modes that watch PyTorch's operators."""

from __future__ import annotations

from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from .tensors import tensors_in

Key = torch._C.DispatchKey


def on_device(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and value.device.type == "npu"


def is_view(schema: Any) -> bool:
    aliases = [value.alias_info for value in schema.returns if value.alias_info is not None]
    return bool(aliases) and not any(alias.is_write for alias in aliases)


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

    @staticmethod
    def uses_device(args: Any, kwargs: Any) -> bool:
        return any(map(on_device, tensors_in([args, kwargs]))) or getattr(kwargs.get("device"), "type", None) == "npu"

    def enter_custom_operator(self, func: Any, args: Any, kwargs: Any) -> Any:
        backend = Key.PrivateUse1 if self.uses_device(args, kwargs) else Key.CPU
        return self.enter(func, (backend, Key.CompositeExplicitAutograd), args, kwargs)


def named_arguments(func: Any, args: Any, kwargs: dict[str, Any]) -> dict[str, Any]:
    parameters = func._schema.arguments
    defaults = {parameter.name: parameter.default_value for parameter in parameters}
    return {**defaults, **dict(zip(defaults, args)), **kwargs}
