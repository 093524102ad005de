"""Copies, queues, task types and synchronisation between cores."""

import random
import signal
import subprocess
import sys

import pytest
import torch
from emulator_harness import RESOURCES, Kernels, assert_same, random_tensor, take_notes

kernels = Kernels()

PIPELINE = """
using T = {0};
TQue<TPosition::VECIN, 2> in;
TQue<TPosition::VECOUT, 0> out;
pipe.InitBuffer(in, 2, 64 * sizeof(T));
pipe.InitBuffer(out, 1, 64 * sizeof(T));
const int step = 64 * GetBlockNum();
const auto tile = [&](int at) {{ return DataCopyExtParams(1, min(64, p[0] - at) * sizeof(T), 0, 0, 0); }};
const auto fetch = [&](int at) {{
  if (at >= p[0]) return;
  auto x = in.AllocTensor<T>();
  DataCopyPad(x, gm<T>(1)[at], tile(at), {{}});
  in.EnQue(x);
}};
fetch(64 * GetBlockIdx());
for (int at = 64 * GetBlockIdx(); at < p[0]; at += step) {{
  fetch(at + step);
  LocalTensor<T> x = in.DeQue<T>(), y;
  out.AllocTensor<T>(y);
  DataCopy(y, x, AlignUp(min(64, p[0] - at), 32 / sizeof(T)));
  in.FreeTensor(x);
  out.EnQue(y);
  out.DeQue<T>(y);
  const TEventID id = GetTPipePtr()->FetchEventID(HardEvent::V_MTE3);
  SetFlag<HardEvent::V_MTE3>(id);
  WaitFlag<HardEvent::V_MTE3>(id);
  PipeBarrier<PIPE_ALL>();
  DataCopyPad(gm<T>(0)[at], y, tile(at));
  out.FreeTensor(y);
}}"""


@pytest.mark.parametrize(
    ("type_name", "kernel"),
    [(t, kernels.add(PIPELINE.format(t))) for t in ("int8_t", "half", "bfloat16_t", "float", "int64_t")],
)
def test_double_buffered_pipeline(type_name, kernel):
    rng = random.Random(type_name)
    for blocks in (1, 7, 100):
        x = random_tensor(rng, rng.randint(1, 9000), type_name)
        assert_same(kernel(torch.zeros_like(x), x, p=[len(x)], blocks=blocks), x)
        assert take_notes() == []


short_copy = kernels.add("for (int i = 0; i < 2; ++i) DataCopy(ub<float>(0), gm<float>(1), 13);")


def test_data_copy_rounds_down_and_says_so_once():
    assert short_copy(torch.zeros(13), torch.ones(13)).tolist() == [1] * 8 + [0] * 5
    assert take_notes() == [
        "snippet.cpp:1: DataCopy of 13 float elements (52 bytes) was rounded down to 32 bytes; use DataCopyPad"
        " [block 0 of 1]"
    ]


@pytest.mark.parametrize(
    "kernel",
    [
        kernels.add(f"DataCopy({d}<float>(0), {s}<float>(1), {{3, 2, 1, 4}});")
        for d, s in (("ub", "gm"), ("gm", "ub"), ("ub", "ub"))
    ],
)
def test_strides_are_gaps_in_blocks(kernel):
    x, expected = random_tensor(random.Random(1), (3, 24)), torch.zeros(3, 48)
    expected[:, :16] = x[:, :16]
    assert_same(kernel(torch.zeros(3, 48), x), expected)


pad_in = kernels.add(
    "DataCopyPad(ub<float>(0), gm<float>(1), DataCopyExtParams(2, 12, 8, 1, 0),"
    " DataCopyPadExtParams<float>(p[0], p[1], p[2], 9));"
)
pad_out = kernels.add("DataCopyPad(gm<float>(0), ub<float>(1), DataCopyExtParams(2, 12, 1, 8, 0));")


def test_padding():
    x = torch.arange(1.0, 11).view(2, 5)
    for options, left, filler in (([1, 2, 1], 2, 9), ([0, 2, 1], 2, torch.nan), ([1, 0, 0], 0, x[:, :1])):
        expected = torch.zeros(2, 16)
        expected[:, :8] = filler
        expected[:, left : left + 3] = x[:, :3]
        assert_same(pad_in(torch.zeros(2, 16), x, p=options), expected)
    rows = torch.arange(32.0).view(2, 16)
    assert_same(pad_out(torch.zeros(2, 5), rows), rows[:, :5] * (torch.arange(5) < 3))


ATOMIC = """using T = {1}; auto x = fresh<T>(32); DataCopy(x, gm<T>(1)[32 * GetBlockIdx()], 32);
PipeBarrier<PIPE_ALL>();
SetAtomic{0}<T>(); DataCopy(gm<T>(0), x, 32); InitSocState();
if (GetBlockIdx() == 1) DataCopy(gm<T>(0)[32], x, 32);"""


