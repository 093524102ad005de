"""Lets a candidate use PyTorch to allocate, view, fill and copy, and nothing else; from Python and from C++ alike."""

from __future__ import annotations

import re
from typing import Any, Callable, NamedTuple, NoReturn

import torch

from . import device
from .audit import Audit, Origin
from .dispatch import Key, Mode, has_kernel, is_view, on_device
from .downloads import Downloads
from .emulator_controls import EmulatorControls
from .tensors import bytes_in, dtype_name, tensors_in, whole_storage
from .traffic import Traffic

ALLOCATES = re.compile(r"aten::(new_)?empty(_like|_strided|_permuted)?|npu::empty_with_format")
FILLS = re.compile(r"aten::((new_)?(zeros|ones|full)(_like)?|fill_|zero_|scalar_tensor)")
SEQUENCES = re.compile(r"aten::(arange|linspace|eye)")
REARRANGES = re.compile(
    r"aten::(flip|roll|rot90|diag_embed|tril|triu|complex|pixel_(un)?shuffle|(slice|select)_scatter)"
)
COPIES = re.compile(
    r"aten::(copy_|_to_copy|clone|constant_pad_nd|(reflection|replication)_pad\dd|repeat|cat|stack"
    r"|(_reshape|lift_fresh|narrow|slice|select|permute|transpose|t|expand|view)_copy)"
    rf"|npu::_?npu_dtype_cast|{REARRANGES.pattern}"
)
# Copies too, if the indices owe nothing to the inputs. Otherwise they are a look-up, which can compute anything.
PICKS = re.compile(r"aten::(index_select|index|gather)")
MOVES_NO_DATA = re.compile(
    r"aten::(_unsafe_view|resize_|resize_as_|set_|record_stream|is_pinned|is_set_to"
    r"|squeeze_|unsqueeze_|transpose_|t_|as_strided_|detach_)|npu::get_npu_format"
)
# A loop of copies in host code can sort, gather or convolve.
MOST_COPIES = 1024
EMULATORS_POISON = 0xFF


class Write(NamedTuple):
    """What a fill or a copy does."""

    sources: list[torch.Tensor]
    kept: list[torch.Tensor]  # its target, if some of that storage stays as it is
    is_on_device: bool


def covers_its_storage(tensor: torch.Tensor) -> bool:
    return bytes_in(tensor) == tensor.untyped_storage().nbytes()


