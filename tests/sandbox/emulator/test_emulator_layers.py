"""Norms, top k, quantisation and int4b_t, with their host tiling, against PyTorch."""

import random

import pytest
import torch
import torch.nn.functional as F
from emulator_harness import DTYPES, KernelFault, Kernels, assert_same, pack_int4, random_tensor

kernels = Kernels()
TOLERANCE = {"half": 4e-3, "float": 1e-5}


def each_float(body):
    return pytest.mark.parametrize(("name", "kernel"), [(t, kernels.add(f"using T = {t};" + body)) for t in TOLERANCE])


def padded(tensor, multiple, value=float("nan")):
    return F.pad(tensor, (0, -tensor.shape[-1] % multiple), value=value)


@each_float("""
const ge::Shape whole({2, p[0], p[1]}), valid({2, p[0], p[2]});
uint32_t most = 0, least = 0;
optiling::RmsNormTiling made;
if (!GetRmsNormMaxMinTmpSize(whole, sizeof(T), most, least)) Trap();
if (p[3] < 2 && !GetRmsNormTilingInfo(whole, valid, least, sizeof(T), made)) Trap();
RmsNormTiling tiling;
made.SaveToBuffer(&tiling, made.GetDataSize());
if (p[3] == 0) RmsNorm<T>(ub<T>(0), ub<T>(1), ub<T>(2), fresh<uint8_t>(least), T(0.25f), tiling);
if (p[3] > 0) RmsNorm<T>(ub<T>(0), ub<T>(1), ub<T>(2), T(0.25f), tiling);""")
def test_rms_norm(name, kernel):
    rng = random.Random(name)
    for form, columns in enumerate([64, 37]):
        x, gamma = random_tensor(rng, (6, columns), name), random_tensor(rng, columns, name)
        rows = padded(x, 16)
        result = kernel(torch.zeros_like(rows), rows, padded(gamma, 16), p=[3, rows.shape[1], columns, form])
        expected = x.double() * (x.double().square().mean(1, keepdim=True) + 0.25).rsqrt() * gamma
        assert_same(result[:, :columns], expected, TOLERANCE[name], TOLERANCE[name])
    with pytest.raises(KernelFault, match="RmsNorm got 0 rows .* fill its tiling on the host"):
        kernel(rows, rows, gamma, p=[3, 48, 37, 2])


# The result has the 8 rows, then a row that starts with the means, and one with the variances or rstd.
@each_float("""
auto y = ub<T>(0), first = y[8 * 48], second = y[9 * 48];
uint32_t most = 0, least = 0;
if (p[0] == 0) {
  LayerNormTiling tiling;
  GetLayerNormMaxMinTmpSize(ge::Shape({2, 4, 48, 41}), sizeof(T), false, most, least);
  GetLayerNormNDTilingInfo(ge::Shape({2, 4, 48, 41}), most, sizeof(T), false, tiling);
  LayerNorm<T>(y, first, second, ub<T>(1), ub<T>(2), ub<T>(3), fresh<uint8_t>(most), T(0.25f), tiling);
} else {
  static constexpr LayerNormConfig no_beta{true};
  LayerNormSeparateTiling tiling;
  GetLayerNormMaxMinTmpSize(ge::Shape({8, 41}), sizeof(T), false, true, false, most, least);
  GetLayerNormNDTilingInfo(ge::Shape({8, 41}), least, sizeof(T), false, true, tiling);
  auto means = fresh<float>(8), rstd = fresh<float>(8);
  LayerNorm<T, T, false, no_beta>(y, means, rstd, ub<T>(1), ub<T>(2), ub<T>(3), 0.25f, {8, 41, 48}, tiling);
  for (int i = 0; i < 8; ++i) first.SetValue(i, means.GetValue(i)), second.SetValue(i, rstd.GetValue(i));
}""")
def test_layer_norm(name, kernel):
    rng = random.Random(name)
    x, gamma, beta = (random_tensor(rng, shape, name) for shape in [(8, 41), 41, 41])
    variance, mean = torch.var_mean(x.double(), 1, correction=0)
    for form, (bias, spread) in enumerate([(beta.double(), variance), (None, (variance + 0.25).rsqrt())]):
        result = kernel(x.new_zeros(10, 48), *(padded(t, 48, 0) for t in (x, gamma, beta)), p=[form])
        expected = F.layer_norm(x.double(), [41], gamma.double(), bias, 0.25)
        assert_same(result[:8, :41], expected, TOLERANCE[name], TOLERANCE[name])
        assert_same(result[8:, :8], torch.stack([mean, spread]), TOLERANCE[name], TOLERANCE[name])


