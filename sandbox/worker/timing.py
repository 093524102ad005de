"""Times the reference or the candidate on a card, by the profiler's device time and by events."""

from __future__ import annotations

import contextlib
from typing import Any, BinaryIO

import torch

from . import device, exchange
from .absent_packages import AbsentPackages
from .changed_inputs import outputs_of
from .layouts import new_folder, open_operator
from .models import Draw, Models, load_draw
from .op_summary import Kernel, blocks_of, ratios_of
from .profiler import Profiler
from .request_server import RequestServer
from .tensors import bytes_in, checksum, fetch_outputs, map_tensors, save_outputs, tensors_in

# More than the largest L2 cache, 192 MiB, and a length that no operator has: its kernel marks each call in the profile.
FLUSH_ELEMENTS = 100_800_013
# A kernel that adds atomically returns other bytes each time, and only so many are kept of one draw's outputs.
MOST_BYTES_KEPT = 256 * 2**20


class Timer(RequestServer):
    tunes_triton = True

    def __init__(self) -> None:
        super().__init__()
        self.described = b""
        self.draws: list[Draw] = []
        self.last_inputs: Any = None
        self.flush_buffer: Any = None

    def do_describe(self, request: dict[str, Any], file: BinaryIO) -> None:
        self.described = file.read()

    def do_load(self, request: dict[str, Any], file: BinaryIO) -> None:
        self.flush_buffer = torch.zeros(FLUSH_ELEMENTS, dtype=torch.int16, device="npu")  # Wider goes to the AI CPU.
        # Once for all cases, because each export takes seconds; and while patching PyTorch is still allowed.
        self.profiler = Profiler()
        if self.described:
            torch.set_grad_enabled(True)  # Backward operators' references use autograd.
            self.tree = new_folder()
            AbsentPackages(self.tree)
            model_class = open_operator(self.described, self.tree).model_class
            self.models = Models(model_class, exchange.load(file), lambda it: it.requires_grad_(False).to("npu"))
        else:
            self.load_candidate(request, file, contextlib.nullcontext())

    def do_draw(self, request: dict[str, Any], file: BinaryIO) -> None:
        del self.draws[request["draw"] :]
        self.draws.append(load_draw(file))

    def do_time(self, request: dict[str, Any], file: None) -> dict[str, Any]:
        """Calls the model on each of `draws` in turn, and keeps each output that differs from those before."""
        events = []
        seen = set()
        kept: list[dict[str, Any]] = []
        for call, draw in enumerate(request["draws"]):
            microseconds, result, inputs = self.time_call(self.draws[draw])
            events.append(microseconds)
            leaves = outputs_of(result, inputs, request["choices"][draw])
            fetched = fetch_outputs(leaves)
            content = draw, checksum(fetched)
            has_room = len(kept) * bytes_in(fetched) <= MOST_BYTES_KEPT or call + 1 == len(request["draws"])
            if request["keep"] and content not in seen and has_room:
                seen.add(content)
                name = f"{request['keep']}-{call}"
                outputs = save_outputs(self.results, name, leaves, fetched)
                kept.append({"call": call, "outputs": outputs, "single": isinstance(result, torch.Tensor)})
        return {"events": events, "kept": kept}

    def time_call(self, draw: Draw) -> tuple[float, Any, list[torch.Tensor]]:
        """Each call gets a fresh copy, made while the last still holds its addresses."""
        model = self.models.of(draw)
        arguments = self.last_inputs = map_tensors(draw.arguments, self.upload)
        given = tensors_in(arguments)
        start, end = (device.npu.Event(enable_timing=True) for _ in range(2))
        self.flush_buffer.bitwise_not_()
        device.synchronize()
        # Some references build a layer inside `forward` and never move it, so they run as written only on the CPU.
        place = torch.device("npu") if self.described and self.models.forward_draws else contextlib.nullcontext()
        with self.models.seeded(), place:
            start.record()
            result = model(*arguments)
        device.synchronize()  # Before the event, which would not wait for another stream.
        end.record()
        device.synchronize()
        self.check_unpatched()
        return 1000 * float(start.elapsed_time(end)), result, given

    def do_profile(self, request: dict[str, Any], file: None) -> dict[str, Any]:
        return {"calls": split_into_calls(self.profiler.stop()), "virtual": device.is_virtual_card()}


def split_into_calls(kernels: list[Kernel]) -> list[dict[str, Any]]:
    """The kernels from each flush to the next."""
    calls: list[list[Kernel]] = []
    for kernel in kernels:
        if str(FLUSH_ELEMENTS) in kernel.input_shapes:
            calls.append([])
        elif calls:
            calls[-1].append(kernel)
    return [
        {
            "us": sum(kernel.duration_us for kernel in call),
            "kernels": sorted({kernel.name[:100] for kernel in call})[:50],
            "blocks": blocks_of(call),
            "ratios": ratios_of(call),
        }
        for call in calls
    ]


if __name__ == "__main__":
    Timer().serve()
