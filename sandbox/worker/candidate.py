"""Calls a built candidate on the inputs that it is handed. It never sees an expected output, and decides nothing."""

from __future__ import annotations

import contextlib
import functools
import os
from typing import TYPE_CHECKING, Any, BinaryIO, ContextManager

import torch

from . import device
from .audit import Origin, key_of
from .changed_inputs import holds_an_output, outputs_of
from .emulator_controls import EmulatorControls
from .guard import Guard
from .models import load_draw
from .request_server import RequestServer
from .task_queue import QueueHolder
from .tensors import bytes_in, extent, fetch_outputs, layout, map_tensors, save_outputs, tensors_in, whole_storage
from .traffic import Traffic
from .triton_kernels.finding import find_interpreter
from .unchecked_calls import TimesCopies, place_input

if TYPE_CHECKING:
    from .triton_kernels.launcher import Launcher

PLAIN_TYPES = (torch.Tensor, torch.nn.Parameter)


class Candidate(RequestServer):
    def __init__(self) -> None:
        super().__init__()
        self.inputs: list[torch.Tensor] = []
        self.emulator: EmulatorControls | None = None
        self.triton: Launcher | None = None

    def do_open(self, request: dict[str, Any], file: None) -> dict[str, Any]:
        if not device.IS_CARD:
            self.emulator = EmulatorControls(request["kernel_seconds"])
        return {**super().do_open(request, file), "limits_work": self.emulator is not None}

    def open_triton(self, seconds: float) -> str | None:
        if self.emulator is None:
            return super().open_triton(seconds)
        lack = find_interpreter()
        if lack is None:
            from .triton_kernels.launcher import Launcher

            self.triton = Launcher(self.tree, seconds, self.emulator.restart_clock)
        return lack

    def describe_failure(self, error: BaseException) -> dict[str, str]:
        failure = super().describe_failure(error)
        if self.triton:
            failure["device_error"] += self.triton.device_error
            os.write(1, self.triton.take_prints().encode(errors="replace"))
        return failure

    def take_prints(self) -> str:
        return super().take_prints() + (self.triton.take_prints() if self.triton else "")

    def limiting_work(self) -> ContextManager[None]:
        return self.emulator.limiting_work() if self.emulator else contextlib.nullcontext()

    def do_load(self, request: dict[str, Any], file: BinaryIO) -> None:
        self.traffic = Traffic()
        self.guard = Guard(self.report_violation, self.traffic, self.emulator)
        if request["language"] == "ascendc":
            self.queue_holder = QueueHolder(self.tree)
        self.watch: Any = contextlib.nullcontext() if request["language"] == "pytorch" else self.guard
        if self.watch is self.guard and not device.IS_CARD:
            self.refuse_vendor_operators()
        with self.limiting_work():
            self.load_candidate(request, file, self.watch)

    def refuse_vendor_operators(self) -> None:
        """As the guard does on a card. The emulator only lacks them, and `try` would hide that."""
        lacks = device.torch_npu.__getattr__

        def refuse(name: str, *args: Any, **kwargs: Any) -> None:
            self.report_violation(
                f"torch_npu.{name} is not allowed: the vendor's operators may not do a candidate's work"
            )

        vars(device.torch_npu)["__getattr__"] = lambda name: (
            functools.partial(refuse, name) if name.startswith("npu_") else lacks(name)
        )

    def do_call(self, request: dict[str, Any], file: BinaryIO) -> dict[str, Any]:
        with self.limiting_work():
            model, arguments = self.receive_draw(file, request["same_addresses"])
            call = self.call_with_queue_held if request.get("hold_queue") else self.call_under_watch
            return call(model, arguments, request)

    def call_under_watch(self, model: Any, arguments: list[Any], request: dict[str, Any]) -> dict[str, Any]:
        self.guard.begin(self.inputs, request["poison"], request["may_refuse"])
        self.traffic.begin()
        if self.emulator:
            self.emulator.begin_estimate()
        with self.watch, self.models.seeded(), self.triton.calling() if self.triton else contextlib.nullcontext():
            result = model(*arguments)
            leaves = outputs_of(result, self.inputs, request["choice"])
        self.check_unpatched()
        device.synchronize()  # All of the device, so that no other stream finishes the work later.
        reports = self.emulator.new_reports() if self.emulator else {}  # A card makes none.
        estimate = self.estimate(self.inputs, leaves) if request.get("estimates") else None
        counts = self.traffic.counts()
        if self.triton:
            reports, counts["launches"] = self.triton.reports, self.triton.launches
        input_bytes_by_acl = self.guard.audit.input_bytes_fetched_by_acl()

        for tensor in tensors_in(leaves):
            if type(tensor) not in PLAIN_TYPES or any(map(callable, vars(tensor).values())):
                self.report_violation(
                    f"every output must be a plain tensor, not a {type(tensor).__name__} with code of its own"
                )
        on_the_cpu = self.trace_outputs_on_the_cpu(tensors_in(leaves))
        downloaded, of_inputs = self.guard.downloads.bytes_read(tensors_in(leaves))
        fetched = fetch_outputs(leaves)
        changed = self.guard.audit.changed_inputs()
        return {
            **counts,
            "bytes_to_host": max(counts["bytes_to_host"], self.guard.scalar_bytes) + downloaded,
            "input_bytes_to_host": max(input_bytes_by_acl, self.guard.input_scalar_bytes) + of_inputs,
            "outputs": save_outputs(self.results, request["name"], leaves, fetched),
            "single": isinstance(result, torch.Tensor),
            "origins": self.guard.audit.end(leaves, fetched, on_the_cpu),
            "changed_inputs": changed,
            "inputs_with_outputs": [index for index in changed if holds_an_output(self.inputs[index], leaves, fetched)],
            "host_work": sorted(self.guard.host_work),
            "queues_work": self.guard.queues_work,
            "estimate": estimate,
            **reports,
            "notes": [*self.models.handover_notes, *describe_views(self.inputs), *reports.get("notes", [])],
            "printed": self.take_prints(),
        }

    def call_with_queue_held(self, model: Any, arguments: list[Any], request: dict[str, Any]) -> dict[str, Any]:
        """These calls come last and can only fail a candidate, so they do without the guard and its waiting."""
        with self.queue_holder.holding(), self.models.seeded():
            result = model(*arguments)
        device.synchronize()
        leaves = outputs_of(result, self.inputs, request["choice"])
        outputs = save_outputs(self.results, request["name"], leaves, fetch_outputs(leaves))
        return {"outputs": outputs, "single": isinstance(result, torch.Tensor), "printed": self.take_prints()}

    def do_estimate(self, request: dict[str, Any], file: BinaryIO) -> dict[str, Any]:
        """The outputs are not looked at, so this does without the guard."""
        emulator = self.emulator
        assert emulator
        with self.limiting_work():
            draw = load_draw(file)
            model = self.models.of(draw)
            emulator.begin_estimate(request["samples_blocks"], request["traces"])
            arguments = map_tensors(draw.arguments, lambda host: place_input(host, emulator))
            with TimesCopies(emulator, request["samples_blocks"]), self.models.seeded():
                result = model(*arguments)
            device.synchronize()
        if request["traces"]:
            (self.results / "trace.json").write_bytes(emulator.trace())
        return {"estimate": self.estimate(tensors_in(arguments), result)}

    def estimate(self, inputs: list[torch.Tensor], outputs: Any) -> str | None:
        """An expanded input takes only the bytes that it has."""
        if self.emulator is None:
            return None
        input_bytes = sum(min(bytes_in(tensor), bytes_in(extent(tensor))) for tensor in inputs)
        return self.emulator.estimate(input_bytes + self.models.weight_bytes, bytes_in(outputs))

    def trace_outputs_on_the_cpu(self, outputs: list[torch.Tensor]) -> dict[int, Origin]:
        origins = {}
        for tensor in (output for output in outputs if output.device.type != self.place):
            origin = self.guard.downloads.origin_of(tensor) if tensor.device.type == "cpu" else None
            if origin is None:
                self.report_violation(
                    f"an output on {tensor.device} is no plain copy of what is on the npu device: "
                    "a kernel must do the computing, and the host may only view, cast and copy its result"
                )
            origins[key_of(tensor)] = origin
            self.guard.host_work.add("returns an output on the CPU")
        return origins

    def receive_draw(self, file: BinaryIO, same_addresses: bool) -> tuple[Any, list[Any]]:
        """The model and its arguments. Leaves no copy of the values where the candidate could find it."""
        if not same_addresses or torch.is_grad_enabled():
            self.inputs = []  # Before the next case's are loaded.
        draw = load_draw(file)
        file.close()
        self.guard.forget_counts()
        with self.watch:
            model = self.models.of(draw)
        hosts = tensors_in(draw.arguments)
        if list(map(layout, hosts)) == list(map(layout, self.inputs)):
            placed = self.inputs
            for tensor, host in zip(placed, hosts):
                extent(tensor).copy_(extent(host))
        else:
            placed = [self.upload(host) for host in hosts]
        device.synchronize()
        by_host = dict(zip(map(id, hosts), placed))
        arguments: list[Any] = map_tensors(draw.arguments, lambda host: by_host[id(host)])
        self.inputs = tensors_in(arguments)
        for host in hosts:
            whole_storage(host).view(torch.uint8).zero_()
        return model, arguments


def describe_views(inputs: list[torch.Tensor]) -> list[str]:
    """For a case that fails, whose description shows only shapes."""
    return [
        f"input tensor {index} is not contiguous: follow its strides, or call contiguous() on it"
        for index, tensor in enumerate(inputs)
        if not tensor.is_contiguous()
    ][:1]


if __name__ == "__main__":
    Candidate().serve()
