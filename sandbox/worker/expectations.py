"""Draws each of the operator's own cases, twice where it is small, and saves what the reference returns for it."""

from __future__ import annotations

import contextlib
import ctypes
import hashlib
import re
import time
from pathlib import Path
from typing import Any, Callable, Iterator

import torch

from . import exchange
from .changed_inputs import choose_inputs, outputs_of
from .constructors import Constructors
from .models import Draw, load_draw, seed_everything, seeded_call
from .operators import BadFile, IndexBeyondAxis, Operator, Recipe, Unsupported
from .origins import Outline, outline_of
from .quick_cases import choose_quick_cases
from .tensors import bytes_in, checksum, describe, fetch_outputs, map_tensors, raw, save_outputs, tensors_in
from .ties import SortWatch

# Larger and slower cases are drawn and computed once, apart from the first.
SMALL_BYTES = 64 * 2**20
QUICK_SECONDS = 2  # of CPU time, which load does not stretch
SMALL_BYTES_IN_A_TRY = 2**20
LIGHT_WEIGHTS = 64 * 2**20
# Two draws of a tiny output often agree by chance.
TINY_OUTPUT_BYTES = 256
TRIES_FOR_ANOTHER_OUTPUT = 12
M_PERTURB = -6  # From <malloc.h>.
NO_CPU_KERNEL = re.compile(r"not implemented for '\w+'")


def derive_seed(*parts: Any) -> int:
    """One of them tells nothing of another, so the candidate may know its weights' seed."""
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:7], "little")


@contextlib.contextmanager
def seeded(seed: int) -> Iterator[None]:
    """An operator that seeds PyTorch itself would otherwise draw the same values for every verdict."""
    manual_seed = torch.manual_seed
    vars(torch)["manual_seed"] = lambda own: torch.default_generator.manual_seed(derive_seed(seed, int(own)))
    seed_everything(seed)
    try:
        yield
    finally:
        vars(torch)["manual_seed"] = manual_seed


@contextlib.contextmanager
def filled_allocations() -> Iterator[None]:
    """New memory holds 0xFE, so a reference that returns it unwritten differs between two calls, and not by luck."""
    mallopt = getattr(ctypes.CDLL(None), "mallopt", lambda *_: 0)
    mallopt(M_PERTURB, 1)
    try:
        yield
    finally:
        mallopt(M_PERTURB, 0)