# The values go to the first tensor, or with p[5] the indices.
@each_float("""
const int inner = p[0], k = p[2];
const auto mode = inner == 32 ? TopKMode::TOPK_NSMALL : TopKMode::TOPK_NORMAL;
const platform_ascendc::PlatformAscendC chip;
TopkTiling tiling;
uint32_t most = 0, least = 0;
if (!GetTopKMaxMinTmpSize(chip, inner, 3, false, true, mode, p[3], sizeof(T), most, least)) Trap();
if (!TopKTilingFunc(chip, inner, 3, k, sizeof(T), true, mode, p[3], tiling)) Trap();
auto values = p[5] ? fresh<T>(3 * 128) : ub<T>(0);
auto indices = p[5] ? ub<int32_t>(0) : fresh<int32_t>(3 * 128);
const TopKInfo info{3, inner, p[1]};
if (inner == 32) {
  constexpr auto small = TopKMode::TOPK_NSMALL;
  TopK<T, true, false, false, small>(values, indices, ub<T>(1), ub<int32_t>(2), {}, k, tiling, info, p[3]);
} else {
  auto scratch = fresh<uint8_t>(least);
  TopK<T, true, true>(values, indices, ub<T>(1), ub<int32_t>(2), ub<bool>(3), scratch, k, tiling, info, p[3]);
}""")
def test_top_k(name, kernel):
    rng = random.Random(name)
    for n, k, largest in [(100, 11, True), (70, 70, False), (29, 5, True), (32, 3, False)]:
        x = random_tensor(rng, (3, n), name).round()  # With ties, which keep their order.
        rows = padded(x, 32, float("-inf" if largest else "inf"))
        inner = rows.shape[1]
        labels = (torch.arange(inner, dtype=torch.int32) + 1000).repeat(3, 1)
        values, order = x.sort(dim=1, descending=largest, stable=True)
        indices = order + 1000
        if inner > 32:
            indices[1] = n
        for wants_indices, expected in enumerate([values, indices.int()]):
            pitch = k if inner == 32 else k + -k % (32 // expected.element_size())
            finished = torch.tensor([False, True, False])
            p = [inner, n, k, largest, 0, wants_indices]
            assert_same(kernel(expected.new_zeros(3, pitch), rows, labels, finished, p=p)[:, :k], expected[:, :k])
    with pytest.raises(KernelFault, match="needs 1 <= k <= n <= inner"):
        kernel(rows, rows, labels, finished, p=[32, 20, 21, 1])


@each_float("""
uint32_t most = 0, least = 0;
GetAscendQuantMaxMinTmpSize(ge::Shape({4, 32}), sizeof(T), most, least);
auto y = ub<int8_t>(0);
if (p[0] == 0) AscendQuant(y, ub<T>(1), fresh<uint8_t>(least), 20.1f, 0.9f, 128);
if (p[0] == 1) AscendQuant(y, ub<T>(1), ub<T>(2), T(3));
if (p[0] == 2) AscendQuant(y, ub<T>(1), fresh<uint8_t>(most), ub<T>(2), ub<T>(3), 32, 32, 128);""")
def test_quantisation_works_in_half(name, kernel):
    rng = random.Random(name)
    x, scales, offsets = (random_tensor(rng, shape, name, 8) for shape in [(4, 32), 32, 32])
    for form, pair in enumerate([(20.1, 0.9), (scales, 3), (scales, offsets)]):
        scale, offset = (torch.as_tensor(each).half() for each in pair)
        result = kernel(torch.zeros(4, 32, dtype=torch.int8), x, scales, offsets, p=[form])
        assert_same(result, (x.half() * scale + offset).round().clamp(-128, 127))


dequantise = kernels.add("""
if (p[0] == 0) AscendDequant(ub<bfloat16_t>(0), ub<int32_t>(1), ub<float>(2), DequantParams{4, 24, 20});
if (p[0] == 1) AscendDequant(ub<float>(0), ub<int32_t>(1), 0.5f, fresh<uint8_t>(256), {4, 24, 24});
if (p[0] == 2) AscendDequant(ub<half>(0), ub<int32_t>(1), ub<uint64_t>(2), {1, 96, 16});""")


def test_dequantisation():
    rng = random.Random(1)
    sums, scales = random_tensor(rng, (4, 24), "int16_t").int(), random_tensor(rng, 24, scale=0.1)
    assert_same(dequantise(torch.zeros(4, 32).bfloat16(), sums, scales, p=[0])[:, :20], (sums * scales)[:, :20])
    assert_same(dequantise(torch.zeros(4, 24), sums, p=[1]), sums * 0.5)
    # One long row counts as several, which share the scales.
    words = scales.view(torch.int32).long() & 0xFFFFFFFF | 1 << 46
    assert_same(dequantise(torch.zeros(6, 16).half(), sums, words, p=[2]), sums.view(6, 16) * scales[:16])


widen = kernels.add("""
using B = bfloat16_t;
const AntiQuantShapeInfo two{2, 64, 2, 64};
if (p[0] == 0) AscendAntiQuant<int8_t, half, false>(ub<half>(0), ub<int8_t>(1), ub<half>(2), ub<half>(3), 8, two);
if (p[0] == 1) AscendAntiQuant<int4b_t, B, true>(ub<B>(0), ub<int4b_t>(1), ub<B>(2), fresh<uint8_t>(256), 64);
if (p[0] == 2) AscendAntiQuant<int8_t, half, false>(ub<half>(0), ub<int8_t>(1), half(2), half(0.5f), 8);""")


def test_weights_widen_by_group():
    rng = random.Random(1)
    weights, zeros = random_tensor(rng, (8, 64), "int8_t"), torch.zeros(8, 64).half()
    offsets, scales = (random_tensor(rng, (2, 64), "half") for _ in range(2))
    expected = (weights.half() + offsets.repeat_interleave(4, 0)) * scales.repeat_interleave(4, 0)
    assert_same(widen(zeros, weights, offsets, scales, p=[0]), expected)
    scales = random_tensor(rng, (8, 2), "bfloat16_t")
    expected = (weights >> 4).float() * scales.repeat_interleave(32, 1)
    assert_same(widen(zeros.bfloat16(), pack_int4(weights >> 4), scales, p=[1]), expected)
    assert_same(widen(zeros, weights, p=[2]), (weights.half() + 2) * 0.5)


int4 = kernels.add("""
auto packed = fresh<int8_t>(192).ReinterpretCast<int4b_t>();
if (p[0] == 0) Cast(packed, ub<half>(1), RoundMode::CAST_RINT, p[1]);
if (p[0] == 1) Cast<int4b_t, half>(packed, ub<half>(1), RoundMode::CAST_FLOOR, 128, 3, {1, 1, 2, 8});
if (p[0] > 1) DataCopy(packed, gm<int4b_t>(1)[64], 384);
PipeBarrier<PIPE_ALL>();
if (p[0] < 2) DataCopy(gm<int4b_t>(0), packed, packed.GetSize());
if (p[0] == 2) packed.SetValue(4, gm<int4b_t>(1).GetValue(1)), packed.SetValue(7, packed[2].GetValue(1));
if (p[0] == 2) Cast(ub<half>(0), packed, RoundMode::CAST_NONE, 384);""")


def test_int4_is_cast_copied_and_indexed_two_to_a_byte():
    x, zeros = random_tensor(random.Random(1), 384, "half", 5), torch.zeros(192, dtype=DTYPES["int8_t"])
    assert_same(int4(zeros, x, p=[0, 384]), pack_int4(x.round().clamp(-8, 7)))
    assert_same(int4(zeros, x, p=[1]), pack_int4(x.floor().clamp(-8, 7)))
    with pytest.raises(KernelFault, match="needs an even count"):
        int4(zeros, x, p=[0, 383])
    levels = torch.arange(448) * 7 % 15 - 8
    expected = levels[64:].clone()
    expected[4], expected[7] = levels[1], expected[3]
    assert_same(int4(x, pack_int4(levels), p=[2]), expected)
