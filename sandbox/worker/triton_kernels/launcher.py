"""Takes the place of a Triton kernel's launch in the worker, and has the interpreter's process run it."""

from __future__ import annotations

import contextlib
import ctypes
import json
import math
import operator
import os
import re
from pathlib import Path
from typing import Any, Callable, Iterator, NoReturn

import torch
import triton
from triton.runtime.autotuner import Autotuner
from triton.runtime.jit import mangle_type

from .. import device
from .additions import add_to_language
from .description import Description, paths_by_identity
from .interpreter import start_interpreter
from .kernel_source import ONLY_TRITON, is_foreign
from .stand_ins import describe_the_chip

MOST_PROGRAMS = 65535
MOST_PRINTED = 4000
# Those of a launch that only steer a card's compiler.
OPTIONS = re.compile(
    r"(num|enable|disable|limit|tile_mix|inject|auto|force|reg)_\w+|\w*multibuffer|maxnreg|debug|stream|unit_flag|"
    r"sync_solver|sanitize_overflow|\w+_mode|optimize_\w+|ir_override"
)


class CompilationError(triton.CompilationError):
    def __init__(self, message: str) -> None:
        self.message = message


class LaunchError(triton.TritonError):
    """Like every error of Triton's, it is no host's refusal of a shape."""


