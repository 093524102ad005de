"""The interpreter's operations, with right bfloat16 and with checked memory.

The stock ones compute on bfloat16's bit patterns. Here such a block holds float32 values, which are rounded whenever
a block is made, and become 16 bits only in memory.
"""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
import torch
import triton.language as tl
from triton._C.libtriton import ir
from triton.runtime import interpreter
from triton.runtime.interpreter import TensorHandle

from .front_end import OPTIONS
from .memory import Memory

OP = ir.ATOMIC_OP
ATOMICS: dict[Any, Any] = {
    **dict.fromkeys((OP.ADD, OP.FADD), np.add),
    **{OP.MAX: np.maximum, OP.MIN: np.minimum, OP.AND: np.bitwise_and, OP.OR: np.bitwise_or, OP.XOR: np.bitwise_xor},
    OP.XCHG: lambda old, new: new,
}
stock_numpy_dtype = interpreter._get_np_dtype


@functools.lru_cache(maxsize=None)
def numpy_dtype_named(name: str) -> Any:
    return np.dtype(np.float32) if name == "bf16" else stock_numpy_dtype(tl.dtype(name))


def numpy_dtype(dtype: Any) -> Any:
    return np.dtype(np.uint64) if dtype.scalar.is_ptr() else numpy_dtype_named(dtype.scalar.name)


def round_to_bfloat16(values: Any) -> Any:
    values = np.asarray(values, np.float32)
    bits = values.view(np.uint32)
    rounded = (bits + np.uint32(0x7FFF) + ((bits >> np.uint32(16)) & np.uint32(1))) & np.uint32(0xFFFF0000)
    exact = bits & np.uint32(0xFFFF0000)  # A NaN must neither carry into the sign, nor lose its only set bits.
    quiet = np.where(exact == bits, bits, exact | np.uint32(0x400000))
    return np.where(np.isnan(values), quiet, rounded).view(np.float32)


def settle(handle: Any) -> None:
    """Takes the place of a new block's check of its size."""
    if handle.data.dtype == np.bool_:
        handle.dtype = tl.int1  # A comparison's result would keep its operands' dtype.
    elif handle.dtype.name == "bf16":
        handle.data = round_to_bfloat16(handle.data)


def bytes_of(dtype: Any) -> int:
    return 2 if dtype.name == "bf16" else int(numpy_dtype(dtype).itemsize)


def to_words(values: Any, dtype: Any) -> Any:
    if dtype.name == "bf16":
        return (round_to_bfloat16(values).view(np.uint32) >> np.uint32(16)).astype(np.uint16)
    return np.asarray(values, numpy_dtype(dtype)).view(f"u{bytes_of(dtype)}")


def from_words(words: Any, dtype: Any) -> Any:
    if dtype.name == "bf16":
        return (words.astype(np.uint32) << np.uint32(16)).view(np.float32)
    return words.view(numpy_dtype(dtype))


def active(block: Any, mask: Any) -> Any:
    return np.broadcast_to(block.data, mask.shape)[mask]


def lanes_of(pointers: Any, mask: Any) -> Any:
    """A block pointer's mask is a bare array."""
    lanes = mask if isinstance(mask, np.ndarray) else mask.data
    return lanes if lanes.shape == pointers.data.shape else np.broadcast_to(lanes, pointers.data.shape)


