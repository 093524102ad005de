"""Matrices in the NZ format, outside global memory, of int4b_t or quantised: through Matmul and Fixpipe."""

import random

import pytest
import torch
from emulator_harness import KernelFault, Kernels, assert_same, pack_int4, random_tensor

kernels = Kernels()
M, N, K = 48, 64, 96
A, B = (random_tensor(random.Random(seed), shape, "half").round() for seed, shape in enumerate([(M, K), (K, N)]))
C = A.float() @ B.float()


def to_nz(matrix, width=16):
    return matrix.view(len(matrix), -1, width).transpose(0, 1).contiguous()


def matmul(a, b, c, body):
    """One vector core multiplies, with a tiling that went through a host's buffer."""
    types = ", ".join("MatmulType<TPosition::{}, CubeFormat::{}, {}>".format(*each.split()) for each in (a, b, c))
    return kernels.add(f"""
matmul_tiling::MatmulApiTiling tiler;
tiler.SetShape({M}, {N}, p[0] ? p[0] : {K}), tiler.SetFixSplit(32, 32), tiler.EnableBias(true);
optiling::TCubeTiling made;
TCubeTiling tiling;
tiler.GetTiling(made), made.SaveToBuffer(&tiling, made.GetDataSize());
Matmul<{types}> mm;
REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &tiling);
if (GetBlockIdx() > 0) return;
{body}""")


all_nz = matmul(
    "GM NZ half",
    "GM NZ half",
    "GM NZ float",
    """
mm.SetTensorA(gm<half>(1), p[1]), mm.SetTensorB(gm<half>(2), p[1]);
if (p[1]) mm.IterateAll(gm<float>(0), 2);
while (!p[1] && mm.Iterate()) mm.GetTensorC(gm<float>(0));""",
)


