"""Judges from a kernel's IR whether its blocks fit in UB.

A card's compiler decides what is live, and turns offsets and masks into copies. So only one block of data that is too
large by itself is an error, and a large sum is a warning.
"""

from __future__ import annotations

import math
import re
from typing import Any, NamedTuple

from .errors import Refused

UB_BYTES = 192 * 1024
L1_BYTES = 512 * 1024  # The operands of tl.dot lie there.
ROW_BYTES = 32
BLOCK = re.compile(r"tensor<((?:\d+x)+)(b?f|i)(\d+)>")
PLACE = re.compile(r'"([^"]+)#\d+":(\d+)')
TAKES_NO_ROOM = ("arith.constant", "tt.splat", "tt.broadcast", "tt.expand_dims", "tt.reshape", "ub.poison")


class Block(NamedTuple):
    shape: list[int]
    element_bytes: int
    is_float: bool

    def bytes(self) -> int:
        return math.prod(self.shape) * self.element_bytes

    def padded_bytes(self) -> int:
        *rows, last = [size for size in self.shape if size > 1] or [1]
        return math.prod(rows) * -(-last * self.element_bytes // ROW_BYTES) * ROW_BYTES


def block_of(value: Any) -> Block | None:
    found = BLOCK.fullmatch(str(value.get_type()))
    if not found:
        return None
    return Block([int(size) for size in found[1].split("x")[:-1]], max(int(found[3]) // 8, 1), found[2] != "i")


def data_of(operation: Any) -> list[tuple[Any, Block]]:
    """The blocks that it loads, stores or computes in floats."""
    name = operation.get_name()
    values = [operation.get_result(index) for index in range(operation.get_num_results())]
    values = [operation.get_operand(1)] if name == "tt.store" else [] if name in TAKES_NO_ROOM else values
    blocks = [(value, block_of(value)) for value in values]
    return [(value, block) for value, block in blocks if block and (block.is_float or name in ("tt.load", "tt.store"))]


def check_room(module: Any, has_double_buffers: bool, kernel_place: str) -> list[str]:
    """Raises Refused, or returns warnings."""
    operations: list[Any] = []
    module.walk(operations.append)
    has_dot = any(operation.get_name() == "tt.dot" for operation in operations)
    born: dict[int, tuple[int, Block]] = {}
    last_use: dict[int, int] = {}
    for at, operation in enumerate(operations):
        last_use.update((operation.get_operand(index).id(), at) for index in range(operation.get_num_operands()))
        for value, block in data_of(operation):
            born.setdefault(value.id(), (at, block))
            room = L1_BYTES if has_dot else UB_BYTES
            if block.bytes() > room:
                found = PLACE.search(str(value.get_loc()))
                raise Refused(
                    f"{f'{found[1]}:{found[2]}' if found else kernel_place}: error: ub overflow, requires "
                    f"{8 * block.bytes()} bits while {8 * room} bits available: one block of {block.shape} takes "
                    f"{block.bytes() // 1024} KiB. Loop over smaller blocks"
                )
    spans = [(start, last_use.get(key, start), block.padded_bytes()) for key, (start, block) in born.items()]
    peak = max((sum(size for start, end, size in spans if start <= at < end) for at, _, _ in spans), default=0)
    room = UB_BYTES // 2 if has_double_buffers else UB_BYTES
    if has_dot or peak <= room:
        return []
    return [
        f"{kernel_place}: a card's compiler may report ub overflow: about {peak // 1024} KiB of blocks are live at "
        f"once, and UB has room for {room // 1024} KiB{' with double buffering' if has_double_buffers else ''}"
    ]
