"""The tensors of one launch. It keeps each access in bounds, and finds programs that race.

Programs run one after another here, and side by side on a card, in any order.
"""

from __future__ import annotations

from typing import Any, Callable, Iterator

import numpy as np

from .errors import Fault, Lacking

# Each storage lies in the middle of a region of its own, so that a stray pointer reaches no other.
REGION_BITS = 44


def address_of(storage: int, offset: int) -> int:
    return ((2 * storage + 3) << (REGION_BITS - 1)) + offset


class Storage:
    def __init__(self, name: str, content: bytearray, element_bytes: int) -> None:
        self.name, self.content, self.element_bytes = name, content, element_bytes
        self.is_read = self.is_written = False
        # By element: the first program that loaded it, and the last that wrote it, negative if atomically.
        self.readers = np.zeros(len(content) // element_bytes, np.int32)
        self.writers = np.zeros(len(content) // element_bytes, np.int32)
        self._views: dict[int, Any] = {}

    def words(self, size: int) -> Any:
        if size not in self._views:
            self._views[size] = np.frombuffer(self.content, f"u{size}", len(self.content) // size)
        return self._views[size]


class Memory:
    """Values are unsigned words here, and all arrays are flat."""

    def __init__(self, storages: list[Storage], on_race: Callable[[str, int], None]) -> None:
        self._storages, self._on_race = storages, on_race
        self.program = 0  # From 1. With 0, races are not sought.
        self.has_pointers_from_integers = False

    def load(self, addresses: Any, size: int) -> Any:
        loaded = np.empty(addresses.size, f"u{size}")
        for storage, lanes, at in self._locate(addresses, size, "load"):
            loaded[lanes], storage.is_read = storage.words(size)[at], True
            if self.program and size == storage.element_bytes:
                if storage.is_written:
                    self._check(storage, at, np.abs(storage.writers[at]), "loads", "writes")
                readers = storage.readers[at]
                storage.readers[at] = np.where(readers, readers, self.program)
        return loaded

    def store(self, addresses: Any, words: Any) -> None:
        for storage, lanes, at in self._locate(addresses, words.itemsize, "store"):
            self._write(storage, at, words[lanes], is_atomic=False)

    def update(self, addresses: Any, size: int, change: Callable[[Any, Any], Any]) -> Any:
        """Atomically. `change` gets the old words and their lanes. Returns the old words."""
        old = np.empty(addresses.size, f"u{size}")
        for storage, lanes, at in self._locate(addresses, size, "atomic access"):
            storage.is_read = True
            for turn in turns_without_repeats(at):
                chosen = np.arange(addresses.size)[lanes][turn]
                old[chosen] = storage.words(size)[at[turn]]
                self._write(storage, at[turn], change(old[chosen], chosen), is_atomic=True)
        return old

    def _write(self, storage: Storage, at: Any, words: Any, is_atomic: bool) -> None:
        target = storage.words(words.itemsize)
        if self.program and words.itemsize == storage.element_bytes:
            changed = at[target[at] != words]  # The order of two stores of one value does not matter.
            writers = storage.writers[changed]
            self._check(storage, changed, np.maximum(writers, 0) if is_atomic else np.abs(writers), "changes", "writes")
            self._check(storage, changed, storage.readers[changed], "changes", "loads")
            storage.writers[at] = -self.program if is_atomic else self.program
        target[at] = words
        storage.is_written = True

    def _check(self, storage: Storage, at: Any, programs: Any, verb: str, others_verb: str) -> None:
        if programs.any() and (is_other := (programs != 0) & (programs != self.program)).any():
            lane = is_other.argmax()
            self._on_race(f"{verb} element {at[lane]} of {storage.name}, which {{}} {others_verb}", programs[lane])

    def _locate(self, addresses: Any, size: int, access: str) -> Iterator[tuple[Storage, Any, Any]]:
        """Each storage that is touched, the lanes that touch it, and at which of its words."""
        if addresses.size == 0:
            return
        lowest, highest = int(addresses.min()), int(addresses.max())
        if lowest >> REGION_BITS != highest >> REGION_BITS:
            regions = addresses >> np.uint64(REGION_BITS)
            for region in np.unique(regions):
                lanes = np.flatnonzero(regions == region)
                yield from ((storage, lanes, at) for storage, _, at in self._locate(addresses[lanes], size, access))
            return
        number = (lowest >> REGION_BITS) - 1
        if not 0 <= number < len(self._storages):
            if self.has_pointers_from_integers:
                raise Lacking("a pointer that the host passed as an integer")
            raise Fault(f"a {access} is out of bounds: its pointer lies in no tensor that the kernel was given")
        storage, start = self._storages[number], address_of(number, 0)
        if lowest < start or highest + size > start + len(storage.content):
            element = ((lowest if lowest < start else highest) - start) // size
            raise Fault(
                f"a {access} is out of bounds: it reaches element {element} of {storage.name}, whose storage has "
                f"{len(storage.content) // size}. Mask the lanes that lie outside"
            )
        if (lowest | highest) % size:
            raise Fault(f"a {access} of {size}-byte elements from {storage.name} is not aligned to their size")
        yield storage, slice(None), (addresses.view(np.int64) - start) >> (size.bit_length() - 1)


def turns_without_repeats(at: Any) -> list[Any]:
    """Splits lanes so that those with the same address come one after another."""
    order = np.argsort(at, kind="stable")
    turn = np.arange(at.size) - np.searchsorted(at[order], at[order])
    return list(np.split(order[np.argsort(turn, kind="stable")], np.cumsum(np.bincount(turn))[:-1]))
