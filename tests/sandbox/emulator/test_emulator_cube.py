"""The Matmul object and the cube unit's basic calls, against PyTorch."""

import random

import pytest
import torch
import torch.nn.functional as F
from emulator_harness import DTYPES, KernelFault, Kernels, assert_same, random_tensor

kernels = Kernels()
TYPES = [("half", "float"), ("half", "half"), ("bfloat16_t", "bfloat16_t"), ("float", "float"), ("int8_t", "int32_t")]
RTOL = {"half": 1e-3, "bfloat16_t": 1e-2, "float": 1e-5, "int32_t": 0}

# Each of the two vector cores takes half of the rows.
MATMUL = """
using In = MatmulType<TPosition::GM, CubeFormat::ND, {0}, true>;
matmul::Matmul<In, In, MatmulType<TPosition::GM, CubeFormat::ND, {1}>> mm;
TCubeTiling tiling;
tiling.M = p[0], tiling.N = tiling.singleCoreN = p[1], tiling.Ka = tiling.Kb = tiling.singleCoreK = p[2];
tiling.singleCoreM = (p[0] + 1) / 2, tiling.baseM = 16, tiling.baseN = 32, tiling.isBias = 1;
tiling.iterateOrder = p[3];
REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &tiling);
if (GetSysWorkSpacePtr() == nullptr) return;
const int first = GetBlockIdx() * tiling.singleCoreM;
mm.SetLocalWorkspace(fresh<uint8_t>(32)); mm.SetWorkspace(gm<{1}>(3)); SetHF32Mode(false);
mm.SetSingleShape(min(tiling.singleCoreM, p[0] - first), p[1], p[2]);
mm.SetTensorA(gm<{0}>(1)[p[3] ? first : first * p[2]], p[3]);
mm.SetTensorB(gm<{0}>(2), p[4]);
mm.SetBias(gm<{1}>(3));
auto c = gm<{1}>(0)[first * p[1]];
if (p[5] < 2) mm.IterateAll(c, p[5]), mm.WaitIterateAll();
while (p[5] == 2 && mm.Iterate()) mm.GetTensorC(c);
mm.End();"""


@pytest.mark.parametrize(("source", "target", "kernel"), [(s, t, kernels.add(MATMUL.format(s, t))) for s, t in TYPES])
def test_matmul_object(source, target, kernel):
    rng = random.Random(source + target)
    for case in range(12):
        m, n, k = rng.randint(2, 70), rng.randint(1, 600), rng.randint(1, 200)
        flip_a, flip_b, form = case & 1, case >> 1 & 1, case // 4
        a, b = random_tensor(rng, (m, k), source, 1), random_tensor(rng, (k, n), source, 1)
        bias = random_tensor(rng, n, source).to(DTYPES[target])
        expected = a.double() @ b.double() + bias + (form == 1)
        result = kernel(
            bias.new_ones(m, n), a.T if flip_a else a, b.T if flip_b else b, bias, p=[m, n, k, flip_a, flip_b, form]
        )
        assert_same(result, expected, 2 * RTOL[target], 10 * RTOL[target])


# c = relu(2 a·bᵀ). b in L1's Nz layout is already in L0B's order.
MMAD = """
using T = {0}; using Sum = std::conditional_t<sizeof(T) == 1, int32_t, float>;
const uint16_t m = p[0], n = p[1], k = p[2], c0 = 32 / sizeof(T);
const uint16_t m16 = AlignUp(m, 16), n16 = AlignUp(n, 16), strips = DivCeil(k, c0);
auto a1 = fresh<T, TPosition::A1>(m16 * strips * c0), a2 = fresh<T, TPosition::A2>(m16 * strips * c0);
auto b1 = fresh<T, TPosition::B1>(n16 * strips * c0), b2 = fresh<T, TPosition::B2>(n16 * strips * c0);
auto c = fresh<Sum, TPosition::CO1>(m16 * n16);
DataCopy(a1, gm<T>(1), Nd2NzParams{{1, m, k, 0, k, m16, 1, 0}});
DataCopy(b1, gm<T>(2), Nd2NzParams{{1, n, k, 0, k, n16, 1, 0}});
PipeBarrier<PIPE_ALL>();
for (uint16_t i = 0; i < m16 / 16; ++i) {{
  LoadData(a2[i * 16 * strips * c0], a1, LoadData2DParams{{i, uint8_t(strips), uint16_t(m16 / 16)}});
}}
LoadData(b2, b1, LoadData2DParams{{0, uint8_t(strips * n16 / 16), 1}});
PipeBarrier<PIPE_ALL>();
for (int i = 0; i < 2; ++i) Mmad(c, a2, b2, MmadParams(m, n, k, 0, false, i == 0)), PipeBarrier<PIPE_ALL>();
FixpipeParamsV220 out(n, m, m16, n, true);
if (sizeof({1}) == 2) out.quantPre = std::is_same_v<{1}, half> ? F322F16 : F322BF16;
Fixpipe(gm<{1}>(0), c, out);"""


