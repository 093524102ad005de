from ctypes import c_float, c_int64
from pathlib import Path

import ascend_rtc
import torch

PROGRAM = ascend_rtc.Program(Path(__file__).parent / "kernel" / "kernel.asc")


class ModelNew(torch.nn.Module):
    def forward(self, x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
        x, y = x.contiguous(), y.contiguous()
        out = torch.empty_like(x)
        PROGRAM.launch("probe", 8, x, y, out, c_float(2), c_int64(x.numel()))
        return out
