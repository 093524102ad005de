"""Reads one tensor of a .safetensors file. The package of that name cannot be counted on in a user's Python."""

from __future__ import annotations

import json
from pathlib import Path

import torch

from .case_lines import read_dtype, read_shape, size_in_bytes

MAX_HEADER_BYTES = 100 * 2**20
DTYPE_NAMES = {
    **{
        f"{letter}{bits}": f"{kind}{bits}" for letter, kind in (("I", "int"), ("U", "uint")) for bits in (8, 16, 32, 64)
    },
    **{f"F{bits}": f"float{bits}" for bits in (16, 32, 64)},
    **{"BF16": "bfloat16", "BOOL": "bool", "F8_E4M3": "float8_e4m3fn", "F8_E5M2": "float8_e5m2"},
}


class StoredTensor:
    def __init__(self, path: Path, key: str) -> None:
        with open(path, "rb") as file:
            length = int.from_bytes(file.read(8), "little")
            try:
                header = json.loads(file.read(length)) if length <= MAX_HEADER_BYTES else None
            except ValueError:
                header = None
        if not isinstance(header, dict):
            raise ValueError(f"{path.name} is not a safetensors file; if it is a Git LFS pointer, pull it")
        if key not in header:
            raise ValueError(f"{path.name} has no tensor {key!r}, only {', '.join(header):.200}")
        entry = header[key]
        self.dtype = read_dtype(DTYPE_NAMES.get(entry["dtype"], entry["dtype"]))
        self.shape = read_shape(entry["shape"])
        self.size = size_in_bytes(self.shape, self.dtype)
        self._path, self._start = path, 8 + length + entry["data_offsets"][0]
        if self._start + self.size > path.stat().st_size:
            raise ValueError(f"{path.name} ends before the end of {key!r}")

    def read(self) -> torch.Tensor:
        data = bytearray(self.size or 8)
        with open(self._path, "rb") as file:
            file.seek(self._start)
            file.readinto(data)
        return torch.frombuffer(data, dtype=self.dtype)[: self.size].reshape(self.shape)
