"""Which of the inputs that a reference changes are compared, as outputs that follow those which it returns."""

from __future__ import annotations

from typing import Any

import torch

from .tensors import checksum, flatten, tensors_in


def is_returned(tensor: torch.Tensor, result: Any) -> bool:
    """Whole, as itself or as a view."""
    return any((each.data_ptr(), each.numel()) == (tensor.data_ptr(), tensor.numel()) for each in tensors_in(result))


def choose_inputs(result: Any, inputs: list[torch.Tensor], changed: list[int]) -> dict[str, Any]:
    """One that the reference returns is compared as that output, so a candidate may return a new tensor instead."""
    return {
        "changed_inputs": changed,
        "compared_inputs": [index for index in changed if not is_returned(inputs[index], result)],
        "in_place": bool(changed) and all(leaf is None for leaf in flatten(result)),
    }


def outputs_of(result: Any, inputs: list[torch.Tensor], choice: dict[str, Any]) -> list[Any]:
    """`choice` has the keys of `choose_inputs`."""
    return ([] if choice["in_place"] else flatten(result)) + [inputs[index] for index in choice["compared_inputs"]]


def holds_an_output(tensor: torch.Tensor, leaves: list[Any], fetched: list[torch.Tensor]) -> bool:
    return is_returned(tensor, leaves) or checksum([tensor]) in (checksum([output]) for output in fetched)
