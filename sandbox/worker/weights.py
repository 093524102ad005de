"""Chooses the reference's weights, and hands them over to another model."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import Any, Callable, Hashable, NamedTuple

import torch

# What the words of a tensor's name say that it is for. The first role that fits counts.
ROLES = {
    "mean": {"mean", "mu"},
    "variance": {"var", "variance"},
    "bias": {"bias", "biases", "b", "beta", "shift", "offset"},
    "weight": {"weight", "weights", "w", "gamma", "scale", "gain"},
}
# A factor below this hides what it multiplies.
NEGLIGIBLE = 0.01


class Weights(NamedTuple):
    values: dict[str, Any]  # on the host, by dotted name
    constants: dict[str, float]  # of those that were varied, the value that the constructor had given each


def words_of(name: str) -> frozenset[str]:
    return frozenset(word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name))


def role_of(name: str) -> str | None:
    words = words_of(name.rpartition(".")[2])
    return next((role for role, signs in ROLES.items() if signs & words), None)


def is_dense_float(value: Any) -> bool:
    is_dense = (
        isinstance(value, torch.Tensor) and not torch.nn.parameter.is_lazy(value) and value.layout == torch.strided
    )
    return bool(is_dense and value.is_floating_point() and value.numel() > 0)


def constant_in(value: Any) -> float | None:
    """The one finite value that a CPU tensor of floats holds throughout, if it does."""
    if not is_dense_float(value) or value.device.type != "cpu":
        return None
    first = value[(0,) * value.dim()]
    return float(first) if first.float().isfinite() and (value == first).all() else None


def is_identity(value: Any) -> bool:
    is_square = is_dense_float(value) and value.dim() == 2 and value.shape[0] == value.shape[1]
    return bool(is_square and value[0, 0] == 1 and torch.equal(value.float(), torch.eye(len(value))))


def copy_to_host(weight: Any) -> Any:
    """A copy, because `forward` may change the model's own."""
    return weight.detach().to("cpu", copy=True) if isinstance(weight, torch.Tensor) else weight


def unsaved_tensors(model: torch.nn.Module) -> dict[str, torch.Tensor]:
    """The tensors of floats that `state_dict` leaves out: plain attributes, and buffers that are not persistent."""
    saved = model.state_dict()
    members = {
        f"{prefix}.{name}".lstrip("."): value
        for prefix, module in model.named_modules()
        for name, value in (*vars(module).items(), *module.named_buffers(recurse=False))
    }
    return {name: value for name, value in members.items() if name not in saved and is_dense_float(value)}


def choose_weights(model: torch.nn.Module, seed: int, build_another: Callable[[], torch.nn.Module]) -> Weights:
    """Varies the model's constant weights, which a kernel could ignore. `build_another` builds it from another seed."""
    generator = torch.Generator().manual_seed(seed)
    constants = {}
    for name, tensor in (*model.named_parameters(), *model.named_buffers()):
        if not is_dense_float(tensor):
            continue
        host = tensor.detach().cpu()
        constant = 1.0 if is_identity(host) else constant_in(host)
        if constant is not None and is_learned(model, name, tensor, constant):
            constants[name] = constant
            tensor.detach().copy_(vary(host, role_of(name) == "variance", generator))
    values = {name: copy_to_host(weight) for name, weight in model.state_dict().items()}

    # Of the other tensors, only random ones are weights. The rest follow from the operator's source.
    unsaved = {name: copy_to_host(tensor) for name, tensor in unsaved_tensors(model).items()}
    others = unsaved_tensors(build_another()) if unsaved else {}
    values.update(
        (name, host) for name, host in unsaved.items() if name in others and not torch.equal(host, others[name].cpu())
    )
    return Weights(values, constants)


def is_learned(model: torch.nn.Module, name: str, tensor: torch.Tensor, constant: float) -> bool:
    """Whether training would change this constant. A buffer may also be a fixed part of the formula, such as eps."""
    if isinstance(tensor, torch.nn.Parameter):
        return True
    is_statistic = role_of(name) in ("mean", "variance") or tensor.numel() > 1
    return constant in (0, 1) and is_statistic and name in model.state_dict()


def vary(host: torch.Tensor, is_variance: bool, generator: torch.Generator) -> torch.Tensor:
    """Shrinks each value by a factor of its own, so that it stays in its range. One near zero grows instead."""
    values = host.float()
    factors = torch.empty(host.shape, device="cpu").uniform_(0.4, 0.9, generator=generator)
    signs = torch.empty(host.shape, device="cpu").bernoulli_(0.5, generator=generator) * 2 - 1
    signs = torch.where(values != 0, values.sign(), signs.abs() if is_variance else signs)
    return (torch.where(values.abs() < NEGLIGIBLE, signs / 2, values) * factors).to(host.dtype)


