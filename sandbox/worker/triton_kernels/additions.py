"""What triton-ascend adds to the language. Each call serves the interpreter, and gives the front end its type."""

from __future__ import annotations

import functools
import math
import sys
from types import ModuleType
from typing import Any, Callable

import numpy as np
import torch
import triton.language as tl
from triton.language import core
from triton.runtime import interpreter

from .errors import Lacking

libdevice = ModuleType("triton.language.extra.cann.libdevice")
extension = ModuleType("triton.language.extra.cann.extension")

# Stock Triton takes only float32 and float64 in these.
TAKE_HALVES = "exp exp2 log log2 cos sin sqrt sqrt_rn rsqrt div_rn erf floor ceil"
AS_IN_TORCH = (
    "reciprocal log1p relu tan atan tanh pow fmod atan2 acos sinh cosh acosh asinh atanh expm1 nextafter hypot erfinv "
    "lgamma trunc asin log10 copysign"
)
FUNCTIONS: dict[str, Callable[..., torch.Tensor]] = {
    **{name: getattr(torch, name) for name in AS_IN_TORCH.split()},
    "ldexp": lambda x, exponent: x * torch.exp2(exponent),
    "round": lambda x: torch.trunc(x + torch.copysign(torch.tensor(0.5), x)),
    "nearbyint": torch.round,
    "rint": torch.round,
    "cyl_bessel_i0": torch.i0,
    "gamma": lambda x: torch.lgamma(x).exp() * torch.where((x < 0) & (torch.floor(x) % 2 == 1), -1, 1),
    "ilogb": lambda x: torch.floor(torch.log2(x.abs())),
    "fast_dividef": torch.div,
    "fast_expf": torch.exp,
}
PREDICATES = {
    "isnan": torch.isnan,
    "isinf": torch.isinf,
    "isfinited": torch.isfinite,
    "finitef": torch.isfinite,
    "signbit": torch.signbit,
}
# These place work and data on a core's units by hand.
BEYOND_THE_INTERPRETER = (
    "copy copy_from_ub_to_l1 fixpipe scope custom sub_vec_id sub_vec_num sync_block_all sync_block_set sync_block_wait "
    "index_put gather_out_to_ub scatter_ub_to_out index_select_simd"
)

plain = core._unwrap_if_constexpr


def make(semantic: Any, result_type: Any, compute: Callable[[], Any]) -> Any:
    if not isinstance(semantic.builder, interpreter.InterpreterBuilder):
        return tl.tensor(semantic.builder.create_poison(result_type.to_ir(semantic.builder)), result_type)
    data = np.atleast_1d(compute()).astype(interpreter._get_np_dtype(result_type.scalar))
    return tl.tensor(interpreter.TensorHandle(data, result_type.scalar), result_type)


def elementwise(name: str, function: Callable[..., torch.Tensor], is_predicate: bool) -> Any:
    def call(*operands: Any, _semantic: Any = None) -> Any:
        tensors = [_semantic.to_tensor(operand) for operand in operands]
        first = next((tensor for tensor in tensors if tensor.type.is_block()), tensors[0])
        if not any(tensor.dtype.is_floating() for tensor in tensors):
            raise TypeError(f"{name} takes floats, and got {first.dtype}")
        floats = next(tensor.dtype for tensor in (first, *tensors) if tensor.dtype.is_floating())
        for tensor in tensors:
            first = _semantic.broadcast_impl_value(first, tensor)[0]
        dtype = tl.int1 if is_predicate else floats
        return make(
            _semantic,
            first.type.with_element_ty(dtype) if first.type.is_block() else dtype,
            lambda: function(*(torch.from_numpy(each.handle.data.astype(np.float64)) for each in tensors)).numpy(),
        )

    call.__name__ = name
    return core.builtin(call)


def window(block: Any, offsets: Any, sizes: Any, strides: Any) -> tuple[slice, ...]:
    parts = []
    for length, offset, size, stride in zip(block.handle.data.shape, offsets, sizes, strides):
        start, step = int(plain(offset)), int(plain(stride))
        last = start + (int(plain(size)) - 1) * step
        if start < 0 or last >= length:
            raise IndexError(f"a slice from {start} to {last} is out of bounds on an axis of {length}")
        parts.append(slice(start, last + 1, step))
    return tuple(parts)


def require_one_for_each_axis(block: Any, *lists: Any) -> None:
    if any(len(each) != len(block.shape) for each in lists):
        raise ValueError(f"offsets, sizes and strides need one item for each of the block's {len(block.shape)} axes")


def extract_slice(ful: Any, offsets: Any, sizes: Any, strides: Any, _semantic: Any = None) -> Any:
    require_one_for_each_axis(ful, offsets, sizes, strides)
    result_type = tl.block_type(ful.dtype, [plain(size) for size in sizes])
    return make(_semantic, result_type, lambda: ful.handle.data[window(ful, offsets, sizes, strides)])


def insert_slice(ful: Any, sub: Any, offsets: Any, sizes: Any, strides: Any, _semantic: Any = None) -> Any:
    require_one_for_each_axis(ful, offsets, sizes, strides)
    if sub.type != tl.block_type(ful.dtype, [plain(size) for size in sizes]):
        raise TypeError(f"insert_slice got {sub.type}, which must have the given sizes and the dtype {ful.dtype}")

    def compute() -> Any:
        data = ful.handle.data.copy()
        data[window(ful, offsets, sizes, strides)] = sub.handle.data
        return data

    return make(_semantic, ful.type, compute)