@pytest.mark.parametrize(("source", "target", "kernel"), [(s, t, kernels.add(MMAD.format(s, t))) for s, t in TYPES])
def test_mmad(source, target, kernel):
    rng = random.Random(source + target)
    for _ in range(5):
        m, n, k = (rng.randint(2, 90) for _ in range(3))
        a, b = random_tensor(rng, (m, k), source, 1), random_tensor(rng, (n, k), source, 1)
        result = kernel(torch.zeros(m, n, dtype=DTYPES[target]), a, b, p=[m, n, k])
        assert_same(result, (2 * a.double() @ b.double().T).relu(), RTOL[target], 10 * RTOL[target])


# A 3x3 convolution of a 6x8 image with 32 channels, padded by 1, to 16 channels.
CONVOLUTION = """
auto image = fresh<half, TPosition::A1>(48 * 32), a = fresh<half, TPosition::A2>(48 * 288);
auto weights = fresh<half, TPosition::B1>(288 * 16), b = fresh<half, TPosition::B2>(288 * 16);
auto c = fresh<float, TPosition::CO1>(48 * 16);
DataCopy(image, gm<half>(1), 48 * 32);
DataCopy(weights, gm<half>(2), 288 * 16);
PipeBarrier<PIPE_ALL>();
LoadData3DParamsV2<half> window, plain;
for (auto& side : window.padList) side = 1;
window.l1H = 6, window.l1W = 8, window.channelSize = 32, window.filterH = window.filterW = 3;
window.mExtension = 48, window.kExtension = 288;
static constexpr IsResetLoad3dConfig keeps_window{false, true};
if (p[0] > 0) LoadData(a, image, window);
SetFmatrix(6, 8, window.padList, FmatrixMode::FMATRIX_LEFT), window.l1H = window.l1W = 1;
if (p[0] == 0) LoadData<half, keeps_window>(a, image, window);
plain.l1H = 1, plain.l1W = plain.mExtension = 288, plain.channelSize = plain.kExtension = 16;
if (p[0] == 0) LoadData(b, weights, plain);
if (p[0] == 1) LoadData(b, weights, LoadData2DParams{0, 18, 1, 0, 0, true});
if (p[0] == 2) LoadDataWithTranspose(b, weights, {0, 18, 1, 0, 0});
PipeBarrier<PIPE_ALL>(); Mmad(c, a, b, MmadParams(48, 16, 288, 0, false, true)); PipeBarrier<PIPE_ALL>();
Fixpipe(gm<float>(0), c, FixpipeParamsV220(16, 48, 48, 16, false));"""
convolution = kernels.add(CONVOLUTION)


@pytest.mark.parametrize("weight_load", range(3))
def test_convolution_through_load_data(weight_load):
    rng = random.Random(1)
    image, weights = random_tensor(rng, (32, 6, 8), "half", 1), random_tensor(rng, (16, 32, 3, 3), "half", 1)
    blocked_image = image.view(2, 16, 6, 8).permute(0, 2, 3, 1)
    blocked_weights = weights.view(16, 2, 16, 3, 3).permute(1, 3, 4, 2, 0)
    expected = F.conv2d(image.double(), weights.double(), padding=1).view(16, 48).T
    assert_same(convolution(torch.zeros(48, 16), blocked_image, blocked_weights, p=[weight_load]), expected, 1e-5, 1e-4)


