"""Builds the reference's or the candidate's model from what the reference's run saved, and seeds its calls."""

from __future__ import annotations

import contextlib
import copy
import inspect
import random
import re
import sys
from pathlib import Path
from types import ModuleType
from typing import Any, BinaryIO, Callable, ContextManager, Iterator, NamedTuple

import torch

from . import exchange
from .dispatch import Mode
from .tensors import bytes_in, map_tensors, tensors_in
from .weights import Weights, hand_over

DRAWS_RANDOM_NUMBERS = re.compile(r"aten::((uniform|normal|random|bernoulli|exponential)_|rand(n|int|perm)?(_like)?)")


class Blueprint(NamedTuple):
    """What a model is built from. The arguments are the reference's, never the candidate's own get_init_inputs()."""

    arguments: list[Any]
    weights: dict[str, Any]
    case: int | None = None  # if each case has a model of its own
    input_names: tuple[str, ...] = ()  # a definition's, in the order of a draw's arguments
    constants: dict[str, float] | None = None  # as in `Weights`


class Draw(NamedTuple):
    """One call's arguments; and the blueprint, if its case has a model of its own."""

    arguments: list[Any]
    blueprint: Blueprint | None = None

    def save(self, path: Path) -> None:
        # As plain tuples, because a candidate's worker can no longer import this module.
        torch.save((self.arguments, self.blueprint and tuple(self.blueprint)), path)


def load_draw(source: Path | BinaryIO) -> Draw:
    arguments, blueprint = exchange.load(source)
    return Draw(arguments, blueprint and Blueprint(*blueprint))


def seed_everything(seed: int) -> None:
    random.seed(seed)
    torch.default_generator.manual_seed(seed)
    if "numpy" in sys.modules:
        sys.modules["numpy"].random.seed(seed % 2**32)


class DrawsOnTheHost(Mode):
    """Takes the device's random numbers from the CPU's generator, so that they are the same wherever a side runs."""

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if not DRAWS_RANDOM_NUMBERS.fullmatch(func._schema.name):
            return func(*args, **kwargs)
        place = kwargs.get("device") or getattr(args[0], "device", torch.device("cpu"))
        generator = kwargs.get("generator") or torch.default_generator
        if place.type in ("cpu", "meta") or generator.device.type != "cpu" or tensors_in([args[1:], kwargs]):
            return func(*args, **kwargs)
        first = map_tensors(args[:1], lambda tensor: torch.empty_like(tensor, device="cpu"))
        drawn = func(*first, *args[1:], **{**kwargs, **({"device": torch.device("cpu")} if "device" in kwargs else {})})
        return args[0].copy_(drawn) if func._schema.name.endswith("_") else drawn.to(place)


@contextlib.contextmanager
def seeded_call(seed: int, redirect: bool) -> Iterator[None]:
    """Around every call of either side. The seed never changes, so a model may keep the weights that it has drawn."""
    seed_everything(seed)
    with DrawsOnTheHost() if redirect else contextlib.nullcontext():
        yield


def find_model_class(module: ModuleType, name: str) -> Any:
    """The class of that name; or else a module class of the file's own; or else one that it imports."""
    if hasattr(module, name):
        return getattr(module, name)
    classes = [each for each in vars(module).values() if isinstance(each, type) and issubclass(each, torch.nn.Module)]
    return min(
        (each for each in classes if not each.__module__.startswith("torch.")),
        key=lambda each: (each.__module__ != module.__name__, name not in each.__name__, "Model" not in each.__name__),
        default=None,
    )


def takes(model_class: Any, arguments: Any) -> bool:
    if model_class.__init__ is torch.nn.Module.__init__:  # Its signature takes anything, and its body nothing.
        return not arguments
    try:
        inspect.signature(model_class.__init__).bind(None, *arguments)
    except TypeError:
        return False
    return True


def construct(model_class: Any, blueprint: Blueprint, seed: int, convert: Callable[[Any], Any]) -> Any:
    """The model as its constructor leaves it. `convert` moves or casts a module or a tensor."""
    arguments = copy.deepcopy(blueprint.arguments)
    if blueprint.case is not None:  # Such models keep their tensors as plain attributes, which `to` leaves behind.
        arguments = map_tensors(arguments, convert)
    with seeded_call(seed, redirect=True):
        return model_class(*arguments)


def bind_by_name(model: Any, names: tuple[str, ...]) -> Any:
    """If its `forward` has a parameter for each of these names, in whichever order. Otherwise they go by position."""
    if not names or not hasattr(model, "forward"):
        return model
    parameters = inspect.signature(model.forward).parameters.values()
    known = {each.name for each in parameters if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)}
    return (lambda *arguments: model(**dict(zip(names, arguments)))) if known.issuperset(names) else model


class Models:
    """One side's model; or, where each case has its own, that of the case at hand."""

    def __init__(self, model_class: Any, saved: dict[str, Any], convert: Callable[[Any], Any] = lambda it: it) -> None:
        """`saved` is what model.pt holds."""
        self._seed, self.forward_draws = saved["seed"], saved["forward_draws"]
        self._class, self._convert = model_class, convert
        self.handover_notes: list[str] = []
        self.weight_bytes = 0
        self._case: int | None = None
        self._model = None
        self._shared = saved["blueprint"] and self._build(Blueprint(*saved["blueprint"]))

    def of(self, draw: Draw) -> Any:
        if draw.blueprint is None:
            return self._shared
        if draw.blueprint.case != self._case:
            self._model = self._case = None  # Its memory is freed first.
            self._model, self._case = self._build(draw.blueprint), draw.blueprint.case
        return self._model

    def seeded(self) -> ContextManager[None]:
        return seeded_call(self._seed, self.forward_draws)

    def _build(self, blueprint: Blueprint) -> Any:
        model = construct(self._class, blueprint, self._seed, self._convert)
        self.handover_notes = hand_over(Weights(blueprint.weights, blueprint.constants or {}), model)
        self.weight_bytes = bytes_in(blueprint.weights)
        if isinstance(model, torch.nn.Module):
            model = self._convert(model.eval())
        return bind_by_name(model, blueprint.input_names)