def get_element(src: Any, indice: Any, _semantic: Any = None) -> Any:
    require_one_for_each_axis(src, indice)
    ones = [1] * len(indice)
    return make(_semantic, src.dtype, lambda: src.handle.data[window(src, indice, ones, ones)].ravel())


def flip(ptr: Any, dim: Any = -1, _semantic: Any = None) -> Any:
    axis = -1 if plain(dim) is None else plain(dim)
    return make(_semantic, ptr.type, lambda: np.flip(ptr.handle.data, axis))


def sort(ptr: Any, dim: Any = -1, descending: Any = False, _semantic: Any = None) -> Any:
    if plain(dim) not in (-1, len(ptr.shape) - 1):
        raise ValueError("Ascend sorts only along the last axis")
    return make(_semantic, ptr.type, lambda: np.sort(ptr.handle.data)[..., :: -1 if descending else 1])


def compile_hint(ptr: Any, hint_name: Any, hint_val: Any = None, _semantic: Any = None) -> None:
    """It changes no result."""


def multibuffer(src: Any, size: Any, _semantic: Any = None) -> None:
    """It changes no result."""


def cast(
    input: Any,
    dtype: Any,
    fp_downcast_rounding: Any = None,
    bitcast: Any = False,
    overflow_mode: Any = None,
    _semantic: Any = None,
) -> Any:
    value, dtype = _semantic.to_tensor(input), plain(dtype)
    if plain(overflow_mode) == "saturate" and dtype.is_int() and dtype.int_bitwidth < 32:
        value = _semantic.maximum(value, _semantic.to_tensor(dtype.get_int_min_value()), tl.PropagateNan.NONE)
        value = _semantic.minimum(value, _semantic.to_tensor(dtype.get_int_max_value()), tl.PropagateNan.NONE)
    return core.cast(value, dtype, fp_downcast_rounding, bitcast, _semantic=_semantic)


def load(
    pointer: Any,
    mask: Any = None,
    other: Any = None,
    *more: Any,
    care_padding: Any = True,
    _semantic: Any = None,
    **named: Any,
) -> Any:
    if not care_padding and plain(mask) is not None and plain(other) is None:  # A card leaves those lanes as they were.
        other = math.nan if pointer.dtype.element_ty.is_floating() else 0x7F
    return core.load(pointer, mask, other, *more, _semantic=_semantic, **named)


def lacking(name: str) -> Any:
    def call(*operands: Any, _semantic: Any = None, **named: Any) -> None:
        raise Lacking(name)

    return core.builtin(call)


def count_elements(shape: list[int]) -> int:
    """Ascend's blocks need not be powers of two."""
    if not all(isinstance(size, int) and size > 0 for size in shape):
        raise ValueError(f"each size of a block must be a tl.constexpr of at least 1, and these are {list(shape)}")
    if math.prod(shape) > tl.TRITON_MAX_TENSOR_NUMEL:
        raise ValueError(f"ub overflow: a block of {list(shape)} has more than {tl.TRITON_MAX_TENSOR_NUMEL} elements")
    return math.prod(shape)


def accept_halves(function: Any) -> None:
    check = function.__wrapped__
    dict(zip(check.__code__.co_freevars, check.__closure__))["dtypes"].cell_contents.extend(["fp16", "bf16"])


def accept_sub_blocks(initialise: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(initialise)
    def with_the_option(*arguments: Any, bind_sub_block: Any = False, **named: Any) -> None:
        initialise(*arguments, **named)

    return with_the_option


def add_to_language() -> None:
    """Under the names of both triton-ascend 3.2.0, which has them in `tl`, and its later versions."""
    core.validate_block_shape = count_elements
    tl.range.__init__ = accept_sub_blocks(tl.range.__init__)
    for name in TAKE_HALVES.split():
        accept_halves(getattr(tl.math, name))
    for name in (*TAKE_HALVES.split(), "umulhi", "fdiv", "fma", "abs"):
        setattr(libdevice, name, getattr(tl.math, name))
    for name, function in {**FUNCTIONS, **PREDICATES}.items():
        setattr(libdevice, name, elementwise(name, function, name in PREDICATES))
    for name in ("atan2", "isfinited", "finitef"):
        setattr(extension, name, getattr(libdevice, name))
    for name in ("div_rz", "float_as_int"):
        setattr(libdevice, name, lacking(f"libdevice.{name}"))
    for name in BEYOND_THE_INTERPRETER.split():
        setattr(extension, name, lacking(f"extension.{name}"))
    added: Any
    for added in (extract_slice, insert_slice, get_element, flip, compile_hint, multibuffer, cast):
        vars(extension)[added.__name__] = vars(tl)[added.__name__] = core.builtin(added)
    vars(extension).update(sort=core.builtin(sort), parallel=tl.range)
    vars(libdevice)["flip"] = tl.flip
    tl.load, tl.parallel, tl.tensor.to = core.builtin(load), tl.range, tl.cast
    tl.tanh = tl.math.tanh = vars(libdevice)["tanh"]

    tl.extra.libdevice = sys.modules["triton.language.extra.libdevice"] = libdevice
    for name in ("cann", "ascend"):
        package = add_module(f"triton.language.extra.{name}")
        add_module(f"{package.__name__}.libdevice", libdevice)
        add_module(f"{package.__name__}.extension", extension)


def add_module(name: str, module: ModuleType | None = None) -> ModuleType:
    module = sys.modules[name] = module or ModuleType(name)
    parent, _, own = name.rpartition(".")
    setattr(sys.modules[parent], own, module)
    return module
