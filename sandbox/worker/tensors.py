"""Tensors inside arguments and results, and their bytes."""

from __future__ import annotations

import ctypes
import zlib
from pathlib import Path
from typing import Any, Callable, Iterable

import torch

# A device's tensor is summed in pieces, since touching new host memory costs more than the copy and the sum together.
PIECE_ELEMENTS = 2**19


def map_tensors(value: Any, change: Callable[[torch.Tensor], Any]) -> Any:
    if isinstance(value, torch.Tensor):
        return change(value)
    if isinstance(value, dict):
        return {key: map_tensors(item, change) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map_tensors(item, change) for item in value)
    return value


def flatten(value: Any) -> list[Any]:
    if isinstance(value, dict):
        value = [value[key] for key in sorted(value)]
    if isinstance(value, (list, tuple)):
        return [leaf for item in value for leaf in flatten(item)]
    return [value]


def tensors_in(value: Any) -> list[torch.Tensor]:
    return [leaf for leaf in flatten(value) if isinstance(leaf, torch.Tensor)]


def bytes_in(value: Any) -> int:
    return sum(tensor.numel() * tensor.element_size() for tensor in tensors_in(value))


def dtype_name(dtype: torch.dtype) -> str:
    return str(dtype).replace("torch.", "")


def describe(value: Any) -> str:
    if isinstance(value, torch.Tensor):
        return f"{dtype_name(value.dtype)}{list(value.shape)}"
    if isinstance(value, (list, tuple)):
        return "(" + ", ".join(describe(item) for item in value) + ")"
    return repr(value)


def whole_storage(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.detach().as_strided((tensor.untyped_storage().nbytes() // tensor.element_size(),), (1,), 0)


def layout(tensor: torch.Tensor) -> tuple[Any, ...]:
    return tensor.dtype, tensor.shape, None if is_packed(tensor) else (tensor.stride(), tensor.storage_offset())


def extent(tensor: torch.Tensor) -> torch.Tensor:
    """Its storage from the start to its last element, with whatever lies before and between its elements."""
    last = tensor.storage_offset() + sum((length - 1) * step for length, step in zip(tensor.shape, tensor.stride()))
    return tensor.detach().as_strided((last + 1 if tensor.numel() > 0 else 0,), (1,), 0)


def is_packed(tensor: torch.Tensor) -> bool:
    return tensor.numel() == 0 or (tensor.is_contiguous() and tensor.storage_offset() == 0)


def copy_to(place: str, host: torch.Tensor) -> torch.Tensor:
    """With the same strides and offset. `to` would pack a slice or an expansion, and torch_npu's any other view too."""
    if is_packed(host):
        return host.detach().to(place, copy=True)
    return extent(host).to(place, copy=True).as_strided(host.shape, host.stride(), host.storage_offset())


def on_host(tensor: torch.Tensor) -> torch.Tensor:
    """Contiguous. A view is rearranged after the copy, so that fetching it runs no kernel."""
    tensor = tensor.detach()
    if tensor.device.type != "cpu" and not tensor.is_contiguous() and not tensor.is_conj() and not tensor.is_neg():
        tensor = whole_storage(tensor).cpu().as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())
    return tensor.cpu().resolve_conj().resolve_neg().contiguous()


def raw(host: torch.Tensor) -> Any:
    """The bytes of a contiguous CPU tensor, for as long as the caller holds it."""
    size = host.numel() * host.element_size()
    return (ctypes.c_char * size).from_address(host.data_ptr()) if size else b""


def checksum(tensors: Iterable[torch.Tensor]) -> tuple[int, int]:
    """The length and CRC of the tensors' bytes, end to end."""
    size = crc = 0
    for tensor in tensors:
        is_large = tensor.device.type != "cpu" and tensor.is_contiguous() and tensor.numel() > PIECE_ELEMENTS
        for host in map(on_host, tensor.detach().view(-1).split(PIECE_ELEMENTS) if is_large else [tensor]):
            size, crc = size + len(raw(host)), zlib.crc32(raw(host), crc)
    return size, crc


def fetch_outputs(leaves: list[Any]) -> list[torch.Tensor]:
    return [torch.empty(0) if leaf is None else on_host(torch.as_tensor(leaf)) for leaf in leaves]


def save_outputs(folder: Path, name: str, leaves: list[Any], fetched: list[torch.Tensor]) -> list[dict[str, Any]]:
    """Writes `<name>.<n>.bin` for each output, and returns what the judge needs to read them."""
    specs = []
    for index, (leaf, host) in enumerate(zip(leaves, fetched)):
        with open(folder / f"{name}.{index}.bin", "wb") as file:
            file.write(raw(host))
        dtype = "None" if leaf is None else dtype_name(host.dtype)
        specs.append({"dtype": dtype, "shape": list(host.shape), "tensor": isinstance(leaf, torch.Tensor)})
        if isinstance(leaf, torch.Tensor) and not leaf.is_contiguous():
            specs[-1]["strided"] = True
    return specs


def from_bytes(data: bytes, dtype: torch.dtype, shape: list[int]) -> torch.Tensor:
    return torch.frombuffer(bytearray(data), dtype=dtype).reshape(shape) if data else torch.empty(shape, dtype=dtype)
