"""Measures what an operator's one case would take, on the meta device, where nothing is allocated or computed."""

from __future__ import annotations

import dataclasses
import traceback
import warnings
from typing import Any

import torch

from .dispatch import Mode, is_view
from .operators import Unsupported
from .tensors import bytes_in, flatten, tensors_in
from .work_meter import TooMuchWork, multiply_adds

MOST_CALLS = 4000


@dataclasses.dataclass
class Footprint:
    input_bytes: int = 0
    given: int = 0  # elements of the inputs and weights
    largest: int = 0  # elements of any one tensor
    written: int = 0  # elements, by all the steps of `forward`
    multiply_adds: int = 0
    is_cut_short: bool = False  # for making too many calls
    ranks: tuple[int, ...] | None = None  # of the outputs, if it got that far
    failure: tuple[Any, ...] | None = None  # the kind of error, and where. Some steps need values, at any size.


class Counter(Mode):
    def __init__(self, footprint: Footprint) -> None:
        super().__init__()
        self._footprint = footprint
        self.calls: int | None = None  # Counted once `forward` starts.

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = func._schema.name
        if name == "aten::_local_scalar_dense" and args[0].is_meta:
            return True if args[0].dtype == torch.bool else 0.0 if args[0].is_floating_point() else 1
        result = func(*args, **(kwargs or {}))
        sizes = [] if is_view(func._schema) else [tensor.numel() for tensor in tensors_in(result)]
        self._footprint.largest = max([self._footprint.largest, *sizes])
        if self.calls is not None:
            self.calls += 1
            self._footprint.written += sum(sizes)
            self._footprint.multiply_adds += multiply_adds(name, args)
            if self.calls > MOST_CALLS:
                raise TooMuchWork
        return result


def measure(model_class: Any, generators: Any, least_given: int = 0) -> Footprint:
    """`generators()` gives the namespace that has get_inputs(). `forward` is run only if it is given enough."""
    footprint = Footprint()
    counter = Counter(footprint)
    try:
        with warnings.catch_warnings(), torch.device("meta"), counter:
            warnings.simplefilter("ignore")
            namespace = generators()
            arguments = list(namespace["get_inputs"]())
            footprint.input_bytes = bytes_in(arguments)
            footprint.given = sum(tensor.numel() for tensor in tensors_in(arguments))
            model = model_class(*namespace.get("get_init_inputs", list)()).eval()
            footprint.given += sum(tensor.numel() for tensor in (*model.parameters(), *model.buffers()))
            if footprint.given >= least_given:
                counter.calls = 0
                footprint.ranks = tuple(getattr(leaf, "ndim", 0) for leaf in flatten(model(*arguments)))
    except TooMuchWork:
        footprint.is_cut_short = True
    except (Exception, Unsupported) as error:
        frames = traceback.walk_tb(error.__traceback__)
        footprint.failure = (type(error), *(line for _, line in frames))
    return footprint
