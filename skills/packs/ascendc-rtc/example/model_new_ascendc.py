from ctypes import c_float, c_int64
from pathlib import Path

import ascend_rtc
import torch

PROGRAM = ascend_rtc.Program(Path(__file__).parent / "kernel" / "kernel.asc")
KERNELS = {
    torch.float32: "leaky_relu_float32",
    torch.float16: "leaky_relu_float16",
    torch.bfloat16: "leaky_relu_bfloat16",
}


class ModelNew(torch.nn.Module):
    def forward(self, x: torch.Tensor, slope: float) -> torch.Tensor:
        x = x.contiguous()
        out = torch.empty_like(x)
        PROGRAM.launch(KERNELS[x.dtype], 8, x, out, c_int64(x.numel()), c_float(slope))
        return out
