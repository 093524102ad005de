"""Uses what triton-ascend adds to Triton, and what the stock interpreter gets wrong."""

import math

import torch
import torch_npu
import triton
import triton.backends.ascend.runtime
import triton.language as tl
import triton.language.extra.cann.extension as extension
from triton.language.extra.cann import libdevice

ROWS: tl.constexpr = 6
COLUMNS = tl.constexpr(40)
assert torch_npu.npu.npu_config.get_device_limit(0)["vector_core_num"] == 48
assert triton.runtime.driver.active.utils.get_device_properties(0)["num_aicore"] == 24


@triton.jit
def places(rows: tl.constexpr = ROWS):
    return tl.arange(0, rows)[:, None] * COLUMNS + tl.arange(0, COLUMNS)[None, :]


@triton.jit
def in_own_dtype(x_ptr, y_ptr, sums, chosen, bits):
    x, y = tl.load(x_ptr + places()), tl.load(y_ptr + places(), care_padding=False)
    tl.store(sums + places(), (x + y) * y - x)
    tl.store(chosen + places(), tl.where(x > y and x < 0.5, -x, tl.abs(y)))
    tl.store(bits + places(), x.to(tl.int16, bitcast=True) ^ 1)


@triton.jit
def minus_seven():
    return -7


@triton.jit
def larger(a, b):
    return tl.maximum(a, b)


@triton.jit
def smaller_by_branch(a, b):
    if a < b:
        b = a
    return b


@triton.jit
def welford(mean, squares, count, other_mean, other_squares, other_count):
    total, delta = count + other_count, other_mean - mean
    return (
        mean + delta * other_count / total,
        squares + other_squares + delta * delta * count * other_count / total,
        total,
    )


@triton.jit
def in_float(x_ptr, y_ptr, out, WHICH: tl.constexpr):
    x, y = tl.load(x_ptr + places()), tl.load(y_ptr + places())
    a, b = x.to(tl.float32), y.to(tl.float32)
    columns = tl.arange(0, COLUMNS)[None, :]
    if WHICH == 0:
        result = tl.tanh(a) + libdevice.pow(tl.abs(b) + 1, a) + a.erf() + extension.atan2(a, b)
        result += b.T.exp().log().T - b + tl.erf(a) * WHICH.value + (minus_seven() // 2 + 3)  # Each adds nothing.
        result += tl.extra.ascend.libdevice.relu(x) + tl.sigmoid(a) * math.sqrt(1.0) + 0 * tl.exp(x)
    elif WHICH == 1:
        part = tl.extract_slice(b, (2, 0), (2, 4), (1, 1)) + extension.get_element(b, (5, 7))
        tl.compile_hint(part, "a hint")
        result = extension.insert_slice(a, part, (1, 4), (2, 4), (1, 2))
    elif WHICH == 2:
        index = tl.broadcast_to(columns * 7 % COLUMNS, (ROWS, COLUMNS))
        result = tl.flip(a, 1) + extension.sort(b, descending=True) + tl.gather(a, index, 1)
    elif WHICH == 3:
        result = a.cumsum(1) + tl.associative_scan(b, 1, larger) + tl.max(x, 1)[:, None] + tl.argmax(y, 1)[:, None]
    elif WHICH == 4:
        zeros = tl.zeros_like(a)
        _, squares, _ = tl.reduce((a, zeros, zeros + 1), 1, welford, keep_dims=True)
        result = squares / COLUMNS + tl.reduce(b, 0, smaller_by_branch)[None, :] + a.sum()
    elif WHICH == 5:
        result = tl.insert_slice(tl.zeros_like(a), tl.dot(x, tl.trans(y)), (0, 0), (ROWS, ROWS), (1, 1))
    elif WHICH == 6:
        block = tl.make_block_ptr(x_ptr, (ROWS, COLUMNS), (COLUMNS, 1), (0, 0), (ROWS, COLUMNS), (1, 0))
        shifted = tl.load(tl.advance(block, (1, 3)), boundary_check=(0, 1), padding_option="zero")
        result = tl.where((tl.arange(0, ROWS)[:, None] < 5) & (columns < 37), shifted + b, 0)
    else:
        result = tl.where(columns > 3 and not columns > 30, b, 0)
        for row in tl.parallel(0, ROWS, bind_sub_block=True):
            result += tl.where(tl.arange(0, ROWS)[:, None] == row, ((row - 3) % 2).to(tl.float32), 0)
            result += a * min(row, 1) * 0.6
    tl.store(out + places(), result)


CONFIGS = [triton.Config({"UNUSED": 1 << 17}), triton.Config({"UNUSED": 8, "multibuffer": True})]


@triton.autotune(CONFIGS, key=[], reset_to_zero=["sums"])
@triton.heuristics({"WIDTH": lambda arguments: arguments["x_ptr"].shape[1]})
@triton.jit
def atomics(x_ptr, sums, peaks, scale, WIDTH: tl.constexpr, UNUSED: tl.constexpr):
    tl.load(x_ptr + tl.arange(0, UNUSED), mask=tl.arange(0, UNUSED) < 0)  # The first config does not fit in UB.
    columns = tl.arange(0, WIDTH)
    x = tl.load(x_ptr + tl.program_id(0) * WIDTH + columns)
    tl.atomic_add(sums + columns % 4, x * scale)
    tl.atomic_max(peaks + columns, x)


class ModelNew(torch.nn.Module):
    def forward(self, x, y):
        rounded = [torch.empty_like(x), torch.empty_like(x), torch.empty_like(x, dtype=torch.int16)]
        in_own_dtype[(1,)](x, y, *rounded, multibuffer=False, num_warps=4)
        floats = [torch.empty_like(x, dtype=torch.float32) for _ in range(8)]
        for which, out in enumerate(floats):
            in_float[(1,)](x, y, out, which)
        sums, peaks = x.new_zeros(4, dtype=torch.float32), x.new_full((40,), -math.inf)
        atomics[lambda arguments: (x.numel() // arguments["WIDTH"],)](x, sums, peaks, 1.0)
        return *rounded, *floats, sums, peaks
