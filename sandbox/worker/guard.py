"""Lets a candidate use PyTorch to allocate, view, fill and copy, and nothing else; from Python and from C++ alike."""

from __future__ import annotations

import re
from typing import Any, Callable, NoReturn

import torch

from . import device
from .audit import Audit, Origin
from .dispatch import Mode
from .tensors import bytes_in, dtype_name, tensors_in, whole_storage

ALLOCATES = re.compile(r"aten::(new_)?empty(_like|_strided|_permuted)?|npu::empty_with_format")
FILLS = re.compile(r"aten::((new_)?(zeros|ones|full)(_like)?|fill_|zero_|scalar_tensor)")
COPIES = re.compile(
    r"aten::(copy_|_to_copy|clone|constant_pad_nd|repeat|_reshape_copy|lift_fresh_copy)|npu::_?npu_dtype_cast"
)
MOVES_NO_DATA = re.compile(
    r"aten::(_unsafe_view|resize_|resize_as_|set_|record_stream|is_pinned|is_set_to"
    r"|squeeze_|unsqueeze_|transpose_|t_|as_strided_|detach_)|npu::get_npu_format"
)
# A loop of copies in host code can sort, gather or convolve.
MOST_COPIES = 1024
EMULATORS_POISON = 0xFF
Key = torch._C.DispatchKey


def on_device(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and value.device.type == "npu"


def is_view(schema: Any) -> bool:
    aliases = [value.alias_info for value in schema.returns if value.alias_info is not None]
    return bool(aliases) and not any(alias.is_write for alias in aliases)


def has_kernel(func: Any, key: Any) -> bool:
    return bool(torch._C._dispatch_has_kernel_for_dispatch_key(func.name(), key))


def covers_its_storage(tensor: torch.Tensor) -> bool:
    return bytes_in(tensor) == tensor.untyped_storage().nbytes()


class Guard(Mode):
    """Make it before the candidate is loaded: operators that are registered later are the candidate's own."""

    def __init__(self, breach: Callable[[str], NoReturn], audit: Audit) -> None:
        super().__init__()
        self._breach = breach
        self._built_in = {name.split(".")[0] for name in torch._C._dispatch_get_all_op_names()}
        self.audit = audit
        self.begin([], EMULATORS_POISON)

    def begin(self, inputs: list[torch.Tensor], poison: int) -> None:
        self.audit.begin(inputs)
        self._poison = poison
        self.forget_counts()

    def forget_counts(self) -> None:
        self._copies = 0
        self.bytes_to_host = 0
        self.input_bytes_to_host = 0
        self.host_work: set[str] = set()

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        name = func._schema.name
        tensors = tensors_in([args, kwargs])
        uses_device = any(map(on_device, tensors)) or getattr(kwargs.get("device"), "type", None) == "npu"
        if name not in self._built_in:
            return self._enter(
                func, (Key.PrivateUse1 if uses_device else Key.CPU, Key.CompositeExplicitAutograd), args, kwargs
            )
        if not uses_device:
            return func(*args, **kwargs)
        if has_kernel(func, Key.CompositeImplicitAutograd):
            return self._enter(func, (), args, kwargs)
        if ALLOCATES.fullmatch(name):
            return self._poisoned(func(*args, **kwargs))
        if FILLS.fullmatch(name) or COPIES.fullmatch(name):
            return self._write(func, name, tensors, args, kwargs)
        if name == "aten::lift_fresh":  # torch.tensor() has uploaded it, out of any mode's sight.
            self.audit.written(args[0], Origin.HOST, is_constant=False)
        elif name == "aten::_local_scalar_dense":
            self._count_fetch(args[0])
        elif not (is_view(func._schema) or MOVES_NO_DATA.fullmatch(name)):
            self._breach(
                f"{name} is not allowed on the npu device: a kernel must do the computing. "
                "PyTorch may only allocate, view, fill and copy tensors"
            )
        return func(*args, **kwargs)

    def _enter(self, func: Any, keys: tuple[Any, ...], args: Any, kwargs: Any) -> Any:
        """Stays on watch inside an operator, where a mode is otherwise suspended."""
        for key in (*keys, Key.CompositeImplicitAutograd):
            if has_kernel(func, key):
                with self:
                    return func._op_dk(key, *args, **kwargs)
        return func(*args, **kwargs)

    def _poisoned(self, tensor: torch.Tensor) -> torch.Tensor:
        if on_device(tensor) and tensor.numel() > 0:
            if device.IS_CARD or self._poison != EMULATORS_POISON:
                whole_storage(tensor).view(torch.uint8).fill_(self._poison)
                device.synchronize()  # A launch may overtake what torch_npu has only queued.
            self.audit.allocated(tensor, self._poison)
        return tensor

    def _write(self, func: Any, name: str, tensors: list[torch.Tensor], args: Any, kwargs: Any) -> Any:
        is_in_place = name.endswith("_")
        is_fill = FILLS.fullmatch(name) is not None
        sources = tensors[1:] if is_in_place else [] if is_fill else tensors
        stays_on_device = on_device(args[0]) if is_in_place else getattr(kwargs.get("device"), "type", "") != "cpu"
        if not stays_on_device:
            for source in filter(on_device, sources):
                self._count_fetch(source)
            return func(*args, **kwargs)

        self._copies += 1
        if self._copies > MOST_COPIES:
            self._breach(f"host code made more than {MOST_COPIES} copies in one call: a kernel must move the data")
        kept = [args[0]] if is_in_place and not covers_its_storage(args[0]) else []
        origin = self.audit.origin_of(sources + kept)
        result = func(*args, **kwargs)
        self.audit.written(result, origin, is_constant=not sources and not kept)
        for source in filter(on_device, sources):
            self.host_work.add(describe_copy(name, source, result))
        return result

    def _count_fetch(self, tensor: torch.Tensor) -> None:
        self.bytes_to_host += bytes_in(tensor)
        if tensor.numel() > 0 and self.audit.holds_input_floats(tensor):
            self.input_bytes_to_host += bytes_in(tensor)


def describe_copy(name: str, source: torch.Tensor, result: torch.Tensor) -> str:
    if source.dtype != result.dtype:
        return f"casts {dtype_name(source.dtype)} to {dtype_name(result.dtype)}"
    if name in ("aten::constant_pad_nd", "aten::repeat"):
        return "pads" if "pad" in name else "repeats"
    return "makes a view contiguous" if result.is_contiguous() and not source.is_contiguous() else "copies"
