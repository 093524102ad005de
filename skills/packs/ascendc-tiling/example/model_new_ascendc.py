from ctypes import c_int32, c_int64
from pathlib import Path

import ascend_rtc
import torch

PROGRAM = ascend_rtc.Program(Path(__file__).parent / "kernel" / "kernel.asc")
KERNELS = {
    torch.float32: "add_bias_float32",
    torch.float16: "add_bias_float16",
    torch.bfloat16: "add_bias_bfloat16",
}
CORES = 40
TILE = 6144  # as in the kernel


def divide_up(a: int, b: int) -> int:
    return -(-a // b)


class ModelNew(torch.nn.Module):
    def forward(self, x: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
        x, bias = x.contiguous(), bias.contiguous()
        out = torch.empty_like(x)
        if x.numel() == 0:
            return out
        columns = x.shape[-1]
        rows = x.numel() // columns
        width = min(divide_up(columns, 16) * 16, TILE)
        height = min(TILE // width, divide_up(rows, CORES))
        blocks = min(CORES, divide_up(rows, height) * divide_up(columns, width))
        sizes = c_int64(rows), c_int64(columns), c_int32(height), c_int32(width)
        PROGRAM.launch(KERNELS[x.dtype], blocks, x, bias, out, *sizes)
        return out
