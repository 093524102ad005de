"""Reduces and scans by a kernel's own combining function, on whole blocks. The stock ones call it for each element."""

from __future__ import annotations

from typing import Any

import numpy as np
import triton.language as tl
from triton.runtime import interpreter


class BranchesOnABlock(Exception):
    """The combining function has an `if`, and so needs one element at a time."""


def refuse_to_branch(block: Any) -> bool:
    raise BranchesOnABlock


def combine(operation: Any, blocks: Any, left: list[Any], right: list[Any]) -> list[Any]:
    operands = [operation.to_tensor(data, block.dtype) for side in (left, right) for data, block in zip(side, blocks)]
    truth, tl.tensor.__bool__ = tl.tensor.__bool__, refuse_to_branch
    try:
        results = operation.combine_fn(*operands)
    finally:
        tl.tensor.__bool__ = truth
    results = results if isinstance(results, (tuple, tl.tuple)) else (results,)
    return [np.broadcast_to(result.handle.data, left[0].shape) for result in results]


class Reduce(interpreter.ReduceOps):
    def sum(self, block: Any) -> Any:
        data = block.handle.data
        total = np.sum(data, self.axis, np.float32 if data.dtype == np.float16 else None, keepdims=self.keep_dims)
        return self.to_tensor(np.asarray(total).astype(data.dtype)[()], block.dtype)

    def generic_reduce(self, blocks: Any) -> Any:
        rows = [
            np.moveaxis(b.handle.data, self.axis, 0) if self.axis is not None else b.handle.data.ravel() for b in blocks
        ]
        try:
            while (count := len(rows[0])) > 1:
                even = count - count % 2
                pairs = combine(self, blocks, [row[0:even:2] for row in rows], [row[1:even:2] for row in rows])
                rows = [np.concatenate([pair, row[even:]]) for pair, row in zip(pairs, rows)]
        except BranchesOnABlock:
            return super().generic_reduce(blocks)
        shape = blocks[0].handle.data.sum(self.axis, keepdims=bool(self.keep_dims)).shape
        return [self.to_tensor(row.reshape(shape)[()], block.dtype) for row, block in zip(rows, blocks)]


class Scan(interpreter.ScanOps):
    def generic_scan(self, blocks: Any) -> Any:
        rows = [np.moveaxis(block.handle.data, self.axis, 0) for block in blocks]
        try:
            for step in (2**power for power in range((len(rows[0]) - 1).bit_length())):
                later = combine(self, blocks, [row[:-step] for row in rows], [row[step:] for row in rows])
                rows = [np.concatenate([row[:step], rest]) for row, rest in zip(rows, later)]
        except BranchesOnABlock:
            return super().generic_scan(blocks)
        return [self.to_tensor(np.moveaxis(row, 0, self.axis), block.dtype) for row, block in zip(rows, blocks)]
