"""What lies beneath AscendC's tensors: intrinsics, raw addresses, task types, and what each kind of core skips."""

import pytest
import torch
from emulator_harness import KernelFault, Kernels, assert_same, reports, take_notes

kernels = Kernels()

# Each block takes 128 elements, at addresses that count from the start of UB.
intrinsics = kernels.add("""
auto x = (__ubuf__ float*)get_imm(0), y = (__ubuf__ float*)get_imm(512);
auto halves = (__ubuf__ half*)get_imm(p[0]);
if (block_idx != get_block_idx() || get_block_num() != 2) Trap();
set_mask_norm(), set_vector_mask(-1, -1);
copy_gm_to_ubuf(x, (__gm__ float*)tensors[1] + block_idx * 128, 0, 1, 16, 0, 0);
set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0), wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
vector_dup(y, 3, 1, 1, 1, 8, 8), DuplicateImpl(y + 64, 3.0f, 64);
vmul(y, y, x, 2, 1, 1, 1, 8, 8, 8);
set_mask_count(), AscendCUtils::SetMask<float>(0, 100);
vabs(y, y, 1, 1, 1, 8, 8);
vadds(y, y, 0.5f, 1, 1, 1, 8, 8);
vconv_f322f16(halves, y, 1, 1, 1, 4, 8);
pipe_barrier(PIPE_ALL);
copy_ubuf_to_gm_align_b16((__gm__ half*)tensors[0] + block_idx * 100, halves, 0, 1, 200, 0, 0, 0, 0);""")


def test_intrinsics_work_on_addresses_and_are_checked():
    x, zeros = torch.randn(2, 128), torch.zeros(2, 100).half()
    assert_same(intrinsics(zeros, x, p=[1024], blocks=2), (3 * x).abs()[:, :100] + 0.5)
    assert take_notes() == []
    for address, words in [(1028, "misaligned"), (196576, "overruns its UB"), (1 << 20, "not in UB")]:
        with pytest.raises(KernelFault, match=f"vconv_f322f16 .*{words}"):
            intrinsics(zeros, x, p=[address], blocks=2)


placed = kernels.add("""
SetSyncBaseAddr(0);
const DataCopyExtParams row(1, 52, 0, 0, 0);
auto first = fresh<float>(64), second = fresh<float>(64);
DataCopyPadGm2UBImpl((__ubuf__ float*)second.GetPhyAddr(), (__gm__ float*)tensors[1], row, {});
TBuffAddr place;
place.logicPos = static_cast<uint8_t>(TPosition::VECCALC), place.bufferAddr = second.GetPhyAddr();
LocalTensor<float> same, moved;
same.SetAddr(place), moved.SetAddr(place), moved.InitBuffer(0, 16);
if (p[0]) PipeBarrier<PIPE_ALL>();
Muls<float, float>(moved, same, 2.0f, 13);
PipeBarrier<PIPE_ALL>();
DataCopyPadUB2GMImpl((__gm__ float*)tensors[0], (__ubuf__ float*)first.GetPhyAddr(), row);""")


def test_tensors_placed_by_address_share_memory_and_its_races():
    x = torch.randn(13)
    assert_same(placed(torch.zeros(13), x, p=[1]), 2 * x)
    assert take_notes() == []
    with pytest.raises(KernelFault, match="before the DataCopyPadGm2UBImpl"):
        placed(torch.zeros(13), x, p=[0])


unknown_type = kernels.add("KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV); gm<int32_t>(0).SetValue(0, GetSubBlockNum());")
type_by_macro = kernels.add("""
#define MIXED KERNEL_TYPE_MIX_AIC_1_2
KERNEL_TASK_TYPE_DEFAULT(MIXED);
if (GetBlockIdx() == 1) gm<int32_t>(0).SetValue(0, GetSubBlockNum());""")


def test_an_unknown_task_type_counts_as_none_with_a_note():
    assert unknown_type(torch.zeros(1).int()).item() == 1
    [note] = reports("warnings")
    assert "names KERNEL_TYPE_AIV, which is no task type of A2" in note
    assert type_by_macro(torch.zeros(1).int()).item() == 2
    assert take_notes() == []


# Vector code with no guard, which the cube core runs too.
unguarded = kernels.add("""
KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_1);
auto index = fresh<int32_t>(8);
DataCopy(index, gm<int32_t>(1), 8);
if ASCEND_IS_AIV SetFlag<HardEvent::MTE2_V>(0);
WaitFlag<HardEvent::MTE2_V>(0);
index.SetValue(1, 5);
gm<int32_t>(0).SetValue(ASCEND_IS_AIC ? 16 : 0, 100 + index.GetValue(0) + index.GetValue(1));
if ASCEND_IS_AIC ffts_cross_core_sync(PIPE_FIX, 1 | 2 << 4 | 9 << 8);
if ASCEND_IS_AIV wait_flag_dev(9);""")


def test_a_cube_core_reads_zeros_from_ub_and_skips_vector_flags():
    assert unguarded(torch.zeros(32).int(), torch.full([8], 7).int())[[0, 16]].tolist() == [112, 100]


renamed = kernels.add("""
ReduceRepeat<ReduceType::MAX>(ub<float>(0), ub<float>(1), 64, 2, 1, 1, 8, ReduceOrder::ORDER_ONLY_VALUE);
ReduceDataBlock<ReduceType::SUM>(ub<float>(0)[8], ub<float>(1), 64, 1, 1, 1, 8);
ReducePairElem<ReduceType::SUM>(ub<float>(0)[16], ub<float>(1), 64, 1, 1, 1, 8);
ReduceSum(fresh<float>(8), ub<float>(1), fresh<float>(8), 128);
ub<float>(0).SetValue(2, GetReduceRepeatSumSpr<float>());""")


def test_the_reductions_by_their_newer_names():
    x = torch.arange(128.0).view(2, 64) * 37 % 101
    parts = [x.amax(1), x.sum()[None], torch.zeros(5), x[0].view(8, 8).sum(1), x[0].view(32, 2).sum(1)]
    assert_same(renamed(torch.zeros(48), x), torch.cat(parts))


# The device compiler takes all of these, whichever of them runs.
by_type = kernels.add("""
const uint32_t from[] = {2, 1}, to[] = {2, 8};
if (p[0] == 0) Broadcast<int32_t, 2, 1>(ub<int32_t>(0), ub<int32_t>(1), to, from);
if (p[0] == 1) And(ub<uint8_t>(0), ub<uint8_t>(0), ub<uint8_t>(1), 32);
if (p[0] == 2) Gather(ub<int64_t>(0), ub<int64_t>(0), ub<uint32_t>(1), 0, 4);
if (p[0] == 3) SetAtomicAdd<uint8_t>();""")


def test_types_that_only_the_documentation_lacks():
    x = torch.arange(16).int() + 1
    assert_same(by_type(torch.zeros(2, 8).int(), x, p=[0]), x[:2, None].expand(2, 8))
    assert_same(by_type(torch.full([16], 6).int(), x, p=[1]), x & 6)
    with pytest.raises(KernelFault, match="Gather of int64_t does not work on A2"):
        by_type(x, x, p=[2])
    with pytest.raises(KernelFault, match="SetAtomicAdd supports only"):
        by_type(x, p=[3])