class Launcher:
    """Make it before the candidate is loaded. `keep_alive` tells the emulator that the host waits for a kernel."""

    def __init__(self, tree: Path, seconds: float, keep_alive: Callable[[], None]) -> None:
        self._tree, self._seconds, self._keep_alive = tree, seconds, keep_alive
        library = device.runtime()
        self._open, self._close = library["opsmith_device_open"], library["opsmith_device_close"]
        self._open.argtypes, self._open.restype = (ctypes.c_void_p, ctypes.c_size_t), ctypes.c_bool
        self._close.argtypes = (ctypes.c_void_p,)
        add_to_language()
        paths_by_identity()
        self._connection = start_interpreter()
        describe_the_chip()
        triton.JITFunction.run = lambda kernel, *arguments, **named: self._launch(kernel, *arguments, **named)
        Autotuner.run = lambda tuner, *arguments, **named: self._run_next_config(tuner, *arguments, **named)
        stock_autotune = triton.autotune
        triton.autotune = lambda *given, hints=None, auto_prof_dir=None, **named: stock_autotune(*given, **named)
        self._failure = ""
        self.device_error = ""  # Only words of our own.
        self._printed = ""
        self._updated: list[str] = []  # The tensors that the last launch both read and wrote.
        self._begin()

    def _begin(self) -> None:
        self._seconds_left = self._seconds
        self.launches = 0
        self.reports: dict[str, list[str]] = {"warnings": [], "hazards": []}

    @contextlib.contextmanager
    def calling(self) -> Iterator[None]:
        """Around one call of the model. As on a card, a fault stays even if the host catches it."""
        self._begin()
        try:
            yield
        except Exception as error:
            if str(error) != self._failure:
                self._raise_failure()
            raise
        self._raise_failure()

    def _raise_failure(self) -> None:
        if self._failure:
            raise LaunchError(self._failure)

    def take_prints(self) -> str:
        """They may hold the inputs' values, so they never pass through a stream that the host could read."""
        printed, self._printed = self._printed, ""
        return printed

    def _fail(self, failure: str, device_error: str = "") -> NoReturn:
        self._failure, self.device_error = failure, device_error
        raise LaunchError(failure)

    def _launch(self, kernel: Any, /, *arguments: Any, grid: Any, warmup: bool, **named: Any) -> None:
        self._raise_failure()
        options = {name: named.pop(name) for name in list(named) if name not in kernel.arg_names}
        for name in options:
            if not OPTIONS.fullmatch(name):
                raise KeyError(f"Keyword argument {name} was specified but unrecognised")
        try:
            bound = kernel.signature.bind(*arguments, **named)
        except TypeError as error:
            raise LaunchError(f"{kernel.__name__}: {error}") from None
        bound.apply_defaults()
        if warmup:
            return
        description, storages = Description(self._tree), Storages()
        description.of(kernel)
        described = [
            describe_argument(each.name, value, is_constant(each, value), description, storages)
            for each, value in zip(kernel.params, bound.arguments.values())
        ]
        sizes = self._read_grid(grid(dict(bound.arguments)) if callable(grid) else grid)
        request = {
            "grid": sizes,
            "functions": description.functions,
            "arguments": described,
            "storages": storages.described,
            "has_double_buffers": bool(options.get("multibuffer", True)),
            "seconds": max(self._seconds_left, 0.001),
        }
        try:
            answer = self._exchange(request, storages.held)
        except (EOFError, OSError):
            self._fail(f"npu kernel fault: the interpreter's process died in {kernel.__name__}, as for want of memory")
        self._take(answer, math.prod(sizes))

    def _run_next_config(self, tuner: Any, /, *arguments: Any, **named: Any) -> None:
        """A card may find any config fastest, so each launch takes the next that compiles."""
        tuner.nargs = dict(zip(tuner.arg_names, arguments))
        configs, is_tuned = tuner.prune_configs(named), is_tuned_now(tuner, {**tuner.nargs, **named})
        for left in reversed(range(len(configs))):
            tuner.turn = getattr(tuner, "turn", -1) + 1
            config = tuner.best_config = configs[tuner.turn % len(configs)]
            try:
                self._run_config(tuner, config, is_tuned, arguments, {**named, **config.all_kwargs()})
                return
            except CompilationError:
                if left == 0:
                    raise

    def _run_config(self, tuner: Any, config: Any, is_tuned: bool, arguments: Any, named: dict[str, Any]) -> None:
        """A card's timed runs write to the real tensors. One stands for them all, if it could change the result."""
        everything = {**tuner.nargs, **named}
        prepare = config.pre_hook or (lambda everything: None)
        prepare(everything)
        if is_tuned:
            tuner.pre_hook(everything)
        tuner.fn.run(*arguments, **named)
        if not is_tuned or not self._updated:
            return
        exposed = [name for name in self._updated if name not in (*tuner.reset_to_zero, *tuner.restore_value)]
        if exposed and not (config.pre_hook or tuner.user_defined_pre_hook):
            warning = (
                f"triton.autotune runs {tuner.base_fn.__name__} several times for each new key, and it both reads and "
                f"writes {exposed[0]}: if that changes the result, name it in restore_value"
            )
            self.reports["warnings"] += [] if warning in self.reports["warnings"] else [warning]
        tuner.post_hook(everything, exception=None)
        tuner.pre_hook(everything, reset_only=True)
        prepare(everything)
        tuner.fn.run(*arguments, **named)

    def _read_grid(self, grid: Any) -> list[int]:
        if not isinstance(grid, (tuple, list)) or not 1 <= len(grid) <= 3:
            raise LaunchError(f"a grid must be a tuple of one to three integers, and this is {grid!r}")
        sizes = [*map(operator.index, grid), 1, 1][:3]
        is_lifted = os.environ.get("TRITON_ALL_BLOCKS_PARALLEL", "").lower() in ("1", "true")
        if min(sizes) < 0:
            raise LaunchError(f"the grid {tuple(grid)} has a negative size")
        if math.prod(sizes) > MOST_PROGRAMS and not is_lifted:
            self._fail(
                f"npu kernel fault: coreDim={math.prod(sizes)} can't be greater than UINT16_MAX: a grid has at most "
                f"{MOST_PROGRAMS} programs. Launch one for each core, and have each loop over its share"
            )
        return sizes

    def _exchange(self, request: dict[str, Any], storages: list[Any]) -> Any:
        device.synchronize()
        self._connection.send_bytes(json.dumps(request).encode())
        for storage in storages:
            with self._opened(storage) as content:
                self._connection.send_bytes(content)
        while not self._connection.poll(0.5):
            self._keep_alive()
        answer = json.loads(self._connection.recv_bytes())
        for number in answer["written"]:
            with self._opened(storages[number]) as content:
                self._connection.recv_bytes_into(content)
        return answer

    @contextlib.contextmanager
    def _opened(self, storage: Any) -> Iterator[Any]:
        address, size = torch.UntypedStorage.data_ptr(storage), torch.UntypedStorage.nbytes(storage)
        if size == 0:
            yield b""
            return
        if not self._open(address, size):
            self._fail("npu kernel fault: a tensor's memory is not the device's")
        try:
            yield memoryview((ctypes.c_uint8 * size).from_address(address)).cast("B")
        finally:
            self._close(address)

    def _take(self, answer: dict[str, Any], programs: int) -> None:
        self._seconds_left = answer.get("seconds", 0)
        self._printed = (self._printed + answer["printed"])[:MOST_PRINTED]
        if "refused" in answer:
            raise CompilationError(answer["refused"])
        if "fault" in answer:
            self._fail(f"npu kernel fault: {answer['fault']}")
        if "lacking" in answer:
            self._fail(f"{answer['lacking']} is not in the emulator", "not in the emulator")
        if "late" in answer:
            self._fail(
                f"{answer['late']}: the kernel ran out of time: the interpreter had {self._seconds} s for the call. "
                "It needs about as long for a small block as for a large one",
                "the kernel ran out of time: ",
            )
        self.launches += programs > 0
        self._updated = answer["updated"]
        for concern, texts in self.reports.items():
            texts.extend(text for text in answer[concern] if text not in texts)


