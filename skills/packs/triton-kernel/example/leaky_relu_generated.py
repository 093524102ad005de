import torch
import torch_npu
import triton
import triton.language as tl

CORES = triton.runtime.driver.active.utils.get_device_properties(0)["num_vectorcore"]
BLOCK = 4096


@triton.jit
def leaky_relu(x_ptr, out_ptr, slope, count, BLOCK: tl.constexpr):
    for start in range(tl.program_id(0) * BLOCK, count, tl.num_programs(0) * BLOCK):
        offsets = start + tl.arange(0, BLOCK)
        inside = offsets < count
        x = tl.load(x_ptr + offsets, mask=inside).to(tl.float32)
        tl.store(out_ptr + offsets, tl.where(x > 0, x, x * slope), mask=inside)


class ModelNew(torch.nn.Module):
    def forward(self, x: torch.Tensor, slope: float) -> torch.Tensor:
        x = x.contiguous()
        out = torch.empty_like(x)
        programs = min(triton.cdiv(x.numel(), BLOCK), CORES)
        leaky_relu[(max(programs, 1),)](x, out, float(slope), x.numel(), BLOCK=BLOCK)
        return out
