"""Sorting, merging, gathering and transposing, against PyTorch."""

import random

import pytest
import torch
from emulator_harness import DTYPES, Kernels, assert_same, random_tensor, size_of

kernels = Kernels()
FLOATS = ("half", "float")


def for_each(body, types=FLOATS):
    cases = [(t, kernels.add(f"using T = {t}; auto d = ub<T>(0), a = ub<T>(1); {body};")) for t in types]
    return pytest.mark.parametrize(("type_name", "kernel"), cases, ids=types)


def with_ties(rng, shape, type_name):
    return random_tensor(rng, shape, scale=20).round().to(DTYPES[type_name])


# The result is the indices in order, and then the scores.
SORTING = """const int n = p[0]; auto order = d.ReinterpretCast<uint32_t>(); auto scores = d[n * 4 / sizeof(T)];
auto sorted = fresh<T>(GetSortLen<T>(n)), merged = fresh<T>(GetSortLen<T>(n)); LocalTensor<T> packed;
CreateVecIndex(order.ReinterpretCast<int32_t>(), 0, n); Concat(packed, a, merged, n / 16);"""


def unpack(result, count, type_name):
    return result[:count].long(), result[count:].view(DTYPES[type_name])[:count]


@for_each(
    SORTING
    + """if (p[1] == 0) Sort32(sorted, packed, order, n / 32);
    if (p[1] == 1) Sort<T, false>(sorted, packed, order, merged, n / 32);
    if (p[1] == 2) Sort<T, true>(sorted, packed, order, merged, n / 32);
    Extract(scores, order, sorted, n / 32)"""
)
def test_sorting_is_descending_and_stable(type_name, kernel):
    rng = random.Random(type_name)
    for form in (0, 1, 2, 2):
        count = 32 * rng.randint(1, 40)
        x = with_ties(rng, count, type_name)
        group = count if form == 2 else 32
        expected = x.view(-1, group).sort(descending=True, stable=True)
        order, scores = unpack(kernel(torch.zeros(2 * count, dtype=torch.int32), x, p=[count, form]), count, type_name)
        assert_same(scores, expected.values.flatten())
        assert_same(order, (expected.indices + torch.arange(0, count, group)[:, None]).flatten())


@for_each(
    SORTING
    + """Sort32(sorted, packed, order, n / 32);
    const uint32_t step = GetSortOffset<T>(32); const uint16_t lengths[] = {32, 32, 32, 32};
    const MrgSortSrcList<T> lists(sorted, sorted[step], sorted[2 * step], sorted[3 * step]);
    MrgSort(merged, lists, MrgSort4Info(lengths, false, (1 << p[1]) - 1, p[2]));
    Extract(scores, order, merged, n / 32)"""
)
def test_merging(type_name, kernel):
    rng = random.Random(type_name)
    for lists, repeats in ((2, 1), (3, 1), (4, 1), (4, rng.randint(2, 9))):
        group = 32 * lists
        x = with_ties(rng, (repeats, group), type_name)
        expected = x.sort(descending=True, stable=True)
        result = kernel(torch.zeros(2 * x.numel(), dtype=torch.int32), x, p=[x.numel(), lists, repeats])
        order, scores = unpack(result, x.numel(), type_name)
        assert_same(scores, expected.values.flatten())
        assert_same(order % group, expected.indices.flatten())


suspended_merge = kernels.add(
    """auto a = ub<float>(1); const uint16_t lengths[] = {uint16_t(p[0]), uint16_t(p[1]), 0, 0}; uint32_t taken[4];
    MrgSort<float, true>(fresh<float>(512), {a, a[2 * p[0]], a, a}, lengths, taken, 3, 1);
    uint16_t counts[4]; GetMrgSortResult(counts[0], counts[1], counts[2], counts[3]);
    for (int i = 0; i < 2; ++i) gm<int32_t>(0)(i) = taken[i], gm<int32_t>(0)(2 + i) = counts[i];"""
)


