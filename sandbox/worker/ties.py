"""Notes the keys behind outputs that come straight from a sort or a top-k, so that ties may break either way."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any, NamedTuple

import torch

from .dispatch import Mode, named_arguments
from .tensors import checksum, dtype_name, on_host, raw


class Ranking(NamedTuple):
    keys: torch.Tensor
    axis: int
    ordered: bool
    values: torch.Tensor
    indices: torch.Tensor


class SortWatch(Mode):
    def __init__(self, winner: str | None = None) -> None:
        """With a `winner`, "first" or "last", it breaks ties that way instead of noting them."""
        super().__init__()
        self._winner = winner
        self.may_reach_other_outputs = False
        self._rankings: list[Ranking] = []

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        if func._schema.name in ("aten::sort", "aten::topk"):
            given = named_arguments(func, args, kwargs or {})
            # A stable sort promises an order to equal keys.
            if not given.get("stable") and args[0].dim() > 0:
                if self._winner:
                    return rank(given, result[0].shape[given["dim"]], self._winner == "last")
                keys, values, indices = (on_host(tensor).clone() for tensor in (args[0], *result))
                self._rankings.append(
                    Ranking(keys, given["dim"] % keys.dim(), given.get("sorted", True), values, indices)
                )
        return result

    def save(self, folder: Path, name: str, outputs: list[torch.Tensor], inputs: list[Any]) -> list[dict[str, Any]]:
        """`inputs` are the checksums of the arguments: keys that are none of them were computed, and so rounded."""
        records: list[dict[str, Any]] = []
        for keys, axis, ordered, values, indices in self._rankings:
            found = {"indices": find(indices, outputs), "values": find(values, outputs)}
            self.may_reach_other_outputs |= len(outputs) > sum(index >= 0 for index in found.values())
            if found["indices"] < 0 and (ordered or found["values"] < 0):
                continue
            with open(folder / f"{name}.keys{len(records)}.bin", "wb") as file:
                file.write(raw(keys))
            is_rounded = keys.is_floating_point() and checksum([keys]) not in inputs
            records.append(
                {
                    **found,
                    "dtype": dtype_name(keys.dtype),
                    "length": keys.shape[axis],
                    "count": indices.shape[axis],
                    "inner": math.prod(keys.shape[axis + 1 :]),
                    "ordered": ordered,
                    "slack": 2 * torch.finfo(keys.dtype).eps if is_rounded else 0,
                }
            )
        return records


def rank(given: dict[str, Any], count: int, last_wins: bool) -> tuple[torch.Tensor, torch.Tensor]:
    keys, axis = given["self"], given["dim"]
    descending = given["largest"] if "largest" in given else given["descending"]
    values, indices = torch.sort(keys.flip(axis) if last_wins else keys, dim=axis, descending=descending, stable=True)
    indices = keys.shape[axis] - 1 - indices if last_wins else indices
    return values.narrow(axis, 0, count).contiguous(), indices.narrow(axis, 0, count).contiguous()


def find(wanted: torch.Tensor, outputs: list[torch.Tensor]) -> int:
    """The output that is `wanted`, perhaps reshaped or cast; or -1."""
    for index, output in enumerate(outputs):
        is_alike = output.numel() == wanted.numel() > 0 and output.is_floating_point() == wanted.is_floating_point()
        if is_alike and output.dtype != torch.bool and checksum([output]) == checksum([wanted.to(output.dtype)]):
            return index
    return -1