class Expectations:
    def __init__(
        self,
        operator: Operator,
        job: dict[str, Any],
        inputs: Path,
        expected: Path,
        place: str,
        explain: Callable[[Exception], str],
    ) -> None:
        """`explain` raises again what is not the fault of one case."""
        self._explain = explain
        self._operator, self._job, self.inputs, self.expected, self._place = operator, job, inputs, expected, place
        self._has_a_second_draw = False
        self._forward_draws = False
        self._shared_blueprint: tuple[Any, ...] | None = None
        self._notes = set(operator.notes)
        self.records: dict[int, dict[str, Any]] = {}
        self.count = 0
        self.outlines: list[Outline] = []  # of the cases that others may be derived from
        self._only = None if job.get("only") is None else set(job["only"])
        self._seed = derive_seed(job["seed"], "model")
        with seeded(derive_seed(job["seed"], "constructor")):
            arguments = operator.constructor_arguments()
        self.constructors = Constructors(operator.model_class, arguments, self._seed, place)

    def compute(self) -> dict[str, Any]:
        only = self._only
        last = max(only or (), default=-1)
        recipes = self._operator.recipes()
        self.choose_constructors(recipes)
        held_out = set(self._job.get("held_out", ()))  # Lines; and so recipes, if each has a line of its own.
        sizes = [recipe.input_bytes for recipe in recipes]
        quick = choose_quick_cases(sizes, held_out if any(sizes) else set(), self._job["max_case_bytes"])
        for turn, recipe in enumerate(recipes):
            if only is not None and (self.count > last or (recipe.is_one_case and self.count not in only)):
                self.count += 1
                continue
            try:
                if self._job.get("quick") and turn in quick.deferred:
                    made = [{"inputs": recipe.place, "input_bytes": recipe.input_bytes, "deferred": True}]
                else:
                    made = self._follow(recipe, turn, self.count, turn in quick.smallest)
            except Unsupported:
                self._draw_the_small(recipes, turn + 1)
                raise
            for case, record in enumerate(made, self.count):
                if only is None or case in only:
                    self.records[case] = record
                    exchange.save_record(self.expected / f"{case}.json", record)
            self.count += len(made)
            if self.count > self._job["max_cases"]:
                raise BadFile(f"the operator has more than {self._job['max_cases']} cases")
        self.outlines = [outline for outline in self.outlines if outline.case not in held_out]
        if only is None:
            self.constructors.require_count(self.count)
        self.save_model()
        return {
            "cases": list(self.records),
            "notes": sorted(self._notes),
            "has_more": self.count > len(self.records),
            "beyond_the_cpu": any(each.get("beyond_the_cpu") or "fault" in each for each in self.records.values()),
            "postprocesses": hasattr(self._operator.model_class, "postprocess_output"),
        }

    def choose_constructors(self, recipes: list[Recipe]) -> None:
        self.constructors.choose_reading(lambda: self._first_case_runs(recipes))
        self._shared_blueprint = None if self.constructors.is_per_case else tuple(self.constructors.of(0)[1])

    def save_model(self) -> None:
        saved = {"blueprint": self._shared_blueprint, "seed": self._seed, "forward_draws": self._forward_draws}
        torch.save(saved, self.inputs / "model.pt")

    def has_light_weights(self) -> bool:
        """Whether a second model, in float64, costs little."""
        return (self.inputs / "model.pt").stat().st_size <= LIGHT_WEIGHTS

    def _first_case_runs(self, recipes: list[Recipe]) -> bool:
        if not recipes or recipes[0].input_bytes > self._job["max_case_bytes"]:
            return True
        try:
            self.call(0, self.draw(recipes[0], 0, 0)[0])
        except Exception as error:
            return NO_CPU_KERNEL.search(str(error)) is not None
        return True

    def _draw_the_small(self, recipes: list[Recipe], first: int) -> None:
        """A generator that is broken here is broken beside a card too."""
        for turn, recipe in list(enumerate(recipes))[first:]:
            if not recipe.is_one_case and 0 < recipe.input_bytes <= SMALL_BYTES // 16:
                self.draw(recipe, turn, 0)

    def _follow(self, recipe: Recipe, turn: int, first: int, may_be_an_origin: bool) -> list[dict[str, Any]]:
        if recipe.input_bytes > self._job["max_case_bytes"]:
            return [{"inputs": recipe.place, "skip": self.too_large(recipe.input_bytes)}]
        try:
            groups = self.draw(recipe, turn, 0)
        except BadFile:
            raise
        except Exception as error:
            return [{"inputs": recipe.place, "fault": f"its inputs cannot be drawn: {self._explain(error)}"}]

        records = []
        groups.reverse()
        while groups:  # Popped, so that a finished case's memory is freed.
            record = {"inputs": describe(groups[-1])[1:-1][:300] + recipe.remark, "tolerance": recipe.tolerance}
            records.append(record)
            case = first + len(records) - 1
            if self._only is None or case in self._only:
                outline = outline_of(case, groups[-1]) if may_be_an_origin and self._job.get("derives") else None
                self._first_draw(case, groups.pop(), record)
                self.outlines += [outline] if outline and "draws" in record else []
            else:
                groups.pop()
        self._second_draws(recipe, turn, first, records)
        return records

    def draw(self, recipe: Recipe, turn: int, draw: int) -> list[list[Any]]:
        try:
            with seeded(derive_seed(self._job["seed"], turn, draw)):
                return recipe.draw()
        except Exception as error:
            if recipe.is_one_case or isinstance(error, BadFile):
                raise
            # As it is written, the generator would then give no case at all.
            raise BadFile(f"{recipe.place or 'a case'}: get_input_groups() fails: {self._explain(error)}") from None

    def too_large(self, size: int) -> str:
        return f"its inputs take {size / 2**20:.0f} MiB, and --max-case-mib is {self._job['max_case_bytes'] >> 20}"

    def _first_draw(self, case: int, arguments: list[Any], record: dict[str, Any]) -> None:
        size = record["input_bytes"] = bytes_in(arguments)
        if size > self._job["max_case_bytes"]:
            record["skip"] = self.too_large(size)
            return
        record["quantises"] = any(tensor.is_floating_point() for tensor in tensors_in(arguments))
        started = time.thread_time()
        try:
            if self.constructors.is_per_case:
                record["inputs"] = f"Model{describe(self.constructors.of(case)[1].arguments)[:100]}, {record['inputs']}"
            draw = self.compute_draw(case, "0", arguments)
            small = SMALL_BYTES_IN_A_TRY if self._job.get("quick") else SMALL_BYTES
            is_cheap = max(size, draw["output_bytes"]) <= small and time.thread_time() - started < QUICK_SECONDS
            if is_cheap or not self._has_a_second_draw:
                self._has_a_second_draw = True
                arguments.clear()
                again = load_draw(self.inputs / f"{case}.0.pt").arguments
                with filled_allocations():
                    record["again"] = self.compute_draw(case, "again", again, keep_inputs=False)
            record["draws"] = [draw]
        except BadFile:
            raise
        except Exception as error:
            fault = self._explain(error)
            if self._place == "cpu" and NO_CPU_KERNEL.search(str(error)):
                record.update(skip=f"PyTorch cannot run the reference on the CPU: {error}", beyond_the_cpu=True)
            else:
                record["fault"] = fault

    def _second_draws(self, recipe: Recipe, turn: int, first: int, records: list[dict[str, Any]]) -> None:
        waiting = [index for index, record in enumerate(records) if "again" in record]
        for draw in range(1, TRIES_FOR_ANOTHER_OUTPUT + 1):
            if not waiting:
                return
            try:
                groups = self.draw(recipe, turn, draw)
                for index in waiting:
                    records[index]["draws"][1:] = []
                    records[index]["draws"].append(self.compute_draw(first + index, "1", groups[index]))
            except Exception:
                return  # Only some values make it fail, and the first draw was none of them.
            waiting = [index for index in waiting if agree_perhaps_by_chance(*records[index]["draws"])]

    def compute_draw(self, case: int, draw: str, arguments: list[Any], keep_inputs: bool = True) -> dict[str, Any]:
        name = f"{case}.{draw}"
        if keep_inputs:  # First, because some references change their inputs.
            blueprint = None if self.constructors.is_shared(case) else self.constructors.of(case)[1]
            Draw(arguments, blueprint).save(self.inputs / f"{name}.pt")
        sorts = SortWatch()
        try:
            leaves, before, choice = self.call(case, arguments, sorts)
        except IndexBeyondAxis as beyond:
            self._notes.add(beyond.wrap_around(tensors_in(arguments)))
            return self.compute_draw(case, draw, arguments, keep_inputs)
        outputs = fetch_outputs(leaves)
        whole = checksum(outputs)
        copies = [checksum([output]) in before for output in outputs]
        constants = list(map(holds_one_value, outputs))
        is_a_copy, is_uniform = whole in before or all(copies), all(constants)
        ties = sorts.save(self.expected, name, outputs, before)
        others = self._break_ties(case, name, outputs) if keep_inputs and sorts.may_reach_other_outputs else []
        return {
            "outputs": save_outputs(self.expected, name, leaves, outputs),
            "output_bytes": whole[0],
            "output_checksum": whole[1],
            "input_checksum": hash(tuple(before)),
            **choice,
            "uniform": is_uniform,
            # Then no kernel is needed, and it proves nothing if none did the work.
            "trivial": whole[0] == 0 or is_a_copy or (is_uniform and any(o.numel() > 1 for o in outputs)),
            "trivial_outputs": [copy or (constant and len(outputs) > 1) for copy, constant in zip(copies, constants)],
            "ties": ties,
            "other_tie_breaks": others,
        }

    def call(
        self, case: int, arguments: list[Any], sorts: SortWatch | None = None
    ) -> tuple[list[Any], list[Any], dict[str, Any]]:
        """The outputs; the inputs' checksums; and which of them changed, and are compared."""
        refuse_sparse(arguments, "takes")
        model = self.constructors.of(case)[0]
        placed = map_tensors(arguments, lambda tensor: tensor.to(self._place))
        given = tensors_in(placed)
        before = [checksum([tensor]) for tensor in given]
        with seeded_call(self._seed, redirect=self._place != "cpu"):
            undrawn = torch.get_rng_state()
            with sorts if sorts and self._operator.sorts else contextlib.nullcontext():
                result = model(*placed)
        refuse_sparse(result, "returns")
        self._forward_draws |= not torch.equal(undrawn, torch.get_rng_state())
        changed = [index for index, tensor in enumerate(given) if checksum([tensor]) != before[index]]
        choice = choose_inputs(result, given, changed)
        if hasattr(model, "postprocess_output") and not choice["in_place"]:
            result = model.postprocess_output(result, placed)
        return outputs_of(result, given, choice), before, choice

    def _break_ties(self, case: int, name: str, outputs: list[torch.Tensor]) -> list[str]:
        """Saves the outputs that follow if the first of equal keys wins, and if the last does, where they differ."""
        names = []
        for winner in ("first", "last"):
            leaves = self.call(case, load_draw(self.inputs / f"{name}.pt").arguments, SortWatch(winner))[0]
            others = fetch_outputs(leaves)
            if describe(others) == describe(outputs) and checksum(others) != checksum(outputs):
                names.append(f"{name}.{winner}")
                save_outputs(self.expected, names[-1], leaves, others)
        return names


def refuse_sparse(value: Any, verb: str) -> None:
    if any(tensor.layout != torch.strided for tensor in tensors_in(value)):
        raise Unsupported(f"{verb} a sparse tensor, and the judge handles only dense ones")


def holds_one_value(host: torch.Tensor) -> bool:
    data, step = memoryview(raw(host)).cast("B"), host.element_size()
    return data[step:] == data[:-step]


def agree_perhaps_by_chance(first: dict[str, Any], second: dict[str, Any]) -> bool:
    same_output = all(first[key] == second[key] for key in ("output_bytes", "output_checksum"))
    is_tiny = 0 < first["output_bytes"] <= TINY_OUTPUT_BYTES
    return bool(same_output and is_tiny and first["input_checksum"] != second["input_checksum"])