def test_a_suspended_merge_stops_when_a_list_runs_out():
    rng = random.Random(1)
    for _ in range(5):
        lists = [random_tensor(rng, rng.randint(1, 99)).sort(descending=True).values for _ in range(2)]
        last = max(scores[-1] for scores in lists)
        records = torch.cat(lists).repeat_interleave(2)
        counts = suspended_merge(torch.zeros(4, dtype=torch.int32), records, p=map(len, lists))
        assert counts.tolist() == 2 * [int((scores >= last).sum()) for scores in lists]


@for_each("Gather(d, a, ub<uint32_t>(2), 32, p[0], p[1], p[2])")
def test_gather_in_repeats(type_name, kernel):
    rng, size = random.Random(type_name), size_of(type_name)
    for _ in range(5):
        mask, repeats, stride = rng.randint(1, 256 // size), rng.randint(1, 4), rng.randint(8, 11)
        x = random_tensor(rng, 500, type_name)
        picks = random_tensor(rng, (repeats, 256 // size), "int32_t") % 400
        expected = x.new_zeros(repeats, stride * 32 // size)
        expected[:, :mask] = x[32 // size + picks[:, :mask].long()]
        assert_same(kernel(torch.zeros_like(expected), x, picks * size, p=[mask, repeats, stride]), expected)


@for_each("Gatherb(d, a, ub<uint32_t>(2), 3, {2, 16})")
def test_gather_blocks(type_name, kernel):
    rng = random.Random(type_name)
    x, picks = random_tensor(rng, (50, 32 // size_of(type_name)), type_name), random_tensor(rng, 24, "int32_t") % 50
    expected = torch.cat([x[picks.long()], torch.zeros_like(x[:24])], 1)
    assert_same(kernel(torch.zeros_like(expected), x, picks * 32), expected)


@for_each(
    """uint64_t kept = 0; const GatherMaskParams params(1, p[2], p[3], p[4]);
    if (p[0] > 0) GatherMask(d[16], a, uint8_t(p[0]), p[1] > 0, p[1], params, kept);
    using Bits = std::conditional_t<sizeof(T) == 2, uint16_t, uint32_t>;
    if (p[0] == 0) GatherMask(d[16], a, ub<Bits>(2), p[1] > 0, p[1], params, kept);
    d.SetValue(0, int(kept))"""
)
def test_gather_mask(type_name, kernel):
    rng, per_block = random.Random(type_name), 32 // size_of(type_name)
    for pattern in (*range(8), 0, 0):
        count, repeats, stride, bit_stride = (
            rng.choice([0, 70]),
            rng.randint(1, 5),
            rng.randint(9, 12),
            rng.randint(0, 1),
        )
        x, bits = random_tensor(rng, (repeats, stride * per_block), type_name), random_tensor(rng, (5, 32), "uint8_t")
        lane = torch.arange(count or 8 * per_block)
        built_in = [lane % 2 == 0, lane % 2 == 1, *(lane % 4 == i for i in range(4)), lane >= 0]
        given = (bits[torch.arange(repeats) * bit_stride][:, lane // 8] >> lane % 8) & 1 == 1
        kept = x[:, lane][built_in[pattern - 1].expand(repeats, -1) if pattern else given]
        result = kernel(x.new_zeros(1024), x, bits, p=[pattern, count, repeats, stride, bit_stride])
        assert result[0] == len(kept)
        assert_same(result[16:], torch.cat([kept, x.new_zeros(1008 - len(kept))]))


@for_each("Transpose(d, d)", ("half", "int16_t"))
def test_a_tile_is_transposed_in_place(type_name, kernel):
    x = random_tensor(random.Random(type_name), (16, 16), type_name)
    assert_same(kernel(x, x), x.T)


@for_each(
    """const auto type = p[3] ? TransposeType::TRANSPOSE_NHWC2NCHW : TransposeType::TRANSPOSE_NCHW2NHWC;
    Transpose(d, a, fresh<uint8_t>(4096), TransposeParamsExt(p[0], p[1], p[2], 32, type))""",
    ("int8_t", "half", "float"),
)
def test_channels_move_between_first_and_last(type_name, kernel):
    rng = random.Random(type_name)
    shape = [rng.randint(1, 3), rng.randint(2, 19), rng.randint(1, 3)]
    first = random_tensor(rng, (*shape, 32), type_name)
    last = first.permute(0, 2, 3, 1).contiguous()
    assert_same(kernel(torch.zeros_like(last), first, p=[*shape, 0]), last)
    assert_same(kernel(torch.zeros_like(first), last, p=[*shape, 1]), first)


# The usual recipe for a matrix of 16 rows, with each way to give the lists.
@for_each(
    """constexpr int per_block = 32 / sizeof(T); const int repeats = p[0] / per_block;
    LocalTensor<T> to[16], from[16]; uint64_t to_addresses[16], from_addresses[16]; auto lists = fresh<uint64_t>(32);
    for (int i = 0; i < 16; ++i) {
      to[i] = d[i * per_block], from[i] = a[i * p[0]];
      lists(i) = to_addresses[i] = to[i].GetPhyAddr(), lists(16 + i) = from_addresses[i] = from[i].GetPhyAddr();
    }
    const TransDataTo5HDParams params(false, false, repeats, repeats == 1 ? 0 : 16, repeats == 1 ? 0 : 1);
    if (p[1] == 0) TransDataTo5HD(to, from, params);
    if (p[1] == 1) TransDataTo5HD<T>(to_addresses, from_addresses, params);
    if (p[1] == 2) TransDataTo5HD<T>(lists, lists[16], params)"""
)
def test_block_lists_transpose_a_matrix(type_name, kernel):
    rng = random.Random(type_name)
    for form, repeats in enumerate((1, rng.randint(2, 9), rng.randint(2, 9))):
        x = random_tensor(rng, (16, repeats * 32 // size_of(type_name)), type_name)
        assert_same(kernel(x.new_zeros(x.T.shape), x, p=[x.shape[1], form]), x.T)


@for_each(
    """LocalTensor<T> to[16], from[16]; for (int i = 0; i < 16; ++i) to[i] = d[32 * i], from[i] = a[32 * i];
    TransDataTo5HD(to, from, {p[0] == 1, p[1] == 1, 1, 0, 0})""",
    ("int8_t",),
)
def test_bytes_are_transposed_half_a_block_at_a_time(type_name, kernel):
    x = random_tensor(random.Random(1), (16, 2, 16), type_name)
    for to, source in ((0, 0), (0, 1), (1, 0)):
        expected = torch.zeros_like(x)
        expected[:, to] = x[:, source].T
        assert_same(kernel(torch.zeros_like(x), x, p=[to, source]), expected)


# The host's calls run in the snippet.
sized_by_the_host = kernels.add(
    """const TensorShape shape({p[0]}); const platform_ascendc::PlatformAscendC chip;
    uint32_t most, least, copies, extra;
    GetLgammaMaxMinTmpSize(shape, 4, false, most, least); GetLgammaTmpBufferFactorSize(4, copies, extra);
    if (least > most || most > copies * 4 * p[0] + extra) Trap();
    auto x = fresh<float>(p[0]), records = fresh<float>(2 * p[0]); auto order = fresh<uint32_t>(p[0]);
    Lgamma(x, ub<float>(1), fresh<uint8_t>(least), p[0]); Duplicate(order, 0U, p[0]);
    Sort<float, true>(records, x, order, fresh<float>(GetSortTmpSize(chip, p[0], 4) / 4), p[0] / 32);
    Extract(ub<float>(0), order, records, p[0] / 32);"""
)


def test_the_scratch_sizes_that_a_host_is_told_are_enough():
    rng = random.Random(1)
    for _ in range(5):
        x = random_tensor(rng, 32 * rng.randint(1, 60)).abs() + 0.1
        expected = x.double().lgamma().sort(descending=True).values
        assert_same(sized_by_the_host(torch.zeros_like(x), x, p=[len(x)]), expected, 1e-5, 1e-5)
