from ctypes import c_int32, c_int64
from pathlib import Path

import ascend_rtc
import torch

PROGRAM = ascend_rtc.Program(Path(__file__).parent / "kernel" / "kernel.asc")
KERNELS = {
    torch.float32: "rank_items_float32",
    torch.float16: "rank_items_float16",
    torch.bfloat16: "rank_items_bfloat16",
}
CORES = 40
LONGEST_ROW = 2048  # as in the kernel


class ModelNew(torch.nn.Module):
    def forward(self, scores: torch.Tensor, items: torch.Tensor) -> "tuple[torch.Tensor, torch.Tensor]":
        scores, items = scores.contiguous(), items.contiguous()
        columns = scores.shape[-1]
        if columns > LONGEST_ROW:
            raise ValueError("a longer row must be sorted in runs, which MrgSort then merges")
        ranked = torch.empty_like(items)
        order = torch.empty_like(items, dtype=torch.int64)
        if scores.numel() > 0:
            rows = scores.numel() // columns
            tensors = scores, items, ranked, order
            PROGRAM.launch(KERNELS[scores.dtype], min(rows, CORES), *tensors, c_int64(rows), c_int32(columns))
        return ranked, order
