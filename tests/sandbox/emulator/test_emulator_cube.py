"""The Matmul object and the cube unit's basic calls, against PyTorch."""

import random

import pytest
import torch
import torch.nn.functional as F
from emulator_harness import DTYPES, Kernels, assert_same, random_tensor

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
mm.SetLocalWorkspace(fresh<uint8_t>(32));
mm.SetSingleShape(min(tiling.singleCoreM, p[0] - first), p[1], p[2]);
mm.SetTensorA(gm<{0}>(1)[p[3] ? first : first * p[2]], p[3]);
mm.SetTensorB(gm<{0}>(2), p[4]);
mm.SetBias(gm<{1}>(3));
auto c = gm<{1}>(0)[first * p[1]];
if (p[5] < 2) mm.IterateAll(c, p[5]);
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
for (uint16_t i = 0; i < m16 / 16; ++i) {{
  LoadData(a2[i * 16 * strips * c0], a1, LoadData2DParams{{i, uint8_t(strips), uint16_t(m16 / 16)}});
}}
LoadData(b2, b1, LoadData2DParams{{0, uint8_t(strips * n16 / 16), 1}});
for (int i = 0; i < 2; ++i) Mmad(c, a2, b2, MmadParams(m, n, k, 0, false, i == 0));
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
LoadData3DParamsV2<half> window, plain;
for (auto& side : window.padList) side = 1;
window.l1H = 6, window.l1W = 8, window.channelSize = 32, window.filterH = window.filterW = 3;
window.mExtension = 48, window.kExtension = 288;
LoadData(a, image, window);
plain.l1H = 1, plain.l1W = plain.mExtension = 288, plain.channelSize = plain.kExtension = 16;
if (p[0] == 0) LoadData(b, weights, plain);
if (p[0] == 1) LoadData(b, weights, LoadData2DParams{0, 18, 1, 0, 0, true});
if (p[0] == 2) LoadDataWithTranspose(b, weights, {0, 18, 1, 0, 0});
Mmad(c, a, b, MmadParams(48, 16, 288, 0, false, true));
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