# The tiling library runs in the snippet, where a host would have run it.
TILED = """
using namespace matmul_tiling; MultiCoreMatmulTiling library{platform_ascendc::PlatformAscendC()}; TCubeTiling t;
library.SetDim(p[3]); library.SetShape(p[0], p[1], p[2]); library.SetOrgShape(p[0], p[1], p[2]);
library.SetFixSplit(p[4], p[4]);
if (library.GetTiling(t) == -1 || t.usedCoreNum > p[3]) Trap();
using In = MatmulType<AscendC::TPosition::GM, ::CubeFormat::ND, float>; Matmul<In, In, In> mm;
REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &t);
if (GetBlockIdx() >= t.usedCoreNum) return;
const int down = Ceil(t.M, t.singleCoreM), m = GetBlockIdx() % down * t.singleCoreM;
const int n = GetBlockIdx() / down * t.singleCoreN;
mm.SetTail(min(t.singleCoreM, t.M - m), min(t.singleCoreN, t.N - n));
mm.SetTensorA(gm<float>(1)[m * t.Ka]); mm.SetTensorB(gm<float>(2)[n]);
while (mm.Iterate()) mm.GetTensorC(gm<float>(0)[m * t.N + n], 1);"""
tiled = kernels.add(TILED)


def test_the_hosts_tiling_covers_the_product_once():
    rng = random.Random(1)
    for _ in range(12):
        m, n, k, cores = rng.randint(1, 400), rng.randint(1, 400), rng.randint(1, 40), rng.randint(1, 48)
        a, b = random_tensor(rng, (m, k), scale=1), random_tensor(rng, (k, n), scale=1)
        result = tiled(torch.zeros(m, n), a, b, p=[m, n, k, cores, rng.choice([-1, 32])], blocks=24)
        assert_same(result, a.double() @ b.double(), 1e-5, 1e-4)
    with pytest.raises(KernelFault, match="Trap"):
        tiled(torch.zeros(m, n), a, b, p=[m, n, k, cores, 256])  # A tile of 256 x 256 floats is twice L0C.


constant = kernels.add("""using In = MatmulType<TPosition::GM, CubeFormat::ND, float>;
static constexpr MatmulApiStaticTiling tiling = [] {
  auto made = GetMatmulApiTiling<In, In, In, In>(GetMMConfig<MatmulConfigMode::CONFIG_MDL>({32, 32, 24, 16, 16, 8}));
  made.depthA1 = 2 * (made.stepKa = made.singleCoreK / made.baseK), made.iterateOrder = 1;
  return made;
}();
static_assert(tiling.depthA1 == 6 && tiling.cfg.doMultiDataLoad && !tiling.cfg.enUnitFlag && CFG_NORM.doNorm);
Matmul<In, In, In, In, tiling> mm;
REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, (TCubeTiling*)nullptr);
mm.SetTensorA(gm<float>(1)); mm.SetTensorB(gm<float>(2));
for (int i = 0; mm.Iterate(); ++i) mm.GetTensorC(gm<float>(0)[i * 256], 0, true);""")


def test_a_constant_tiling_may_be_changed_before_it_is_used():
    rng = random.Random(1)
    a, b = random_tensor(rng, (32, 24), scale=1), random_tensor(rng, (24, 32), scale=1)
    tiles_along_rows = (a.double() @ b.double()).view(2, 16, 2, 16).transpose(1, 2)
    assert_same(constant(torch.zeros(2, 2, 16, 16), a, b), tiles_along_rows, 1e-5, 1e-4)


fixed_split = kernels.add(
    """matmul_tiling::MatmulApiTiling library; TCubeTiling t; library.SetShape(40, 1, 64); auto out = gm<int32_t>(0);
    out(0) = library.SetFixSplit(p[0], p[1]); out(1) = library.GetTiling(t); out(2) = t.baseM, out(3) = t.baseN;"""
)


@pytest.mark.parametrize(
    ("asked", "status", "chosen"),
    [([32, 16], 0, [32, 16]), ([-1, -1], 0, [48, 16]), ([32, 1], -1, [32, 16]), ([20, 0], -1, [48, 16])],
)
def test_a_split_of_partial_fractals_is_refused_and_the_tiling_goes_on_without_it(asked, status, chosen):
    assert fixed_split(torch.ones(4).int(), p=asked).tolist() == [status, 0, *chosen]


