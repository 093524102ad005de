"""Reductions, SoftMax, broadcasts and gathers, against PyTorch."""

import random

import pytest
import torch
from emulator_harness import Kernels, assert_same, random_tensor, size_of

kernels = Kernels()
ORACLES = {"Sum": torch.sum, "Max": torch.amax, "Min": torch.amin}


def for_each(body, names=("",), types=("half", "float")):
    cases = [
        pytest.param(
            name,
            t,
            kernels.add(f"using T = {t}; auto d = ub<T>(0), a = ub<T>(1); {body.replace('#', name)};"),
            id=f"{name}-{t}",
        )
        for name in names
        for t in types
    ]
    return pytest.mark.parametrize(("name", "type_name", "kernel"), cases)


def small_integers(rng, shape, type_name):
    """Their sums are exact in half, whatever the order."""
    x = random_tensor(rng, shape, type_name)
    return x.float().round().to(x.dtype)


def padded(columns, type_name):
    return columns + -columns % (32 // size_of(type_name))


@for_each("Reduce#(d[1], a, fresh<T>(256), p[0])", ORACLES)
def test_whole_tensor(name, type_name, kernel):
    rng = random.Random(name)
    for count in (1, rng.randint(2, 127), rng.randint(1000, 4000)):
        x = small_integers(rng, count + 5, type_name)
        assert kernel(x.new_zeros(3), x, p=[count]).tolist() == [0, ORACLES[name](x[:count].float()), 0]


@for_each("Reduce#(d, a, fresh<T>(256), p[0], true)", ["Max", "Min"])
def test_index_is_the_first_extreme_as_raw_bits(name, type_name, kernel):
    x = small_integers(random.Random(name), 777, type_name).repeat(2)
    result = kernel(x.new_zeros(2), x, p=[len(x)])
    index = result.view(torch.int16 if type_name == "half" else torch.int32)[1]
    assert index == x.tolist().index(ORACLES[name](x.float()))


def strided_repeats(rng, type_name, block_strides=(0, 1, 1, 2)):
    """A source, its lanes by repeat, and the mask, repeats, block stride and repeat stride that reach them."""
    per_block = 32 // size_of(type_name)
    mask, repeats = rng.randint(1, 8 * per_block), rng.randint(1, 6)
    block_stride, repeat_stride = rng.choice(block_strides), rng.randint(0, 18)
    x = small_integers(rng, (repeats * repeat_stride + 16) * per_block, type_name)
    blocks = x.as_strided((repeats, 8, per_block), (repeat_stride * per_block, block_stride * per_block, 1))
    return x, blocks.flatten(1)[:, :mask].float(), [mask, repeats, block_stride, repeat_stride]


@for_each("Reduce#(d, a, fresh<T>(64), p[0], p[1], p[3])", ORACLES)
def test_whole_tensor_by_repeats(name, type_name, kernel):
    rng = random.Random(name)
    for _ in range(10):
        x, lanes, p = strided_repeats(rng, type_name, [1])
        assert kernel(x.new_zeros(1), x, p=p) == ORACLES[name](lanes)


@for_each("WholeReduce#(d, a, p[0], p[1], p[4], p[2], p[3])", ORACLES)
def test_each_repeat(name, type_name, kernel):
    rng = random.Random(name)
    for _ in range(10):
        (x, lanes, p), spacing = strided_repeats(rng, type_name), rng.randint(1, 3)
        records = kernel(x.new_zeros(len(lanes), spacing, 1 if name == "Sum" else 2), x, p=[*p, spacing])
        assert_same(records[:, 0, 0], ORACLES[name](lanes, 1))
        assert not records[:, 1:].any()
        if name != "Sum":
            indices = records.view(torch.int16 if type_name == "half" else torch.int32)[:, 0, 1]
            assert_same(indices, getattr(lanes, "arg" + name.lower())(1))


@for_each("BlockReduce#(d, a, p[1], p[0], p[4], p[2], p[3])", ORACLES)
def test_each_block_and_masked_blocks_keep_their_slot(name, type_name, kernel):
    rng = random.Random(name)
    for _ in range(10):
        (x, lanes, p), spacing = strided_repeats(rng, type_name), rng.randint(1, 3)
        expected = x.new_full((len(lanes), 8 * spacing), 99)
        for slot, block in enumerate(lanes.split(32 // size_of(type_name), 1)):
            expected[:, slot] = ORACLES[name](block, 1)
        assert_same(kernel(torch.full_like(expected, 99), x, p=[*p, spacing]), expected)


@for_each(
    """uint32_t shape[] = {uint32_t(p[0]), uint32_t(p[1])};
    if (p[2] == 1) Reduce#<T, Pattern::Reduce::AR>(d, a, fresh<uint8_t>(32), shape, true);
    if (p[2] == 0) Reduce#<T, Pattern::Reduce::RA>(d, a, shape, true)""",
    ORACLES,
    ["float"],
)
def test_along_an_axis(name, type_name, kernel):
    rng = random.Random(name)
    for axis in (0, 1) * 4:
        rows, columns = rng.randint(1, 30), rng.randint(1, 300)
        x = random_tensor(rng, (rows, padded(columns, type_name)))
        expected = ORACLES[name](x[:, :columns], axis)
        assert_same(kernel(torch.zeros_like(expected), x, p=[rows, columns, axis]), expected, 1e-5, 1e-4)


@for_each(
    """const SoftMaxShapeInfo shape{uint32_t(p[0]), uint32_t(p[1]), uint32_t(p[0]), uint32_t(p[2])};
    if (p[3] == 0) SoftMax(d, a, SoftMaxTiling(), shape);
    if (p[3] == 1) SoftMax<T>(a, d, fresh<T>(512), a, fresh<uint8_t>(32), SoftMaxTiling(), shape);
    if (p[3] == 2) SoftMax<T, true>(a, fresh<T>(512), d, a, SoftMaxTiling(), shape)"""
)
def test_softmax(name, type_name, kernel):
    rng = random.Random(type_name)
    for _ in range(5):
        rows, columns = rng.randint(1, 20), rng.randint(1, 500)
        x = random_tensor(rng, (rows, padded(columns, type_name)), type_name)
        valid, shape = x[:, :columns].double(), [*x.shape, columns]
        rtol = 1e-3 if type_name == "half" else 1e-5
        assert_same(kernel(x, x, p=[*shape, 0])[:, :columns], valid.softmax(1), rtol, 1e-7)
        blocks, largest = x.new_zeros(rows, padded(1, type_name)), valid.amax(1, keepdim=True)
        assert_same(kernel(blocks, x, p=[*shape, 1]), (valid - largest).exp().sum(1, keepdim=True) + blocks, rtol)
        assert_same(kernel(blocks, x, p=[*shape, 2]), largest + blocks)


@for_each(
    """uint32_t to[] = {uint32_t(p[0]), uint32_t(p[1])}, row[] = {1, to[1]}, column[] = {to[0], 1};
    if (p[2] == 0) BroadCast<T, 2, 0>(d, a, to, row);
    if (p[2] == 1) Broadcast<T, 2, 1>(d, a, to, column, fresh<uint8_t>(32))""",
    types=["half", "float", "int8_t"],
)
def test_broadcast(name, type_name, kernel):
    rng = random.Random(type_name)
    rows, columns = rng.randint(2, 20), rng.randint(2, 99)
    for axis, x, shape in (
        (0, random_tensor(rng, (1, 96), type_name), (rows, 96)),
        (1, random_tensor(rng, (rows, 1), type_name), (rows, columns)),
    ):
        assert_same(kernel(x.new_zeros(shape), x, p=[*shape, axis]), x.expand(shape))


@for_each("Brcb(d, a, p[0], {uint16_t(p[1]), uint16_t(p[2])})")
def test_brcb(name, type_name, kernel):
    rng = random.Random(type_name)
    for _ in range(5):
        repeats, block_stride = rng.randint(1, 6), rng.randint(1, 3)
        repeat_stride = 8 * block_stride + rng.randint(0, 2)
        x = random_tensor(rng, (repeats, 8, 1), type_name)
        expected = x.new_zeros(repeats, repeat_stride, padded(1, type_name))
        expected[:, : 8 * block_stride : block_stride] = x
        assert_same(kernel(torch.zeros_like(expected), x, p=[repeats, block_stride, repeat_stride]), expected)


@for_each("Gather(d, a, ub<uint32_t>(2), sizeof(T), 77)")
def test_gather_takes_byte_offsets(name, type_name, kernel):
    rng = random.Random(type_name)
    x, index = random_tensor(rng, 300, type_name), torch.tensor(rng.choices(range(299), k=77))
    assert_same(kernel(x.new_zeros(77), x, (index * size_of(type_name)).int()), x[index + 1])


@for_each("PairReduceSum(d, a, p[0], p[1], p[2], 1, p[3])")
def test_pairs(name, type_name, kernel):
    rng, per_block = random.Random(type_name), 32 // size_of(type_name)
    for _ in range(5):
        repeats, pairs = rng.randint(1, 6), rng.randint(1, 4 * per_block)
        dst_stride, src_stride = rng.randint(1, 2), rng.randint(8, 10)
        x = random_tensor(rng, (repeats, src_stride * per_block), type_name)
        expected = x.new_zeros(repeats, dst_stride * 4 * per_block)
        expected[:, :pairs] = x[:, 0 : 2 * pairs : 2] + x[:, 1 : 2 * pairs : 2]
        assert_same(kernel(torch.zeros_like(expected), x, p=[repeats, 2 * pairs, dst_stride, src_stride]), expected)


@for_each(
    """RepeatReduceSum(d[3], a, 5, p[0], 0, 1, 1, 8); auto work = fresh<T>(256); T value, index;
    ReduceSum(work, a, work, 300); d.SetValue(0, GetAccVal<T>());
    WholeReduceMax(work, a, p[0], 5, 1, 1, 8); GetReduceMaxMinCount(value, index);
    d.SetValue(1, value); d.SetValue(2, int(opsmith::emulator::Scalar::of(index).bits))"""
)
def test_results_that_stay_in_registers(name, type_name, kernel):
    rng, lanes = random.Random(type_name), 256 // size_of(type_name)
    x, mask = small_integers(rng, (5, lanes), type_name), rng.randint(1, lanes)
    largest = x.float().masked_fill(torch.arange(lanes) >= mask, -torch.inf).flatten().max(0)
    expected = [x.flatten()[:300].sum(), *largest, *x[:, :mask].sum(1)]
    assert_same(kernel(x.new_zeros(8), x, p=[mask]), torch.tensor([float(value) for value in expected]))


@for_each("#(d, a, fresh<uint8_t>(64), #Params{uint32_t(p[0]), uint32_t(p[1]), uint32_t(p[2])})", ("Sum", "Mean"))
def test_rows(name, type_name, kernel):
    rng = random.Random(name)
    rows, columns = rng.randint(1, 20), rng.randint(1, 300)
    x = small_integers(rng, (rows, padded(columns, type_name)), type_name)
    expected = getattr(torch, name.lower())(x[:, :columns].double(), 1)
    assert_same(kernel(x.new_zeros(rows), x, p=[*x.shape, columns]), expected, 1e-6)


@for_each(
    "const uint32_t shape[] = {uint32_t(p[0]), 24}; Reduce#<T, Pattern::Reduce::RA>(d, a, shape, true)",
    ("Mean", "Prod"),
    ("float",),
)
def test_means_and_products(name, type_name, kernel):
    x = random_tensor(random.Random(name), (7, 24))
    assert_same(kernel(x.new_zeros(24), x, p=[7]), getattr(torch, name.lower())(x.double(), 0), 1e-5, 1e-6)


@for_each(
    """static constexpr CumSumConfig down{false, false, true}; const CumSumInfo info{uint32_t(p[0]), uint32_t(p[1])};
    if (p[2] == 0) CumSum<T, down>(d, d[p[0] * p[1]], a, info); else CumSum(d, d[p[0] * p[1]], a, info)"""
)
def test_running_sums(name, type_name, kernel):
    rng = random.Random(type_name)
    for axis in (0, 1):
        x = small_integers(rng, (rng.randint(1, 20), 16 * rng.randint(1, 9)), type_name)
        expected = torch.cat([x.double().cumsum(axis), x.double().cumsum(axis)[-1:]])
        assert_same(kernel(torch.zeros_like(expected).to(x.dtype), x, p=[*x.shape, axis]), expected)


# `a` holds two tiles, and `d` gets the result for the second, or for the first where there is no update.
@for_each(
    """const uint32_t m = p[0], k = p[1]; const SoftMaxShapeInfo shape{m, k, m, uint32_t(p[2])};
    auto sums = fresh<T>(16 * m), maxima = fresh<T>(16 * m), rescales = fresh<T>(16 * m), first = fresh<T>(m * k);
    if (p[3] == 0) LogSoftMax(d, sums, maxima, a, fresh<uint8_t>(64), {}, shape);
    if (p[3] > 0) SoftmaxFlashV2<T, false>(first, sums, maxima, a, rescales, sums, maxima, {}, shape);
    if (p[3] == 2) SoftmaxFlashV2<T, true>(d, sums, maxima, a[m * k], rescales, sums, maxima, {}, shape);
    if (p[3] == 1) SimpleSoftMax(d, sums, maxima, a, {}, shape);
    for (int i = 0; p[3] == 2 && i < m; ++i) {
      d.SetValue(i * k + k - 2, sums(i * 32 / sizeof(T))); d.SetValue(i * k + k - 1, rescales(i * 32 / sizeof(T)));
    }"""
)
def test_the_relatives_of_softmax(name, type_name, kernel):
    rng = random.Random(type_name)
    rows, columns = rng.randint(1, 9), rng.randint(1, 200)
    x = random_tensor(rng, (2, rows, padded(columns + 2, type_name)), type_name, 1)
    first, second = x[:, :, :columns].double()
    results = [kernel(torch.zeros_like(x[0]), x, p=[*x[0].shape, columns, form]) for form in range(3)]
    largest = torch.cat([first, second], 1).amax(1, keepdim=True)
    for actual, expected in (
        (results[0][:, :columns], first.softmax(1).log10()),
        (results[1][:, :columns], first.softmax(1)),
        (results[2][:, :columns], (second - largest).exp()),
        (results[2][:, -2], (torch.cat([first, second], 1) - largest).exp().sum(1)),
        (results[2][:, -1], (first.amax(1) - largest[:, 0]).exp()),
    ):
        assert_same(actual, expected, 3e-3 if type_name == "half" else 1e-5, 1e-6)
