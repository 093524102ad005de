"""Triton's rules for types, as triton-ascend widens and narrows them."""

from __future__ import annotations

from typing import Any

import triton.language as tl
from triton._C.libtriton import ir
from triton.language.semantic import TritonSemantic

ABSENT_DTYPES = ("fp64", "fp8")
# What the kernel at hand uses that triton-ascend's table of operations denies, and its own tests do.
DOUBTS: set[str] = set()


class WiderSemantic(TritonSemantic):
    def arange(self, start: Any, end: Any, *, ret_ty: Any = None) -> Any:
        if not (isinstance(start, int) and isinstance(end, int) and 0 <= start < end < 2**31):
            return super().arange(start, end)  # It names the mistake.
        block = tl.block_type(tl.int32, [end - start])
        return self.tensor(self.builder.create_make_range(block.to_ir(self.builder), start, end), block)

    def atom_red_typechecking_impl(self, ptr: Any, val: Any, mask: Any, op: str) -> Any:
        """Ascend also has atomics of 8 and 16 bits."""
        if not ptr.type.scalar.is_ptr():
            raise ValueError(f"atomic_{op} needs a pointer, and got {ptr.type}")
        val, mask = self.cast(val, ptr.type.scalar.element_ty), self.to_tensor(True) if mask is None else mask
        if ptr.type.is_block():
            val, mask = (self.broadcast_impl_shape(each, ptr.type.get_block_shapes()) for each in (val, mask))
        return ptr, val, mask

    def atomic_max(self, *operands: Any) -> Any:
        return self._atomic("max", ir.ATOMIC_OP.MAX, *operands)

    def atomic_min(self, *operands: Any) -> Any:
        return self._atomic("min", ir.ATOMIC_OP.MIN, *operands)

    def _atomic(self, name: str, op: Any, ptr: Any, val: Any, mask: Any, sem: str, scope: str) -> Any:
        ptr, val, mask = self.atom_red_typechecking_impl(ptr, val, mask, name)
        order, reach = self._str_to_sem(sem), self._str_to_scope(scope)
        return self.tensor(
            self.builder.create_atomic_rmw(op, ptr.handle, val.handle, mask.handle, order, reach), val.type
        )


def require(condition: Any, lack: str) -> None:
    if not condition:
        raise ValueError(f"Ascend does not support {lack}")


def doubt(condition: Any, feature: str) -> None:
    if condition:
        DOUBTS.add(feature)


def require_dtype_of(pointer: Any, verb: str) -> None:
    dtype = pointer.type.scalar.element_ty.scalar if pointer.type.scalar.is_ptr() else tl.void
    require(not dtype.name.startswith(ABSENT_DTYPES), f"{verb} the dtype {dtype}")
    doubt(dtype.name == "uint32", f"{verb} the dtype uint32")


def require_booleans(mask: Any) -> None:
    """Only the verifier checks this, and it is off."""
    if isinstance(mask, tl.tensor) and not mask.dtype.is_bool():
        raise ValueError(f"a mask must hold booleans, and this holds {mask.dtype}; compare it with 0")


class AscendSemantic(WiderSemantic):
    """For the front end, which sees each line once. The interpreter is spared these checks."""

    def load(self, ptr: Any, mask: Any, *operands: Any) -> Any:
        require_dtype_of(ptr, "loading")
        require_booleans(mask)
        return super().load(ptr, mask, *operands)

    def store(self, ptr: Any, val: Any, mask: Any, *operands: Any) -> Any:
        require_dtype_of(ptr, "storing")
        require_booleans(mask)
        return super().store(ptr, val, mask, *operands)

    def cast(self, input: Any, dst_ty: Any, fp_downcast_rounding: Any = None) -> Any:
        is_absent = input.type.is_block() and dst_ty.scalar.name.startswith(("fp64", "fp8"))
        require(not is_absent, f"blocks of the dtype {dst_ty.scalar}")
        return super().cast(input, dst_ty, fp_downcast_rounding)

    def gather(self, src: Any, index: Any, axis: int) -> Any:
        require(src.dtype.is_floating(), f"tl.gather from the dtype {src.dtype}; cast it to a float")
        require(axis in (-1, len(src.shape) - 1), "tl.gather along any axis but the last")
        return super().gather(src, index, axis)

    def permute(self, input: Any, dims: Any) -> Any:
        doubt([int(axis) for axis in dims] == [2, 1, 0], "the permutation (2, 1, 0)")
        return super().permute(input, dims)

    def atom_red_typechecking_impl(self, ptr: Any, val: Any, mask: Any, op: str) -> Any:
        ptr, val, mask = super().atom_red_typechecking_impl(ptr, val, mask, op)
        require_dtype_of(ptr, "atomics on")
        require_booleans(mask)
        require(not val.dtype.is_bool(), f"tl.atomic_{op} on booleans")
        doubt(val.dtype.primitive_bitwidth == 64 and op in ("add", "max", "min"), f"tl.atomic_{op} on 64 bits")
        return ptr, val, mask
