"""Loads each operator's `ModelNew` at its first call, with the judge's own loader."""

from __future__ import annotations

import ast
import importlib
import importlib.util
import inspect
import json
import sys
from pathlib import Path
from typing import Any, Callable

HERE = Path(__file__).resolve().parent


class Kernel:
    """Each was written alone, so its modules may have the names of another's. Only one's can be imported at a time."""

    in_use: Kernel | None = None

    def __init__(self, name: str, operator: dict[str, Any]) -> None:
        self._name, self._operator = name, operator
        self._tree = HERE / "operators" / name
        self._model: Any = None
        self._paths: list[str] = []
        self._finders: list[Any] = []
        self._modules: dict[str, Any] = {}

    def call(self, arguments: list[Any]) -> Any:
        if Kernel.in_use is not self:
            self._take_over()
        if self._model is None:
            self._model = self._load()
        return self._model(*arguments)

    def _take_over(self) -> None:
        if Kernel.in_use:
            Kernel.in_use._step_aside()
        Kernel.in_use = self
        sys.path[:0] = self._paths
        sys.meta_path += self._finders
        sys.modules.update(self._modules)

    def _step_aside(self) -> None:
        def is_mine(path: Any) -> bool:
            return isinstance(path, str) and f"{path}/".startswith(f"{self._tree}/")

        def places_of(module: Any) -> list[Any]:
            spec = getattr(module, "__dict__", {}).get("__spec__")
            folders = getattr(spec, "submodule_search_locations", None) or ()
            return [getattr(module, "__dict__", {}).get("__file__"), *folders]

        self._modules = {name: each for name, each in list(sys.modules.items()) if any(map(is_mine, places_of(each)))}
        for name in self._modules:
            del sys.modules[name]
        self._paths = list(filter(is_mine, sys.path))
        sys.path[:] = [path for path in sys.path if not is_mine(path)]
        sys.meta_path[:] = [finder for finder in sys.meta_path if finder not in self._finders]

    def _load(self) -> Any:
        importlib.import_module("torch_npu")  # The kernels link to its library.
        loading, models = (importlib.import_module(f"{__package__}._judge.{name}") for name in ("loading", "models"))
        if self._operator["module"]:
            self._import_extension(self._operator["module"])
        finders = list(sys.meta_path)
        model = loading.import_candidate(self._tree)()
        self._finders = [
            each for each in sys.meta_path if each not in finders and type(each).__module__ == loading.__name__
        ]
        if hasattr(model, "eval"):
            model = model.eval().requires_grad_(False).to("npu")
        return models.bind_by_name(model, tuple(self._operator["parameters"]))

    def _import_extension(self, module: str) -> None:
        """Under a name of its own, since pybind11 would hand back the first extension that had this one."""
        file = next((self._tree / "kernel" / "build").glob(f"{module}.*so"))
        spec = importlib.util.spec_from_file_location(f"{__package__}.{self._name}.{module}", file)
        assert spec and spec.loader
        sys.modules[module] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[module])


def read_default(text: str) -> Any:
    """As a schema spells it. An argument that has none may be left out too, and is then None."""
    try:
        return ast.literal_eval({"true": "True", "false": "False", "": "None"}.get(text, text))
    except (ValueError, SyntaxError):
        return text


def function_of(name: str, operator: dict[str, Any]) -> Callable[..., Any]:
    kernel = Kernel(name, operator)
    defaults = {parameter: read_default(text) for parameter, text in operator["parameters"].items()}
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    signature = inspect.Signature([inspect.Parameter(each, kind, default=value) for each, value in defaults.items()])

    def function(*by_position: Any, **by_name: Any) -> Any:
        return kernel.call(list({**defaults, **signature.bind(*by_position, **by_name).arguments}.values()))

    function.__name__ = name
    vars(function)["__signature__"] = signature
    return function


def functions() -> dict[str, Callable[..., Any]]:
    operators = json.loads((HERE / "operators.json").read_bytes())
    return {name: function_of(name, operator) for name, operator in operators.items()}
