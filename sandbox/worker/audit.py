"""Finds out whether PyTorch's copies, or the host, made a call's outputs, where a kernel should have.

It goes by content. A storage that still holds what PyTorch left in it was not written by a kernel. One whose bytes
equal an input's, or those of something that PyTorch made from inputs alone, was at most copied by one.
"""

from __future__ import annotations

import enum
import functools
import zlib
from typing import Any, Callable, NamedTuple, Tuple

import torch
from torch.multiprocessing.reductions import StorageWeakRef

from .tensors import bytes_in, checksum, on_host, whole_storage
from .traffic import Traffic

Checksum = Tuple[int, int]
# Past this, a call's copies are no longer followed.
MOST_BYTES_READ = 16 * 2**30
LARGEST_KEPT_BUFFER = 64 * 2**20


class Origin(enum.IntEnum):
    HOST = 0  # no kernel had a part in it
    RELAYED = 1  # a kernel only passed it on
    KERNEL = 2


class Left(NamedTuple):
    storage: StorageWeakRef  # keeps its key from being reused
    dtype: torch.dtype
    content: Callable[[], Checksum]
    origin: Origin
    is_fixed: bool = False  # made by the host, and from no input


@functools.lru_cache(maxsize=256)
def checksum_of_poison(size: int, poison: int) -> Checksum:
    block, crc = bytes([poison]) * min(size, 2**20), 0
    for start in range(0, size, 2**20):
        crc = zlib.crc32(block[: size - start], crc)
    return size, crc


def is_inexact(dtype: torch.dtype) -> bool:
    return dtype.is_floating_point or dtype.is_complex


def key_of(tensor: torch.Tensor) -> int:
    return int(tensor.untyped_storage()._cdata)


class Audit:
    def __init__(self, traffic: Traffic) -> None:
        self._traffic = traffic
        self._left: dict[int, Left] = {}
        self._known: set[Checksum] = set()
        self._inputs: list[tuple[torch.Tensor, Checksum]] = []
        self._read_in_call = 0

    def begin(self, inputs: list[torch.Tensor]) -> None:
        # What the candidate has kept from earlier calls is no work of this call's kernels.
        earlier, self._left = self._left, {}
        for key in earlier.keys() - set(map(key_of, inputs)):
            storage = torch.UntypedStorage._new_with_weak_ptr(earlier[key].storage.cdata)
            if storage is not None and 0 < storage.nbytes() <= LARGEST_KEPT_BUFFER:
                kept = torch.empty(0, dtype=earlier[key].dtype, device=storage.device).set_(storage)
                content = self._read(kept)
                self._note(kept, content, Origin.HOST, earlier[key].is_fixed and earlier[key].content() == content)
        self._inputs = [(whole_storage(tensor), self._read(tensor)) for tensor in inputs]
        self._known = {content for _, content in self._inputs}
        for tensor, content in self._inputs:
            self._note(tensor, content, Origin.HOST)
        self._read_in_call = 0

    def allocated(self, tensor: torch.Tensor, poison: int) -> None:
        storage = tensor.untyped_storage()
        content = functools.partial(checksum_of_poison, storage.nbytes(), poison)
        self._left[key_of(tensor)] = Left(StorageWeakRef(storage), tensor.dtype, content, Origin.HOST, True)

    def origin_of(self, tensors: list[torch.Tensor]) -> Origin:
        """Of what the device holds in these tensors now; a tensor on the host counts as the host's."""
        if self._read_in_call > MOST_BYTES_READ:
            return Origin.KERNEL
        on_device = [tensor for tensor in tensors if tensor.device.type != "cpu"]
        return max((self._origin(tensor, self._read(tensor)) for tensor in on_device), default=Origin.HOST)

    def is_fixed(self, tensor: torch.Tensor) -> bool:
        """A tensor on the CPU is: what the host may read of the inputs is limited."""
        if tensor.device.type == "cpu" or tensor.numel() == 0:
            return True
        left = self._left.get(key_of(tensor))
        return left is not None and left.is_fixed and left.content() == self._read(tensor)

    def padded(self, parts: list[torch.Tensor], axis: int) -> None:
        """PyTorch joins these. A kernel that returns them less the padding has only passed them on."""
        data = [part for part in parts if not self.is_fixed(part)]
        if data and self._read_in_call <= MOST_BYTES_READ:
            with self._traffic.unobserved():
                self._known.add(checksum([torch.cat([on_host(part) for part in data], axis)]))
            self._read_in_call += bytes_in(data)

    def written(self, tensor: torch.Tensor, origin: Origin, is_constant: bool, is_fixed: bool) -> None:
        """PyTorch has just written to `tensor`, from sources of that origin."""
        if self._read_in_call > MOST_BYTES_READ:
            self._left.pop(key_of(tensor), None)
            return
        content = self._read(tensor)
        if origin == Origin.KERNEL and content in self._known:
            origin = Origin.RELAYED  # What came from a kernel changed nothing.
        self._note(tensor, content, origin, is_fixed)
        if origin != Origin.KERNEL and not is_constant:
            self._known.add(content)

    def holds_input_floats(self, tensor: torch.Tensor) -> bool:
        left = self._left.get(key_of(tensor))
        is_floats = any(is_inexact(dtype) for dtype in (tensor.dtype, left.dtype if left else tensor.dtype))
        return is_floats and self.origin_of([tensor]) != Origin.KERNEL

    def input_bytes_fetched_by_acl(self) -> int:
        floats = [(t.data_ptr(), content[0]) for t, content in self._inputs if is_inexact(t.dtype)]
        fetches = [copy for copy in self._traffic.copies() if copy.to_host]
        return sum(copy.size for copy in fetches if any(0 <= copy.address - start < size for start, size in floats))

    def end(self, leaves: list[Any], fetched: list[torch.Tensor], on_the_cpu: dict[int, Origin]) -> list[str]:
        """The origin of each output. That of the outputs `on_the_cpu` is given, by their storages' keys."""
        self._known.update((copy.size, copy.crc) for copy in self._traffic.copies() if not copy.to_host)
        origins: dict[int | None, Origin] = {None: Origin.KERNEL}
        origins.update(on_the_cpu.items())
        keys = [key_of(leaf) if isinstance(leaf, torch.Tensor) and leaf.numel() > 0 else None for leaf in leaves]
        for key, tensor, host in zip(keys, leaves, fetched):
            if key not in origins:
                is_whole = tensor.is_contiguous() and whole_storage(tensor).numel() == tensor.numel()
                origins[key] = self._origin(tensor, checksum([host]) if is_whole else self._read(tensor))
        return [origins[key].name for key in keys]

    def changed_inputs(self) -> list[int]:
        inputs, self._inputs = self._inputs, []
        return [index for index, (tensor, content) in enumerate(inputs) if self._read(tensor) != content]

    def _origin(self, tensor: torch.Tensor, content: Checksum) -> Origin:
        left = self._left.get(key_of(tensor))
        if left is not None and left.content() == content:
            return left.origin
        return Origin.RELAYED if content in self._known else Origin.KERNEL

    def _note(self, tensor: torch.Tensor, content: Checksum, origin: Origin, is_fixed: bool = False) -> None:
        self._left[key_of(tensor)] = Left(
            StorageWeakRef(tensor.untyped_storage()), tensor.dtype, lambda: content, origin, is_fixed
        )

    def _read(self, tensor: torch.Tensor) -> Checksum:
        with self._traffic.unobserved():
            content = checksum([whole_storage(tensor)])
        self._read_in_call += content[0]
        return content
