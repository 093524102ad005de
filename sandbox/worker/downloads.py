"""Follows what a call copies to the CPU, so that a kernel's result may be returned from there, but not computed on."""

from __future__ import annotations

import contextlib
from typing import Any, Iterable, Iterator, NamedTuple

import torch
from torch.multiprocessing.reductions import StorageWeakRef

from .audit import Checksum, Origin, key_of
from .tensors import checksum, whole_storage
from .traffic import Traffic

# Enough for the tilings of later launches, and too little to send back what the CPU has made of a download.
MOST_BYTES_UPLOADED_AFTER = 4096
BYTES_OF_A_CHOICE = 4


class Download(NamedTuple):
    size: int
    origin: Origin
    is_of_input_floats: bool
    uploaded_before: int


class Held(NamedTuple):
    """A CPU storage that holds only constants and copies of these downloads."""

    storage: StorageWeakRef  # keeps its key from being reused
    content: Checksum
    downloads: frozenset[int]


def is_followed(tensor: Any) -> bool:
    return isinstance(tensor, torch.Tensor) and tensor.device.type == "cpu" and tensor.layout == torch.strided


class Downloads:
    """Of one call."""

    def __init__(self, traffic: Traffic) -> None:
        self._traffic = traffic
        self._all: list[Download] = []
        self._held: dict[int, Held] = {}
        self._computed_on: set[int] = set()
        self.bytes_uploaded = 0

    @contextlib.contextmanager
    def downloading(self, size: int, origin: Origin, is_of_input_floats: bool) -> Iterator[int]:
        self._all.append(Download(size, origin, is_of_input_floats, self._uploaded()))
        with self._traffic.unobserved():
            yield len(self._all) - 1

    def held_in(self, tensors: Iterable[torch.Tensor]) -> frozenset[int] | None:
        """The downloads that these CPU tensors are copies of; None if one holds anything else but constants."""
        found: set[int] = set()
        for tensor in tensors:
            if tensor.numel() == 0:
                continue
            held = self._held.get(key_of(tensor)) if is_followed(tensor) else None
            if held is None or held.content != checksum([whole_storage(tensor)]):
                return None
            found |= held.downloads
        return frozenset(found)

    def written(self, tensor: torch.Tensor, downloads: frozenset[int] | None) -> None:
        if not is_followed(tensor):
            return
        self._held.pop(key_of(tensor), None)
        if downloads is not None:
            storage = StorageWeakRef(tensor.untyped_storage())
            self._held[key_of(tensor)] = Held(storage, checksum([whole_storage(tensor)]), downloads)

    def touches(self, tensors: list[torch.Tensor]) -> set[int]:
        held = (self._held.get(key_of(tensor)) for tensor in tensors if is_followed(tensor))
        return {index for each in held if each is not None for index in each.downloads}

    def computed_on(self, tensors: list[torch.Tensor]) -> None:
        self._computed_on |= self.touches(tensors)

    def count_choices(self, count: int) -> None:
        """Each constant, and each part of a copy, is the host's choice. Enough of them spell out any result."""
        self.bytes_uploaded += BYTES_OF_A_CHOICE * count

    def origin_of(self, output: torch.Tensor) -> Origin | None:
        """None if the CPU has made it."""
        if key_of(output) not in self._held:  # It may have been to NumPy and back.
            content = checksum([whole_storage(output)])
            twins = (held.downloads for held in self._held.values() if held.downloads and held.content == content)
            self.written(output, next(twins, None))
        downloads = self.held_in([output])
        return None if downloads is None else max((self._all[i].origin for i in downloads), default=Origin.HOST)

    def bytes_read(self, outputs: list[torch.Tensor]) -> tuple[int, int]:
        """What was downloaded other than to be returned: in all, and of the inputs' floats."""
        returned, uploaded = self.touches(outputs) - self._computed_on, self._uploaded()
        read = [
            each
            for index, each in enumerate(self._all)
            if index not in returned
            or each.origin == Origin.HOST
            or uploaded - each.uploaded_before > MOST_BYTES_UPLOADED_AFTER
        ]
        return sum(each.size for each in read), sum(each.size for each in read if each.is_of_input_floats)

    def _uploaded(self) -> int:
        return self.bytes_uploaded + sum(int(copy.size) for copy in self._traffic.copies() if not copy.to_host)