def test_nz_operands_and_result():
    zeros = torch.zeros(N // 16, M, 16)
    assert_same(all_nz(zeros, to_nz(A), to_nz(B)), to_nz(C))
    assert_same(all_nz(zeros, to_nz(A.T.contiguous()), to_nz(B.T.contiguous()), p=[0, 1]), to_nz(C.relu()))


in_ub = matmul(
    "VECOUT ND half",
    "GM ND half",
    "VECIN ND float",
    """
auto a = ub<half>(1);
a.SetSize(p[1]);
mm.SetTensorA(a), mm.SetTensorB(gm<half>(2)), mm.SetBias(ub<float>(3));
Duplicate(a, half(0), a.GetSize());
if (p[2] == 0) mm.IterateAll(ub<float>(0));
if (p[2] == 1) mm.Iterate<false>();
for (int tile = 0; p[2] == 1 && tile < 4; ++tile) mm.GetTensorC<false>(ub<float>(0)[tile * 1024], 0, true);""",
)


def test_operands_in_ub_are_copied_when_they_are_set():
    bias = torch.arange(N).float()
    expected = A[:, :90].float() @ B[:90].float() + bias
    assert_same(in_ub(torch.zeros(M, N), A[:, :90], B, bias, p=[90, M * 90, 0]), expected)
    tiles = in_ub(torch.zeros(4, 32, 32), A[:, :90], B, bias, p=[90, M * 90, 1])
    assert_same(torch.cat([tiles[2], tiles[3, :16]]), expected[:, 32:])
    with pytest.raises(KernelFault, match="IterateAll overruns its UB buffer: A"):
        in_ub(torch.zeros(M, N), A, B, bias, p=[90, M * 80, 0])


in_l1 = matmul(
    "TSCM NZ half",
    "GM ND half",
    "VECIN NZ float",
    f"""
TSCM<TPosition::GM> queue;
pipe.InitBuffer(queue, 1, {M * K * 2});
auto a = queue.AllocTensor<half>();
const Nd2NzParams layout(1, {M}, {K}, 0, {K}, {M}, 1, 0);
if (p[1] == 0) DataCopy(a, gm<half>(1), layout);
if (p[1] == 1) DataCopy(a, ub<half>(1), layout);
if (p[1] == 2) DataCopy(a, ub<half>(1), {M * K});
queue.EnQue(a);
auto c = fresh<float>({M * N});
mm.SetTensorA(queue.DeQue<half>()), mm.SetTensorB(gm<half>(2)), mm.IterateAll(c);
DataCopy(gm<float>(0), c, Nz2NdParamsFull(1, {M}, {N}, 1, {M}, {N}, 1));""",
)


def test_an_operand_in_l1_and_an_nz_result_in_ub():
    for form, a in enumerate([A, A, to_nz(A)]):
        assert_same(in_l1(torch.zeros(M, N), a, B, p=[0, form]), C)


OPERANDS = "mm.SetTensorA(gm<{0}>(1)), mm.SetTensorB(gm<{0}>(2));"
of_int4 = matmul(
    "GM ND int4b_t", "GM ND int4b_t", "GM ND int32_t", OPERANDS.format("int4b_t") + "mm.IterateAll(gm<int32_t>(0));"
)
to_int8 = matmul(
    "GM ND half",
    "GM ND half",
    "GM ND int8_t",
    OPERANDS.format("half") + "if (p[1]) mm.SetQuantVector(gm<uint64_t>(3)); mm.IterateAll(gm<int8_t>(0));",
)
SCALES, OFFSETS = 2.0 ** -(torch.arange(N) % 3), torch.arange(N) - 32
WORDS = SCALES.view(torch.int32).long() | (OFFSETS & 0x1FF) << 37 | 1 << 46


def quantised(sums):
    return ((sums * SCALES).round() + OFFSETS).clamp(-128, 127).to(torch.int8)


def test_int4_operands_and_a_quantised_result():
    a, b = A.clamp(-8, 7), B.clamp(-8, 7)
    assert_same(of_int4(torch.zeros(M, N).int(), pack_int4(a), pack_int4(b)), a.float() @ b.float())
    assert_same(to_int8(torch.zeros(M, N, dtype=torch.int8), A, B, WORDS, p=[0, 1]), quantised(C))
    with pytest.raises(KernelFault, match="needs SetQuantScalar or SetQuantVector"):
        to_int8(torch.zeros(M, N, dtype=torch.int8), A, B, WORDS)


# Both operands are 16 rows of one block, which is a fractal in every layout.
fixpipe = kernels.add(f"""
auto a = fresh<int8_t, TPosition::A2>(512), b = fresh<int8_t, TPosition::B2>(2048);
auto c = fresh<int32_t, TPosition::CO1>(16 * {N});
auto staged = fresh<int8_t, TPosition::A1>(16 * {N});
auto words = staged.ReinterpretCast<uint64_t>();
LoadData(a, gm<int8_t>(1), LoadData2DParams(0, 1, 1, 0, 0, false, 0));
LoadData(b, gm<int8_t>(2), LoadData2DParams(0, 4, 1, 0, 0, false, 0));
DataCopy(words, gm<uint64_t>(3), {N});
PipeBarrier<PIPE_ALL>();
Mmad(c, a.ReinterpretCast<int4b_t>(), b.ReinterpretCast<int4b_t>(), MmadParams(16, {N}, 64, 0, false, true));
PipeBarrier<PIPE_ALL>();
if (p[0] == 0) Fixpipe<int32_t, int32_t, CFG_NZ>(gm<int32_t>(0), c, FixpipeParamsV220({N}, 16, 16, 32, false));
if (p[0] == 1) Fixpipe(gm<int8_t>(0), c, words, FixpipeParamsV220({N}, 16, 16, {N}, false, VREQ8, 0, 1, 0, 0, 0));
if (p[0] == 2) {{
  SetFixPipeConfig(words);
  DataCopy(staged, c, DataCopyCO12DstParams({N}, 16, 16, 16, VREQ8, 0, false, false));
  PipeBarrier<PIPE_ALL>();
  DataCopy(gm<int8_t>(0), staged, 16 * {N});
}}
if (p[0] == 3) Fixpipe(gm<int8_t>(0), c, FixpipeParamsV220({N}, 16, 16, {N}, false));""")


def test_fixpipe_to_nz_to_bytes_and_to_l1():
    a, b = A[:16, :64].clamp(-8, 7), B[:64].T.clamp(-8, 7)
    sums, operands = a.float() @ b.float().T, (pack_int4(a), pack_int4(b), WORDS)
    zeros = torch.zeros(16, N, dtype=torch.int8)
    assert_same(fixpipe(to_nz(zeros.int()), *operands, p=[0]), to_nz(sums))
    assert_same(fixpipe(zeros, *operands, p=[1]), quantised(sums))
    assert_same(fixpipe(to_nz(zeros, 32), *operands, p=[2]), to_nz(quantised(sums), 32))
    with pytest.raises(KernelFault, match="wrong quantPre"):
        fixpipe(zeros, *operands, p=[3])
