from ctypes import c_int64
from pathlib import Path

import ascend_rtc
import torch

PROGRAM = ascend_rtc.Program(Path(__file__).parent / "kernel" / "kernel.asc")
KERNELS = {
    torch.float32: "softmax_float32",
    torch.float16: "softmax_float16",
    torch.bfloat16: "softmax_bfloat16",
}
CORES = 40


class ModelNew(torch.nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = x.contiguous()
        out = torch.empty_like(x)
        if x.numel() > 0:
            rows = x.numel() // x.shape[-1]
            PROGRAM.launch(KERNELS[x.dtype], min(rows, CORES), x, out, c_int64(rows), c_int64(x.shape[-1]))
        return out
