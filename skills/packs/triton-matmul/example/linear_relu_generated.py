import torch
import torch_npu
import triton
import triton.language as tl

CORES = triton.runtime.driver.active.utils.get_device_properties(0)["num_aicore"]
TILE = {"TM": 128, "TN": 128, "TK": 128}


@triton.jit
def linear_relu(x_ptr, w_ptr, bias_ptr, out_ptr, M, N, K, TM: tl.constexpr, TN: tl.constexpr, TK: tl.constexpr):
    across = tl.cdiv(N, TN)
    for tile in range(tl.program_id(0), tl.cdiv(M, TM) * across, tl.num_programs(0)):
        m = tile // across * TM + tl.arange(0, TM)
        n = tile % across * TN + tl.arange(0, TN)
        total = tl.zeros((TM, TN), tl.float32)
        for start in range(0, K, TK):
            k = start + tl.arange(0, TK)[None, :]
            x = tl.load(x_ptr + m[:, None] * K + k, mask=(m[:, None] < M) & (k < K), other=0.0)
            w = tl.load(w_ptr + n[:, None] * K + k, mask=(n[:, None] < N) & (k < K), other=0.0)
            total = tl.dot(x, tl.trans(w), total)
        total += tl.load(bias_ptr + n, mask=n < N).to(tl.float32)[None, :]
        inside = (m[:, None] < M) & (n[None, :] < N)
        tl.store(out_ptr + m[:, None] * N + n[None, :], tl.maximum(total, 0.0), mask=inside)


class ModelNew(torch.nn.Module):
    def forward(self, x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
        (m, k), n = x.shape, weight.shape[0]
        out = x.new_empty((m, n))
        programs = max(min(triton.cdiv(m, TILE["TM"]) * triton.cdiv(n, TILE["TN"]), CORES), 1)
        linear_relu[(programs,)](x.contiguous(), weight.contiguous(), bias.contiguous(), out, m, n, k, **TILE)
        return out
