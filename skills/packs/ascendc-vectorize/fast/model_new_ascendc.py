from ctypes import c_int64
from pathlib import Path

import ascend_rtc
import torch

PROGRAM = ascend_rtc.Program(Path(__file__).parent / "kernel" / "kernel.asc")
CORES = 40


class ModelNew(torch.nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = x.contiguous()
        out = torch.empty_like(x)
        if x.numel() > 0:
            PROGRAM.launch("leaky", CORES, x, out, c_int64(x.numel()))
        return out