def hand_over(weights: Weights, model: Any) -> list[str]:
    """Gives a model the weights that it has a place for. Returns notes for its author, should it fail."""
    is_module = isinstance(model, torch.nn.Module)
    saved, unsaved = (model.state_dict(), unsaved_tensors(model)) if is_module and weights.values else ({}, {})
    places = match_weights(weights, saved, unsaved)
    state = {}
    for name, place in places.items():
        value = weights.values[name]
        if place in unsaved:
            owner, _, attribute = place.rpartition(".")
            own = unsaved[place]
            setattr(
                model.get_submodule(owner), attribute, value.reshape(own.shape).to(own.device, own.dtype, copy=True)
            )
        else:
            state[place] = value if layout_of(saved[place]) is None else value.reshape(saved[place].shape)
    if state:
        model.load_state_dict(state, strict=False)
    return describe_handover(weights, places)


def layout_of(value: Any) -> Hashable:
    """Tensors of one layout can stand for each other: [8] and [1, 8, 1, 1] in any type of float, but not [2, 4]."""
    if not isinstance(value, torch.Tensor) or torch.nn.parameter.is_lazy(value) or value.layout != torch.strided:
        return None
    return value.is_floating_point(), tuple(length for length in value.shape if length != 1)


def match_weights(weights: Weights, saved: dict[str, Any], unsaved: dict[str, torch.Tensor]) -> dict[str, str]:
    """The model's name for each weight that it has a place for. Layouts must agree."""
    theirs, ours = weights.values, {**saved, **unsaved}
    places = {
        name: name for name in theirs if name in ours and layout_of(ours[name]) in (None, layout_of(theirs[name]))
    }
    # What a weight and its place may have in common, from the most specific down.
    likenesses: list[tuple[Callable[[str], Hashable], Callable[[str], Hashable]]] = [
        (role_of, role_of),
        (weights.constants.get, lambda name: constant_in(ours[name])),
        (lambda _: "any", lambda _: "any"),
    ]
    for tensors in (saved, unsaved):
        for of_weight, of_place in likenesses:
            taken = set(places.values())
            wanted = group({name: each for name, each in theirs.items() if name not in places}, of_weight)
            free = group({name: each for name, each in tensors.items() if name not in taken}, of_place)
            for key, names in wanted.items():
                if len(names) == len(free[key]):
                    places.update(pair_up(names, free[key]))
    return places


def group(tensors: dict[str, Any], trait_of: Callable[[str], Hashable]) -> dict[Hashable, list[str]]:
    groups: dict[Hashable, list[str]] = defaultdict(list)
    for name, tensor in tensors.items():
        layout, trait = layout_of(tensor), trait_of(name)
        if layout is not None and trait is not None:
            groups[layout, trait].append(name)
    return groups


def pair_up(names: list[str], places: list[str]) -> dict[str, str]:
    """By the words that tell them apart, as `q_proj.weight` with `w_q`, if both use the same; else in order."""

    def by_own_words(side: list[str]) -> dict[frozenset[str], str]:
        shared = frozenset.intersection(*map(words_of, side))
        return {words_of(name) - shared: name for name in side}

    theirs, ours = by_own_words(names), by_own_words(places)
    if len(theirs) == len(names) and theirs.keys() == ours.keys():
        return {name: ours[words] for words, name in theirs.items()}
    return dict(zip(names, places))


def describe_handover(weights: Weights, places: dict[str, str]) -> list[str]:
    floats = {name: value for name, value in weights.values.items() if is_dense_float(value)}
    left = [f"{name} {list(value.shape)}" for name, value in floats.items() if name not in places]
    renamed = [f"{name} to {places[name]}" for name in floats if places.get(name, name) != name]
    varied = [name for name in weights.constants if name in places]
    sentences = (
        (
            left,
            "these weights of the reference were not handed over, since ModelNew has no clear place for them: {}. "
            "Give it the reference's submodules, or parameters and buffers of those names and shapes",
        ),
        (renamed, "the weights have other names in ModelNew, so they were handed over by shape, role and order: {}"),
        (
            varied,
            "the weights {} do not keep their initial constants: both models get the same random values once they "
            "are constructed, so read them in forward",
        ),
    )
    return [sentence.format(list_some(names)) for names, sentence in sentences if names]


def list_some(items: list[str], most: int = 6) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if len(items) > most else "")