class Storages:
    """Those of a launch's tensors, each once."""

    def __init__(self) -> None:
        self._numbers: dict[int, int] = {}
        self.held: list[Any] = []
        self.described: list[tuple[str, int]] = []

    def locate(self, name: str, tensor: torch.Tensor) -> tuple[int, int]:
        if tensor.device.type != "npu":
            raise LaunchError(f"Pointer argument {name} cannot be accessed from Triton (cpu tensor?)")
        storage = tensor.untyped_storage()
        number = self._numbers.setdefault(storage._cdata, len(self.held))
        if number == len(self.held):
            self.held.append(storage)
            self.described.append((name, tensor.element_size()))
        return number, int(tensor.storage_offset()) * tensor.element_size()


def is_constant(parameter: Any, value: Any) -> bool:
    """The compiler also makes a constant of an integer that is 1."""
    is_one = type(value) is int and value == 1 and not parameter.do_not_specialize and not parameter.annotation_type
    return bool(parameter.is_constexpr) or is_one


def describe_argument(name: str, value: Any, is_fixed: bool, description: Description, storages: Storages) -> Any:
    if not is_fixed and isinstance(value, (torch.Tensor, triton.TensorWrapper)):
        tensor = value.base if isinstance(value, triton.TensorWrapper) else value
        try:
            return ["value", [mangle_type(value), storages.locate(name, tensor)]]
        except KeyError:
            raise CompilationError(f"error: Ascend does not support the dtype {value.dtype} of {name}") from None
    if not is_fixed and type(value) is tuple:
        return ["values", [describe_argument(name, item, False, description, storages) for item in value]]
    described = description.of(value)
    if is_foreign(described):
        raise CompilationError(f"error: the argument {name} is a {type(value).__name__}: {ONLY_TRITON}")
    if not is_fixed and described[0] == "plain" and isinstance(described[1], (int, float)):
        return ["value", [mangle_type(described[1]), described[1]]]
    return described[1] if described[0] == "constexpr" else described


def is_tuned_now(tuner: Any, given: dict[str, Any]) -> bool:
    """Whether a card would time the configs in this launch, as it does once for each key."""
    dtypes = [str(value.dtype) for value in given.values() if hasattr(value, "dtype")]
    key = (*(given[name] for name in tuner.keys if name in given), *dtypes)
    is_new = len(tuner.configs) > 1 and key not in tuner.cache
    tuner.cache[key] = None
    return is_new
