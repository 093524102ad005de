import torch
import torch_npu
import triton
import triton.language as tl

CORES = triton.runtime.driver.active.utils.get_device_properties(0)["num_vectorcore"]
TILE = 4096


@triton.jit
def rms_norm(x_ptr, weight_ptr, out_ptr, rows, width, eps, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    for first in range(tl.program_id(0) * ROWS, rows, tl.num_programs(0) * ROWS):
        row = first + tl.arange(0, ROWS)[:, None]
        squares = tl.zeros((ROWS, 1), tl.float32)
        for start in range(0, width, COLUMNS):
            column = start + tl.arange(0, COLUMNS)[None, :]
            x = tl.load(x_ptr + row * width + column, mask=(row < rows) & (column < width), other=0.0).to(tl.float32)
            squares += tl.sum(x * x, axis=1, keep_dims=True)
        scale = tl.rsqrt(squares / width + eps)
        for start in range(0, width, COLUMNS):
            column = start + tl.arange(0, COLUMNS)[None, :]
            inside = (row < rows) & (column < width)
            x = tl.load(x_ptr + row * width + column, mask=inside).to(tl.float32)
            weight = tl.load(weight_ptr + column, mask=column < width).to(tl.float32)
            tl.store(out_ptr + row * width + column, x * scale * weight, mask=inside)


class ModelNew(torch.nn.Module):
    def forward(self, x: torch.Tensor, weight: torch.Tensor, eps: float) -> torch.Tensor:
        x = x.contiguous()
        out = torch.empty_like(x)
        rows, width = x.shape[:-1].numel(), x.shape[-1]
        columns = min(triton.next_power_of_2(max(width, 16)), TILE)
        tile = {"ROWS": TILE // columns, "COLUMNS": columns}
        programs = max(min(triton.cdiv(rows, tile["ROWS"]), CORES), 1)
        rms_norm[(programs,)](x, weight.contiguous(), out, rows, width, float(eps), **tile)
        return out
