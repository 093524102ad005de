import torch
import torch_npu
import triton
import triton.language as tl

CORES = triton.runtime.driver.active.utils.get_device_properties(0)["num_vectorcore"]
BLOCK = 4096


@triton.jit
def silu(x_ptr, out_ptr, count, BLOCK: tl.constexpr):
    for start in range(tl.program_id(0) * BLOCK, count, tl.num_programs(0) * BLOCK):
        offsets = start + tl.arange(0, BLOCK)
        inside = offsets < count
        x = tl.load(x_ptr + offsets, mask=inside).to(tl.float32)
        tl.store(out_ptr + offsets, x * tl.sigmoid(x), mask=inside)


class ModelNew(torch.nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = x.contiguous()
        out = torch.empty_like(x)
        programs = min(triton.cdiv(x.numel(), BLOCK), CORES)
        silu[(max(programs, 1),)](x, out, x.numel(), BLOCK=BLOCK)
        return out