class Builder(interpreter.InterpreterBuilder):
    memory: Memory

    def __init__(self) -> None:
        super().__init__()
        self.options = OPTIONS

    def get_bf16(self, value: float) -> Any:
        return TensorHandle(np.array([value], np.float32), tl.bfloat16)

    def get_all_ones_value(self, dtype: Any) -> Any:
        return TensorHandle(~np.zeros(1, numpy_dtype(dtype)), dtype.scalar)

    def cast_impl(self, source: Any, dtype: Any) -> Any:
        return TensorHandle(source.data.astype(numpy_dtype(dtype)), dtype.scalar)

    def create_fp_to_fp(self, source: Any, dtype: Any, rounding: Any) -> Any:
        nearest = self.cast_impl(source, dtype)
        if rounding != ir.ROUNDING_MODE.RTZ:
            return nearest
        words = to_words(nearest.data, dtype.scalar) - (np.abs(nearest.data) > np.abs(source.data))
        return TensorHandle(from_words(words, dtype.scalar), dtype.scalar)

    def create_bitcast(self, source: Any, dtype: Any) -> Any:
        return TensorHandle(from_words(to_words(source.data, source.dtype.scalar), dtype.scalar), dtype.scalar)

    create_ptr_to_int = create_bitcast

    def create_int_to_ptr(self, source: Any, dtype: Any) -> Any:
        self.memory.has_pointers_from_integers = True
        return self.create_bitcast(source, dtype)

    def binary_op(self, left: Any, right: Any, operation: Any) -> Any:
        result = operation(left.data, right.data)
        if result.dtype != np.bool_ and result.dtype != left.data.dtype:
            result = result.astype(left.data.dtype)
        return TensorHandle(result, left.dtype.scalar)

    def create_ashr(self, left: Any, right: Any) -> Any:
        return self.binary_op(left, right, np.right_shift)  # Only signed integers come here.

    def create_fabs(self, block: Any) -> Any:
        return self.unary_op(block, np.abs)

    def create_erf(self, block: Any) -> Any:
        values = torch.erf(torch.from_numpy(block.data.astype(np.float64))).numpy()
        return TensorHandle(values.astype(block.data.dtype), block.dtype.scalar)

    def create_dot(self, left: Any, right: Any, addend: Any, *precision: Any) -> Any:
        exact = np.float32 if addend.dtype.is_floating() else np.float64  # NumPy is slow in any other.
        total = np.matmul(left.data.astype(exact), right.data.astype(exact)) + addend.data
        return TensorHandle(total.astype(addend.data.dtype), addend.dtype.scalar)

    def create_gather(self, source: Any, indices: Any, axis: int) -> Any:
        if indices.data.min() < 0:
            raise IndexError(f"index {indices.data.min()} of tl.gather is out of bounds")
        return super().create_gather(source, indices, axis)

    def create_histogram(self, values: Any, bins: int, mask: Any) -> Any:
        counted = (values.data >= 0) & (values.data < bins) & (True if mask is None else mask.data)
        return TensorHandle(np.bincount(values.data[counted], minlength=bins).astype(np.int32), tl.int32)

    def create_masked_load(self, pointers: Any, mask: Any, other: Any, *hints: Any, **named: Any) -> Any:
        dtype, lanes = pointers.get_element_ty(), lanes_of(pointers, mask)
        values = np.zeros(lanes.shape, numpy_dtype(dtype))
        if other is not None:
            values[...] = other.data
        values[lanes] = from_words(self.memory.load(pointers.data[lanes], bytes_of(dtype)), dtype)
        return TensorHandle(values, dtype)

    def create_masked_store(self, pointers: Any, value: Any, mask: Any, *hints: Any) -> None:
        lanes = lanes_of(pointers, mask)
        self.memory.store(pointers.data[lanes], to_words(active(value, lanes), pointers.get_element_ty()))

    def create_atomic_rmw(self, operation: Any, pointers: Any, value: Any, mask: Any, *order: Any) -> Any:
        lanes = lanes_of(pointers, mask)
        operands = active(value, lanes)
        return self._update(pointers, lanes, lambda old, at: ATOMICS[operation](old, operands[at]))

    def create_atomic_cas(self, pointers: Any, expected: Any, value: Any, *order: Any) -> Any:
        lanes = np.ones(pointers.data.shape, bool)
        wanted, new = active(expected, lanes), active(value, lanes)
        return self._update(pointers, lanes, lambda old, at: np.where(old == wanted[at], new[at], old))

    def _update(self, pointers: Any, lanes: Any, change: Any) -> Any:
        dtype = pointers.get_element_ty()
        words = self.memory.update(
            pointers.data[lanes], bytes_of(dtype), lambda old, at: to_words(change(from_words(old, dtype), at), dtype)
        )
        before = np.zeros(lanes.shape, numpy_dtype(dtype))
        before[lanes] = from_words(words, dtype)
        return TensorHandle(before, dtype)


def replace_stock_builder() -> Builder:
    TensorHandle.__post_init__ = settle
    interpreter._get_np_dtype = numpy_dtype
    interpreter._validate_np_data_size = lambda data, dtype: data.itemsize <= numpy_dtype(dtype).itemsize
    builder = interpreter.interpreter_builder = Builder()
    return builder
