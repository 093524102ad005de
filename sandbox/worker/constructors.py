"""Builds the reference's models from get_init_inputs(), which gives one model's arguments or a list for each case."""

from __future__ import annotations

import functools
from typing import Any, Callable

from .models import Blueprint, construct, takes
from .operators import BadFile
from .weights import choose_weights


class Constructors:
    def __init__(self, model_class: Any, given: list[Any], seed: int, place: str) -> None:
        self._class, self._given, self._seed, self._place = model_class, given, seed, place
        self.is_per_case = False
        self._assigned: dict[int, list[Any]] = {}
        self._built: tuple[Any, Blueprint] | None = None

    def choose_reading(self, works: Callable[[], bool]) -> None:
        """`[[3, 3], [1, 1]]` may be a kernel's size and stride, or two cases. It is one model's, if that `works`."""
        are_lists = self._given and all(isinstance(each, (list, tuple)) for each in self._given)
        if not are_lists or not all(takes(self._class, each) for each in self._given):
            return
        if takes(self._class, self._given) and self._can_build() and works():
            return
        one_model, self._built = self._built, None
        self.is_per_case = True
        if one_model is not None and not works():  # Then the fault lies elsewhere.
            self.is_per_case, self._built = False, one_model

    def assign(self, case: int, arguments: list[Any]) -> None:
        """Gives a derived case the arguments of its model."""
        if self._built and self._built[1].case == case and self._built[1].arguments is not arguments:
            self._built = None
        self._assigned[case] = arguments

    def arguments_of(self, case: int) -> list[Any]:
        if case in self._assigned:
            return self._assigned[case]
        return list(self._given[self._index(case)]) if self.is_per_case else self._given

    def is_shared(self, case: int) -> bool:
        return self.arguments_of(case) is self._given

    def of(self, case: int) -> tuple[Any, Blueprint]:
        key = None if self.is_shared(case) else case
        if self._built is None or self._built[1].case != key:
            self._built = None  # Its memory is freed first.
            arguments = self.arguments_of(case)
            build = functools.partial(construct, self._class, Blueprint(arguments, {}, key), convert=self._move)
            model = build(self._seed)
            values, constants = choose_weights(model, self._seed + 1, lambda: build(self._seed + 2))
            names = getattr(model, "definition_inputs", ())
            self._built = self._move(model.eval()), Blueprint(arguments, values, key, names, constants)
        return self._built

    def require_count(self, cases: int) -> None:
        if self.is_per_case and len(self._given) not in (1, cases):
            raise BadFile(f"get_init_inputs() gives {len(self._given)} lists of arguments, but there are {cases} cases")

    def _move(self, module_or_tensor: Any) -> Any:
        return module_or_tensor.to(self._place)

    def _index(self, case: int) -> int:
        if len(self._given) == 1:
            return 0
        if case >= len(self._given):
            raise BadFile(f"get_init_inputs() gives {len(self._given)} lists of arguments, but there are more cases")
        return case

    def _can_build(self) -> bool:
        try:
            self.of(0)
        except Exception:
            return False
        return True