SHAPED = """TCubeTiling t; t.M = t.singleCoreM = p[0], t.N = t.singleCoreN = p[1], t.Ka = t.Kb = t.singleCoreK = p[2];
using In = MatmulType<TPosition::GM, CubeFormat::ND, {0}, false, LayoutMode::NORMAL>;
MatmulImpl<In, In, MatmulType<TPosition::GM, CubeFormat::ND, {1}>> mm; mm.SetSubBlockIdx(0); mm.Init(&t, &pipe);
mm.SetTensorA(gm<{0}>(1)); mm.SetTensorB(gm<{0}>(2));"""
batched = kernels.add(
    SHAPED.format("float", "float")
    + """if (p[5]) mm.IterateBatch(gm<float>(0), p[3], p[4], false);
    else { mm.SetBatchNum(p[3], p[4]); mm.IterateBatch(gm<float>(0), false, 0, false); }"""
)
dequantised = kernels.add(
    SHAPED.format("int8_t", "half")
    + "if (p[3]) mm.SetQuantVector(gm<uint64_t>(3)); else mm.SetQuantScalar(gm<uint64_t>(3)(0));"
    + "mm.IterateAll(gm<half>(0));"
)


def test_batches():
    rng = random.Random(1)
    for form, (of_a, of_b) in enumerate([(3, 3), (4, 2), (1, 5)]):
        m, n, k = (rng.randint(1, 40) for _ in range(3))
        a, b = random_tensor(rng, (of_a, m, k), scale=1), random_tensor(rng, (of_b, k, n), scale=1)
        count = max(of_a, of_b)
        expected = a.repeat_interleave(count // of_a, 0).double() @ b.repeat_interleave(count // of_b, 0).double()
        assert_same(batched(torch.zeros(count, m, n), a, b, p=[m, n, k, of_a, of_b, form]), expected, 1e-5, 1e-4)


def scales_and_words(rng, count):
    scales = (random_tensor(rng, count).abs() / 1000).bfloat16().float()
    return scales, scales.view(torch.int32).long() | 1 << 46


def test_matmul_dequantises():
    rng = random.Random(1)
    m, n, k = (rng.randint(2, 60) for _ in range(3))
    a, b = random_tensor(rng, (m, k), "int8_t"), random_tensor(rng, (k, n), "int8_t")
    scales, words = scales_and_words(rng, n)
    for by_column, factor in enumerate([scales[0], scales]):
        result = dequantised(torch.zeros(m, n).half(), a, b, words, p=[m, n, k, by_column])
        assert_same(result, a.double() @ b.double() * factor, 1e-3)


# 16 x 32 x 16 of int8_t, where B is all threes. Tensor 2 is the bias and tensor 3 the scales.
bias_and_scales = kernels.add(
    """auto a1 = fresh<int8_t, TPosition::A1>(512), a = fresh<int8_t, TPosition::A2>(512);
    auto b = fresh<int16_t, TPosition::B2>(256); auto c = fresh<int32_t, TPosition::CO1>(256);
    auto bias1 = fresh<int32_t, TPosition::C1>(16), bias = fresh<int32_t, TPosition::C2>(16);
    auto words1 = fresh<uint64_t, TPosition::C1>(16), words = fresh<uint64_t, TPosition::C2PIPE2GM>(16);
    DataCopy(a1, gm<int8_t>(1), 512); DataCopy(bias1, gm<int32_t>(2), 16); DataCopy(words1, gm<uint64_t>(3), 16);
    PipeBarrier<PIPE_ALL>();
    LoadData(a, a1, LoadData2DParams{0, 1, 1}); InitConstValue(b, {1, 1, 0, 0x0303});
    DataCopy(bias, bias1, {1, 1, 0, 0}); DataCopy(words, words1, {1, 1, 0, 0});
    PipeBarrier<PIPE_ALL>();
    Mmad(c, a, b.ReinterpretCast<int8_t>(), bias, MmadParams(16, 16, 32, 0, true, false));
    PipeBarrier<PIPE_ALL>();
    FixpipeParamsV220 out(16, 16, 16, 16, false);
    out.quantPre = p[0] ? VDEQF16 : DEQF16, out.deqScalar = gm<uint64_t>(3)(0);
    SetFixPipeConfig(words); Fixpipe(gm<half>(0), c, out);"""
)


def test_mmad_with_a_bias_and_fixpipe_with_scales():
    rng = random.Random(1)
    a, bias = random_tensor(rng, (16, 32), "int8_t"), random_tensor(rng, 16, "int16_t").int()
    scales, words = scales_and_words(rng, 16)
    for by_column, factor in enumerate([scales[0], scales]):
        result = bias_and_scales(torch.zeros(16, 16).half(), a, bias, words, p=[by_column])
        assert_same(result, (3 * a.double().sum(1, keepdim=True) + bias) * factor, 1e-3)
