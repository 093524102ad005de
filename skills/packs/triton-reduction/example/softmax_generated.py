import torch
import torch_npu
import triton
import triton.language as tl

CORES = triton.runtime.driver.active.utils.get_device_properties(0)["num_vectorcore"]
TILE = 4096


@triton.jit
def softmax(x_ptr, out_ptr, rows, width, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    for first in range(tl.program_id(0) * ROWS, rows, tl.num_programs(0) * ROWS):
        row = first + tl.arange(0, ROWS)[:, None]
        peak = tl.full((ROWS, 1), float("-inf"), tl.float32)
        total = tl.zeros((ROWS, 1), tl.float32)
        for start in range(0, width, COLUMNS):
            column = start + tl.arange(0, COLUMNS)[None, :]
            inside = (row < rows) & (column < width)
            x = tl.load(x_ptr + row * width + column, mask=inside, other=float("-inf")).to(tl.float32)
            higher = tl.maximum(peak, tl.max(x, axis=1, keep_dims=True))
            total = total * tl.exp(peak - higher) + tl.sum(tl.exp(x - higher), axis=1, keep_dims=True)
            peak = higher
        for start in range(0, width, COLUMNS):
            column = start + tl.arange(0, COLUMNS)[None, :]
            inside = (row < rows) & (column < width)
            x = tl.load(x_ptr + row * width + column, mask=inside).to(tl.float32)
            tl.store(out_ptr + row * width + column, tl.exp(x - peak) / total, mask=inside)


class ModelNew(torch.nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = x.contiguous()
        out = torch.empty_like(x)
        rows, width = x.shape[:-1].numel(), x.shape[-1]
        columns = min(triton.next_power_of_2(max(width, 16)), TILE)
        tile = {"ROWS": TILE // columns, "COLUMNS": columns}
        programs = max(min(triton.cdiv(rows, tile["ROWS"]), CORES), 1)
        softmax[(programs,)](x, out, rows, width, **tile)
        return out
