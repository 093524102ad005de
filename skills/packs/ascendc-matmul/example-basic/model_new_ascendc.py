from ctypes import c_int32
from pathlib import Path

import ascend_rtc
import torch

PROGRAM = ascend_rtc.Program(Path(__file__).parent / "kernel" / "kernel.asc")
CUBE_CORES = 20  # Every A2 and A3 has that many.


class ModelNew(torch.nn.Module):
    def forward(self, x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
        (m, k), n = x.shape, weight.shape[0]
        if not 0 < k < 2**16:  # Nd2NzParams has 16 bits for the length of a row.
            raise ValueError(f"unsupported shape: k is {k}, but must be from 1 to 65535")
        x, weight = x.contiguous(), weight.contiguous()
        out = x.new_empty(m, n)
        PROGRAM.launch("linear", CUBE_CORES, x, weight, out, c_int32(m), c_int32(n), c_int32(k))
        return out
