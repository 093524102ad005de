import torch
import torch_npu
import triton
import triton.language as tl

CORES = triton.runtime.driver.active.utils.get_device_properties(0)["num_vectorcore"]
BLOCK = 4096


@triton.jit
def scaled_add(x_ptr, y_ptr, out_ptr, alpha, count, BLOCK: tl.constexpr):
    for start in range(tl.program_id(0) * BLOCK, count, tl.num_programs(0) * BLOCK):
        offsets = start + tl.arange(0, BLOCK)
        inside = offsets < count
        x = tl.load(x_ptr + offsets, mask=inside).to(tl.float32)
        y = tl.load(y_ptr + offsets, mask=inside).to(tl.float32)
        tl.store(out_ptr + offsets, x + alpha * y, mask=inside)


class ModelNew(torch.nn.Module):
    def forward(self, x: torch.Tensor, y: torch.Tensor, alpha: float) -> torch.Tensor:
        x, y = x.contiguous(), y.contiguous()
        out = torch.empty_like(x)
        programs = min(triton.cdiv(x.numel(), BLOCK), CORES)
        scaled_add[(max(programs, 1),)](x, y, out, float(alpha), x.numel(), BLOCK=BLOCK)
        return out
