"""The interpreter's process. For each launch it gets a request and the storages, and sends back those that changed."""

from __future__ import annotations

import contextlib
import io
import itertools
import json
import os
import signal
import traceback
import warnings
from multiprocessing.connection import Connection, Pipe
from types import FrameType
from typing import Any, Iterable, NoReturn

import numpy as np
import torch
import triton.language as tl
from triton.runtime.interpreter import TensorHandle

from .builder import numpy_dtype, replace_stock_builder
from .errors import Fault, Lacking, OutOfTime, Refused
from .front_end import FrontEnd, use_ascends_rules
from .kernel_source import Kernels, Source, check
from .memory import Memory, Storage, address_of
from .rewriting import FILE_MARK, INTERPRETED_BUILT_INS, interpreted, interpreting

MOST_PRINTED = 4000
# Any other exception in a kernel that the front end took is the interpreter's own shortcoming.
KERNELS_MISTAKES = (Fault, IndexError, AssertionError, ArithmeticError, MemoryError)


def start_interpreter() -> Connection:
    """As an orphan, since the emulator takes a worker that has a child to be waiting for a compiler."""
    ours, theirs = Pipe()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # It uses nothing that the emulator's threads lock.
        child = os.fork()
    if child == 0:
        try:
            if os.fork() == 0:
                for stream in (1, 2):
                    os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
                os.closerange(3, theirs.fileno())
                os.closerange(theirs.fileno() + 1, 1024)
                Interpreter().serve(theirs)
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    theirs.close()
    return ours


def place_in(frames: Iterable[tuple[FrameType, int]]) -> str:
    """The first of these that is in a kernel."""
    places = (f"{frame.f_code.co_filename}:{line}" for frame, line in frames)
    return next((place[len(FILE_MARK) :] for place in places if place.startswith(FILE_MARK)), "the kernel")


def run_out_of_time(*unused: Any) -> NoReturn:
    raise OutOfTime


class Printed(io.StringIO):
    def write(self, text: str) -> int:
        return super().write(text[: max(MOST_PRINTED - self.tell(), 0)])


class Program:
    """A kernel and the functions that it names."""

    def __init__(self, functions: list[dict[str, Any]]) -> None:
        sources = [Source(each["source"], each["file"], each["line"], each["names"]) for each in functions]
        for source in sources:
            check(source)
        self.front_end = FrontEnd(sources)
        self.kernels = Kernels(sources, interpreted, INTERPRETED_BUILT_INS)
        self.warnings: dict[str, list[str]] = {}  # For each specialisation that the front end took.


class Interpreter:
    def __init__(self) -> None:
        torch.set_num_threads(1)  # A fork has none of its parent's threads.
        np.seterr(all="ignore")
        warnings.simplefilter("ignore")
        signal.signal(signal.SIGPROF, run_out_of_time)
        use_ascends_rules()
        self._builder = replace_stock_builder()
        self._programs: dict[str, Program] = {}
        self._hazards: list[str] = []

    def serve(self, connection: Connection) -> NoReturn:
        while True:
            request = json.loads(connection.recv_bytes())
            storages = [Storage(name, bytearray(connection.recv_bytes()), size) for name, size in request["storages"]]
            answer = self._answer(request, storages)
            answer["written"] = [number for number, storage in enumerate(storages) if storage.is_written]
            answer["updated"] = [storage.name for storage in storages if storage.is_read and storage.is_written]
            connection.send_bytes(json.dumps(answer).encode())
            for number in answer["written"]:
                connection.send_bytes(storages[number].content)

    def _answer(self, request: dict[str, Any], storages: list[Storage]) -> dict[str, Any]:
        answer: dict[str, Any] = {}
        printed, self._hazards = Printed(), []
        self._builder.grid_idx = (0, 0, 0)
        try:
            signal.setitimer(signal.ITIMER_PROF, request["seconds"], 1)
            try:
                with contextlib.redirect_stdout(printed):
                    program, answer["warnings"] = self._compile(request)
                    self._launch(program, request, storages)
            finally:
                answer["seconds"] = signal.setitimer(signal.ITIMER_PROF, 0)[0]
        except (Refused, Lacking) as error:
            answer["refused" if isinstance(error, Refused) else "lacking"] = str(error)
        except (Exception, OutOfTime) as error:
            place = place_in(reversed(list(traceback.walk_tb(error.__traceback__))))
            if isinstance(error, OutOfTime):
                answer["late"] = place
            elif isinstance(error, KERNELS_MISTAKES):
                answer["fault"] = f"{place}: {error or type(error).__name__} (program {self._builder.grid_idx})"
            else:
                answer["lacking"] = f"{place}: what raised {error!r} in the interpreter"
        return {**answer, "hazards": self._hazards, "printed": printed.getvalue()}

    def _compile(self, request: dict[str, Any]) -> tuple[Program, list[str]]:
        key = json.dumps(request["functions"])
        if key not in self._programs:
            self._programs[key] = Program(request["functions"])
        program = self._programs[key]
        types = [["type", type_of(each)] if each[0] in ("value", "values") else each for each in request["arguments"]]
        key = json.dumps([types, request["has_double_buffers"]])
        if key not in program.warnings:
            program.warnings[key] = program.front_end.check(types, request["has_double_buffers"])
        return program, program.warnings[key]

    def _launch(self, program: Program, request: dict[str, Any], storages: list[Storage]) -> None:
        grid = request["grid"]
        memory = self._builder.memory = Memory(storages, self._note_race)
        self._builder.set_grid_dim(*grid)
        with interpreting():
            kernel = program.kernels.function(0)
            arguments = [argument_of(each, program.kernels) for each in request["arguments"]]
            for number, index in enumerate(itertools.product(*map(range, grid)), 1):
                memory.program = 0 if self._hazards or max(grid) == 1 else number
                self._builder.set_grid_idx(*index)
                kernel(*arguments)

    def _note_race(self, what: str, other: int) -> None:
        index = tuple(map(int, np.unravel_index(other - 1, self._builder.grid_dim)))
        self._hazards = self._hazards or [
            f"{place_in(traceback.walk_stack(None))}: programs race: program {self._builder.grid_idx} "
            f"{what.format(f'program {index}')} in the same launch, and a card runs them in any order"
        ]


def type_of(argument: list[Any]) -> Any:
    kind, content = argument
    return content[0] if kind == "value" else [type_of(item) for item in content]


def argument_of(argument: list[Any], kernels: Kernels) -> Any:
    kind, content = argument
    if kind == "values":
        return tuple(argument_of(item, kernels) for item in content)
    if kind != "value":
        return kernels.value(argument)
    dtype = tl.str_to_ty(content[0], None)
    value = address_of(*content[1]) if dtype.is_ptr() else content[1]
    return tl.tensor(TensorHandle(np.array([value], numpy_dtype(dtype)), dtype), dtype)
