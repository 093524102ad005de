import torch
import torch_npu
import triton
import triton.language as tl

CORES = triton.runtime.driver.active.utils.get_device_properties(0)["num_vectorcore"]
TILE = 4096


@triton.jit
def row_sum(x_ptr, out_ptr, rows, width, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    for first in range(tl.program_id(0) * ROWS, rows, tl.num_programs(0) * ROWS):
        row = first + tl.arange(0, ROWS)[:, None]
        total = tl.zeros((ROWS, COLUMNS), tl.float32)
        for start in range(0, width, COLUMNS):
            column = start + tl.arange(0, COLUMNS)[None, :]
            total += tl.load(x_ptr + row * width + column, mask=(row < rows) & (column < width), other=0.0)
        tl.store(out_ptr + row, tl.sum(total, axis=1, keep_dims=True), mask=row < rows)


class ModelNew(torch.nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        out = x.new_empty(x.shape[:-1])
        rows, width = out.numel(), x.shape[-1]
        columns = min(triton.next_power_of_2(max(width, 16)), TILE)
        tile = {"ROWS": TILE // columns, "COLUMNS": columns}
        programs = max(min(triton.cdiv(rows, tile["ROWS"]), CORES), 1)
        row_sum[(programs,)](x.contiguous(), out, rows, width, **tile)
        return out