class Guard(Mode):
    """Make it before the candidate is loaded: operators that are registered later are the candidate's own."""

    def __init__(
        self, report_violation: Callable[[str], NoReturn], traffic: Traffic, emulator: EmulatorControls | None
    ) -> None:
        super().__init__()
        self._time_copy = emulator.time_copy if emulator else lambda *_: None
        self._report_violation = report_violation
        self._built_in = {name.split(".")[0] for name in torch._C._dispatch_get_all_op_names()}
        self._traffic = traffic
        self.audit = Audit(traffic)
        self.begin([], EMULATORS_POISON)

    def begin(self, inputs: list[torch.Tensor], poison: int, may_refuse: bool = False) -> None:
        self.audit.begin(inputs)
        self._may_refuse = may_refuse
        self._poison = poison
        self.forget_counts()

    def forget_counts(self) -> None:
        self._copies = 0
        self.downloads = Downloads(self._traffic)
        self.scalar_bytes = 0
        self.input_scalar_bytes = 0
        self.host_work: set[str] = set()
        self.queues_work = False  # Whether PyTorch copied or filled on the device, which torch_npu does later.

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        name = func._schema.name
        if name not in self._built_in:
            return self.enter_custom_operator(func, args, kwargs)
        if not self.uses_device(args, kwargs):
            return self._on_the_cpu(func, name, args, kwargs)
        if has_kernel(func, Key.CompositeImplicitAutograd):
            return self.enter(func, (), args, kwargs)
        if ALLOCATES.fullmatch(name):
            return self._poisoned(func(*args, **kwargs))
        if FILLS.fullmatch(name) or COPIES.fullmatch(name) or (SEQUENCES.fullmatch(name) and not tensors_in(args)):
            return self._write(func, name, args, kwargs)
        if PICKS.fullmatch(name) and all(map(self.audit.is_fixed, tensors_in(args[1:]))):
            self.downloads.computed_on(tensors_in([args, kwargs]))
            self.downloads.bytes_uploaded += bytes_in([index for index in tensors_in(args[1:]) if not on_device(index)])
            return self._write(func, name, args, kwargs)
        if name == "aten::lift_fresh":  # torch.tensor() has uploaded it, out of any mode's sight.
            self.audit.written(args[0], Origin.HOST, is_constant=False, is_fixed=True)
            self.downloads.bytes_uploaded += bytes_in(args[0])
        elif name == "aten::_local_scalar_dense":
            self.scalar_bytes += bytes_in(args[0])
            self.input_scalar_bytes += bytes_in(args[0]) if self._holds_input_floats(args[0]) else 0
        elif not (is_view(func._schema) or MOVES_NO_DATA.fullmatch(name)):
            self._report_violation(
                f"{name} is not allowed on the npu device: a kernel must do the computing. "
                "PyTorch may only allocate, view, fill and copy tensors"
            )
        return func(*args, **kwargs)

    def _poisoned(self, tensor: torch.Tensor) -> torch.Tensor:
        if on_device(tensor) and tensor.numel() > 0:
            if device.IS_CARD or self._poison != EMULATORS_POISON:
                whole_storage(tensor).view(torch.uint8).fill_(self._poison)
                device.synchronize()  # A launch may overtake what torch_npu has only queued.
            self.audit.allocated(tensor, self._poison)
        self.downloads.written(tensor, frozenset())
        return tensor

    def _on_the_cpu(self, func: Any, name: str, args: Any, kwargs: Any) -> Any:
        """Anything is allowed there, but an output stays a kernel's only while it is viewed and copied."""
        tensors = tensors_in([args, kwargs])
        has_downloads = bool(self.downloads.touches(tensors))
        if has_downloads and has_kernel(func, Key.CompositeImplicitAutograd):
            return self.enter(func, (), args, kwargs)
        if ALLOCATES.fullmatch(name) or FILLS.fullmatch(name) or (has_downloads and COPIES.fullmatch(name)):
            write = read_write(name, args, kwargs)
            self._count_copy(has_downloads)
            self.downloads.count_choices(0 if ALLOCATES.fullmatch(name) else len(write.sources) or 1)
            is_patched = FILLS.fullmatch(name) and write.kept  # Fills of single elements can spell out any result.
            held = None if is_patched else self.downloads.held_in(write.sources + write.kept)
            if held is None:
                self.downloads.computed_on(tensors)
            result = func(*args, **kwargs)
            if ALLOCATES.fullmatch(name) and result.device.type == "cpu" and result.layout == torch.strided:
                whole_storage(result).zero_()  # Or it could hold what the host has computed and just freed.
            self.downloads.written(result, held)
            return result
        if not (is_view(func._schema) or MOVES_NO_DATA.fullmatch(name)):
            self.downloads.computed_on(tensors)
        return func(*args, **kwargs)

    def _write(self, func: Any, name: str, args: Any, kwargs: Any) -> Any:
        write = read_write(name, args, kwargs)
        if not write.is_on_device:
            return self._download(func, write, args, kwargs)
        uploaded = [source for source in write.sources if not on_device(source)]
        self.downloads.computed_on(uploaded)
        self.downloads.bytes_uploaded += bytes_in(uploaded)
        self.downloads.count_choices(len(write.sources) or 1)
        self._count_copy(len(uploaded) < len(write.sources) or bool(write.kept))
        self.queues_work |= not uploaded or len(uploaded) < len(write.sources)
        parts = write.sources + write.kept
        origin = self.audit.origin_of(parts)
        is_fixed = origin == Origin.HOST and all(map(self.audit.is_fixed, parts))
        if origin != Origin.KERNEL and name in ("aten::cat", "aten::constant_pad_nd"):
            self.audit.padded(write.sources, args[1] if name == "aten::cat" and len(args) > 1 else 0)
        with self._traffic.unobserved():  # The emulator does some of these by way of the CPU.
            result = func(*args, **kwargs)
        if not on_device(result):
            self._report_violation(f"{name} may not take data off the npu device: use .cpu() or copy_")
        self._time_copy(name, write.sources, result)
        self.audit.written(result, origin, is_constant=not parts and not SEQUENCES.fullmatch(name), is_fixed=is_fixed)
        for source in filter(on_device, write.sources):
            self.host_work.add(describe_copy(name, source, result))
        return result

    def _download(self, func: Any, write: Write, args: Any, kwargs: Any) -> Any:
        held = self.downloads.held_in(write.kept)
        if not write.sources:
            result = func(*args, **kwargs)
            self.downloads.written(result, held)
            return result
        if len(write.sources) > 1:  # As on a card. The emulator would do it, and only the first would be counted.
            raise RuntimeError(f"{func._schema.name} needs all its tensors on the same device")
        source = write.sources[0]
        origin = self.audit.origin_of([source])
        with self.downloads.downloading(bytes_in(source), origin, self._holds_input_floats(source)) as download:
            result = func(*args, **kwargs)
            device.synchronize()  # It may have been asked not to block.
        self._time_copy(func._schema.name, write.sources, result)
        self.downloads.written(result, None if held is None else held | {download})
        return result

    def _count_copy(self, moves_data: bool) -> None:
        self._copies += moves_data
        if self._copies > MOST_COPIES:
            message = f"host code made more than {MOST_COPIES} copies in one call: a kernel must move the data"
            if self._may_refuse:  # A copy for each batch is no cheat just because a derived case has many more.
                raise RuntimeError(message)
            self._report_violation(message)

    def _holds_input_floats(self, tensor: torch.Tensor) -> bool:
        return tensor.numel() > 0 and self.audit.holds_input_floats(tensor)


def read_write(name: str, args: Any, kwargs: Any) -> Write:
    target = args[0] if name.endswith("_") else kwargs.get("out")
    if name.endswith("_"):
        sources = tensors_in(args[1:])
    else:
        is_shaped_alike = FILLS.fullmatch(name) or ALLOCATES.fullmatch(name)
        sources = [] if is_shaped_alike else tensors_in(args[:1] if PICKS.fullmatch(name) else args)
    if target is None:
        return Write(sources, [], getattr(kwargs.get("device"), "type", "") != "cpu")
    return Write(sources, [] if covers_its_storage(target) else [target], on_device(target))


def describe_copy(name: str, source: torch.Tensor, result: torch.Tensor) -> str:
    for word, verb in (("pad", "pads"), ("repeat", "repeats"), ("::cat", "joins"), ("::stack", "joins")):
        if word in name:
            return verb
    if REARRANGES.fullmatch(name) or PICKS.fullmatch(name):
        return "rearranges"
    if source.dtype != result.dtype:
        return f"casts {dtype_name(source.dtype)} to {dtype_name(result.dtype)}"
    return "makes a view contiguous" if result.is_contiguous() and not source.is_contiguous() else "copies"