@pytest.mark.parametrize(
    ("type_name", "combine", "kernel"),
    [
        (t, combine, kernels.add(ATOMIC.format(name, t)))
        for name, combine in (("Add", torch.add), ("Max", torch.maximum), ("Min", torch.minimum))
        for t in ("float", "half", "bfloat16_t", "int32_t", "int8_t")
    ],
)
def test_atomics(type_name, combine, kernel):
    x = random_tensor(random.Random(type_name), (2, 32), type_name)
    ones = torch.ones_like(x)
    assert_same(kernel(ones, x, blocks=2), torch.stack([combine(combine(ones[0], x[0]), x[1]), x[1]]))


fresh_memory = kernels.add(
    """auto x = fresh<half>(16); gm<half>(0)(GetBlockIdx()) = x(0); x(0) = 1;
    gm<half>(0)(2) = gm<half>(0).GetValue(31);"""
)
views = kernels.add(
    """TBuf<> buffer; pipe.InitBuffer(buffer, 100); InitGlobalMemory(gm<int32_t>(0), 5, 7);
    buffer.GetWithOffset<float>(8, 64).SetValue(1, 1.0f);
    auto out = gm<int32_t>(0);
    out(0) = buffer.Get<float>()[16].ReinterpretCast<int32_t>()(1);
    out(1) = buffer.Get<half>().GetSize();
    out(2) = buffer.Get<half>(10)[3].GetSize();
    pipe.Reset();
    out(3) = fresh<uint8_t>(192 * 1024).GetSize();"""
)


def test_fresh_ub_and_allocation_slack_are_poisoned():
    assert fresh_memory(torch.zeros(3).half(), blocks=2).isnan().all()
    assert "into slack" in take_notes()[0]


def test_views_and_sizes():
    assert views(torch.zeros(6, dtype=torch.int32)).tolist() == [0x3F800000, 64, 7, 192 * 1024, 7, 0]


def test_host_code_cannot_read_device_memory():
    script = f"""import ctypes
allocate = ctypes.CDLL({str(RESOURCES / "libopsmith_emulator.so")!r}).opsmith_device_allocate
allocate.restype = ctypes.c_void_p
ctypes.string_at(allocate(ctypes.c_size_t(64)), 1)"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == -signal.SIGSEGV


IDENTITY = """{0}; auto row = gm<int64_t>(0)[(ASCEND_IS_AIC ? 24 : 0) + 4 * GetBlockIdx()];
row(0) += 1; row(1) = GetBlockNum(); row(2) = GetSubBlockIdx(); row(3) = GetSubBlockNum();"""


@pytest.mark.parametrize(
    ("cubes", "vectors", "kernel"),
    [(0, 1, kernels.add(IDENTITY.format(""))), (1, 0, kernels.add(IDENTITY.format("fresh<half, TPosition::A1>(16)")))]
    + [
        (cubes, vectors, kernels.add(IDENTITY.format(f"KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_{name})")))
        for name, cubes, vectors in (
            ("AIV_ONLY", 0, 1),
            ("AIC_ONLY", 1, 0),
            ("MIX_AIC_1_1", 1, 1),
            ("MIX_AIC_1_2", 1, 2),
        )
    ],
)
def test_each_core_of_a_task_type_runs_once(cubes, vectors, kernel):
    rows = kernel(torch.zeros(9, 4, dtype=torch.int64), blocks=3).tolist()
    assert rows[:6] == [[1, 3, i % vectors, vectors] if i < 3 * vectors else [0] * 4 for i in range(6)]
    assert rows[6:] == [[1, 3, 0, 1] if cubes else [0] * 4] * 3


ROTATE = """KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2); if ASCEND_IS_AIC return;
auto x = gm<float>(0); const int me = GetBlockIdx();
for (int round = 0; round < 3; ++round) {{ const float next = x((me + 1) % {1}); {0}; x(me) = next; {0}; }}"""


@pytest.mark.parametrize(
    ("blocks", "kernel"),
    [
        (24, kernels.add(ROTATE.format("SyncAll()", 48))),
        (24, kernels.add(ROTATE.format("CrossCoreSetFlag<0, PIPE_MTE3>(3); CrossCoreWaitFlag(3)", 48))),
        (1, kernels.add(ROTATE.format("CrossCoreSetFlag<1, PIPE_MTE3>(3); CrossCoreWaitFlag(3)", 2))),
    ],
)
def test_barriers_interleave_cores(blocks, kernel):
    x = torch.arange(2.0 * blocks)
    assert_same(kernel(x, blocks=blocks), x.roll(-3))


ping_pong = kernels.add(
    """KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
    auto x = gm<float>(0)[GetBlockIdx() / GetSubBlockNum()];
    for (int round = 0; round < 3; ++round) {
      if ASCEND_IS_AIC { CrossCoreWaitFlag(1); x(0) *= 10; CrossCoreSetFlag<2, PIPE_FIX>(2); }
      if ASCEND_IS_AIV { x(0) += 1; CrossCoreSetFlag<2, PIPE_MTE3>(1); CrossCoreWaitFlag(2); }
    }"""
)


def test_a_cube_core_waits_for_both_of_its_vector_cores():
    assert ping_pong(torch.zeros(30), blocks=30).tolist() == [2220] * 30


own_addresses = kernels.add(
    """LocalMemAllocator<> ub; ub.Alloc<half, 5>(); auto x = ub.Alloc<TPosition::VECIN, float>(p[0]);
    DataCopy(x, gm<float>(1), p[0]); PipeBarrier<PIPE_ALL>();
    DataCopy(gm<float>(0), LocalTensor<float>(TPosition::VECOUT, 32, p[0]), p[0]);"""
)
shared_pools = kernels.add(
    """TBufPool<TPosition::VECCALC> first, second; TBuf<> a, b; fresh<half>(99); LocalTensor<float> rest;
    pipe.InitBufPool(first, 4096); pipe.InitBufPool(second, 4096, first); first.InitBuffer(a, 4096);
    DataCopy(a.Get<float>(), gm<float>(1), p[0]); first.Reset(); second.InitBuffer(b, 4096);
    const uint32_t shape[] = {uint32_t(p[0] / 8), 8}; PopStackBuffer<float, TPosition::VECCALC>(rest);
    rest.SetShapeInfo(ShapeInfo(2, shape)); if (rest.GetLength() != 192 * 1024 - 4096 - 224) Trap();
    DataCopy(gm<float>(0), b.Get<float>(), GetShapeSize(rest.GetShapeInfo()));"""
)


@pytest.mark.parametrize("kernel", [own_addresses, shared_pools])
def test_two_tensors_can_name_the_same_bytes(kernel):
    x = random_tensor(random.Random(1), 8 * 77)
    assert_same(kernel(torch.zeros_like(x), x, p=[len(x)]), x)
    assert take_notes() == []


scalars = kernels.add(
    """auto x = fresh<float>(8); SetPadValue(7.0f); auto out = gm<int64_t>(0);
    DataCopyPad(x, gm<float>(1), DataCopyExtParams(1, 4, 0, 0, 0), {false, 0, 1, 0});
    out(0) = ScalarCast<float, int32_t, RoundMode::CAST_CEIL>(x(0)), out(1) = x(1), out(2) = ScalarCountLeadingZero(9);
    out(3) = ScalarGetCountOfValue<0>(9), out(4) = ScalarGetSFFValue<1>(40), out(5) = CeilDivision(9, 4);
    printf("%d %.1f %.2f|", 3, x(0), half(0.25f)); DumpTensor(x, 5, 2); DumpAccChkPoint(out, 6, 1, 2);
    std::fflush(stdout);"""
)


def test_scalar_helpers_and_printing(capfd):
    assert scalars(torch.zeros(6).long(), torch.tensor([2.5])).tolist() == [3, 7, 60, 62, 3, 3]
    assert capfd.readouterr().out.splitlines() == [
        "3 2.5 0.25|snippet.cpp:5: DumpTensor desc=5, float: 2.5, 7 [block 0 of 1]",
        "snippet.cpp:5: DumpAccChkPoint desc=6, int64_t: 7, 60 [block 0 of 1]",
    ]


settings_undone = kernels.add(
    """auto out = gm<float>(0); out.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
    fresh<uint8_t>(190000); pipe.Destroy(); TPipe second; TQue<TPosition::VECIN, 1> queue;
    second.InitBuffer(queue, 1, 190000); auto x = queue.AllocTensor<float>(); Duplicate(x, 1.0f, 128);
    SetMaskCount(); SetVectorMask<float>(3); SetMaskNorm(); Adds<float, false>(x, x, 1.0f, MASK_PLACEHOLDER, 2, {});
    ResetMask(); Muls<float, false>(x, x, 3.0f, MASK_PLACEHOLDER, 1, {}); PipeBarrier<PIPE_ALL>();
    InitOutput(out[128], 120, 5.0f); PipeBarrier<PIPE_ALL>();
    SetAtomicAdd<float>(); DisableDmaAtomic(); DataCopy(out, x, 128); queue.FreeTensor(x); queue.FreeAllEvent();"""
)


def test_masks_atomics_and_the_pipe_can_be_reset():
    repeat = [2] * 3 + [1] * 61
    expected = [3 * value for value in repeat] + repeat + [5] * 120 + [9] * 8
    assert settings_undone(torch.full((256,), 9.0)).tolist() == expected


workspaces = kernels.add(
    """KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2); if ASCEND_IS_AIC return;
    auto out = gm<int64_t>(0); GM_ADDR start = tensors[0]; SetSysWorkspace(start);
    out(0) = GetSysWorkSpacePtr() - start, out(1) = GetUserWorkspace(start) - start, out(2) = GetTaskRation();"""
)


def test_the_users_workspace_follows_the_systems():
    assert workspaces(torch.ones(3).long()).tolist() == [0, 16 << 20, 2]
