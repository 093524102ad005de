"""What runs side by side on the chip: the pipes of a core, and the cores of a launch."""

import contextlib
import ctypes
import os
import re

import pytest
import torch
from emulator_harness import KernelFault, Kernels, runtime, take_notes

kernels = Kernels()
runtime.opsmith_device_limit_time.argtypes = [ctypes.c_double]
runtime.opsmith_device_too_big.restype = ctypes.c_char_p

SETUP = """auto g = gm<float>(0); auto x = fresh<float>(128), y = fresh<float>(128); TQue<TPosition::VECIN, 1> in;
TQue<TPosition::VECOUT, 1> out; pipe.InitBuffer(in, 1, 512); pipe.InitBuffer(out, 1, 512);
Duplicate(x, 1.0f, 128); Duplicate(y, 1.0f, 128); PipeBarrier<PIPE_ALL>();
#define FLAG(event) SetFlag<HardEvent::event>(0); WaitFlag<HardEvent::event>(0)
"""
RAW_FLAG = "set_flag(PIPE_MTE3, PIPE_V, EVENT_ID1); wait_flag(PIPE_MTE3, PIPE_V, EVENT_ID1)"
# Two calls that race, the event that the note must advise, and ways to order them, which go between the two.
RACES = [
    ("DataCopy(x, g, 64)", "Abs(y, x, 64)", "MTE2_V", ["FLAG(MTE2_V)", "x.GetValue(9)", "FLAG(MTE2_S)", "SyncAll()"]),
    ("Abs(y, x, 64)", "DataCopy(g, y, 64)", "V_MTE3", ["FLAG(V_MTE3)", "y.SetValue(0, 1)", "PipeBarrier<PIPE_ALL>()"]),
    ("Abs(y, x, 64)", "DataCopy(x[56], g, 64)", "V_MTE2", ["FLAG(V_MTE2)", "FLAG(V_MTE3); FLAG(MTE3_MTE2)"]),
    ("DataCopy(g, y, 64)", "Abs(y, x, 64)", "MTE3_V", ["FLAG(MTE3_V)", RAW_FLAG]),
    ("DataCopy(x, g, 64)", "DataCopy(g[64], x, 64)", "MTE2_MTE3", ["FLAG(MTE2_MTE3)"]),
    ("DataCopy(g, y, 64)", "DataCopy(x, g[60], 8)", "MTE3_MTE2", ["FLAG(MTE3_MTE2)"]),
    ("x = in.AllocTensor<float>(); DataCopy(x, g, 64)", "Abs(y, x, 64)", "MTE2_V", ["in.EnQue(x); in.DeQue<float>()"]),
    (
        "y = out.AllocTensor<float>(); Duplicate(y, 0.0f, 8); FLAG(V_MTE3); DataCopy(g, y, 8)",
        "Abs(y, x, 8)",
        "MTE3_V",
        ["out.FreeTensor(y); out.AllocTensor<float>()"],
    ),
]
# None of these orders a copy-in before a vector call.
NO_ORDER = ["PipeBarrier<PIPE_V>()", "PipeBarrier<PIPE_MTE2>()", "FLAG(V_MTE2)", "y.GetValue(0)"]
NO_ORDER.append("y = out.AllocTensor<float>(); out.EnQue(y); out.DeQue<float>()")
HARMLESS = [
    "Abs(y, x, 64); Abs(x, y, 64); y.SetValue(0, x.GetValue(0)); Abs(x, y, 64)",
    "DataCopy(x, g, 64); Abs(y, x[64], 64)",
    "DataCopy(g, x, 64); Abs(y, x, 64)",
    "DataCopy(x, g, {4, 1, 0, 3}); Abs(y, x[8], 24, 4, {1, 1, 4, 4})",
]


def ordered_by(first, between, second):
    return kernels.add(f"{SETUP}{first};\n{between};\n{second};")


@pytest.mark.parametrize(
    ("event", "kernel"),
    [(event, ordered_by(first, "", second)) for first, second, event, _ in RACES]
    + [("MTE2_V", ordered_by(RACES[0][0], between, RACES[0][1])) for between in NO_ORDER]
    + [("MTE2_V", ordered_by("DataCopy(x, g, {4, 1, 0, 3})", "", "Abs(y, x[8], 25, 3, {1, 1, 4, 4})"))],
)
def test_a_race_between_pipes_names_both_calls_and_the_cure(event, kernel):
    kernel(torch.zeros(128))
    [note] = take_notes()
    assert re.match(rf"snippet.cpp:7: \w+ lacks synchronisation.* at snippet.cpp:5 .*HardEvent::{event}>", note)


@pytest.mark.parametrize(
    "kernel",
    [pytest.param(ordered_by(a, cure, b), id=cure) for a, b, _, cures in RACES for cure in cures]
    + [pytest.param(ordered_by(code, "", ""), id=code) for code in HARMLESS],
)
def test_calls_that_are_ordered_or_apart_are_left_alone(kernel):
    kernel(torch.zeros(128))
    assert take_notes() == []


stores = kernels.add("for (int i = 0; i < p[0]; ++i) gm<float>(0).SetValue(GetBlockIdx() * p[0] + i, 1);")
stores_then_reads = kernels.add(
    """gm<float>(0).SetValue(GetBlockIdx(), 1);
    for (int i = 0; GetBlockIdx() == 0 && i < 40000; ++i) gm<float>(0).GetValue(0);"""
)
stores_in_turn = kernels.add(
    """for (int turn = 0; turn < 2; ++turn) {
      if (turn == GetBlockIdx()) gm<float>(0).SetValue(turn, 1);
      DataCacheCleanAndInvalid<float, CacheLine::SINGLE_CACHE_LINE>(gm<float>(0)); SyncAll();
    }"""
)


def test_of_cores_that_write_one_cache_line_only_one_keeps_its_stores():
    assert stores(torch.zeros(24), p=[8], blocks=3).tolist() == [0] * 8 + [1] * 16
    [note] = take_notes()
    assert "SetValue lost 32 bytes: block 1 of 3 wrote to the same 64-byte cache line" in note
    assert note.endswith("can pass here and fail on the chip [block 0 of 3]")


@pytest.mark.parametrize(
    ("kernel", "each"), [(stores, 16), (stores, 10001), (stores_then_reads, 1), (stores_in_turn, 1)]
)
def test_a_line_is_safe_if_no_two_cores_hold_it_at_once(kernel, each):
    assert kernel(torch.zeros(2 * each), p=[each], blocks=2).all()
    assert take_notes() == []


@pytest.fixture(params=[1, 3])
def threads(request, monkeypatch):
    monkeypatch.setenv("OPSMITH_EMULATOR_THREADS", str(request.param))
    before = len(os.listdir("/proc/self/task"))
    yield request.param
    # The kernel may take a moment to remove a thread that has been joined.
    assert any(len(os.listdir("/proc/self/task")) <= before for _ in range(10000))


# Enough work for a launch to call for more threads.
WORK = "for (int i = 0; i < 40000; ++i) gm<float>(1).GetValue(i);"
thread_ids = kernels.add(f"static thread_local char own; {WORK} gm<int64_t>(0)(GetBlockIdx()) = int64_t(&own);")
polling = kernels.add(
    """auto x = gm<int32_t>(0); const int me = GetBlockIdx();
    while (me + 1 < GetBlockNum() && x.GetValue(16 * (me + 1)) == 0) {}
    x.SetValue(16 * me, me + 1 < GetBlockNum() ? x.GetValue(16 * (me + 1)) + 1 : 1);"""
)
summing = kernels.add(
    f"""{WORK} auto x = fresh<int32_t>(512); Duplicate(x, 1, 512); PipeBarrier<PIPE_ALL>(); SetAtomicAdd<int32_t>();
    for (int i = 0; i < 50; ++i) DataCopy(gm<int32_t>(0), x, 512);
    SetAtomicNone(); SyncAll(gm<int32_t>(2), x); gm<int32_t>(0)(512 + GetBlockIdx()) = gm<int32_t>(0)(511);"""
)
late_faults = kernels.add(f"{WORK} if (GetBlockIdx() >= 30) Trap();")
late_deadlock = kernels.add(f"{WORK} if (GetBlockIdx() != 40) SyncAll();")


def test_a_big_launch_uses_more_threads_and_a_small_one_does_not(threads):
    x = torch.zeros(40000)
    assert min(threads, 2) <= len(thread_ids(torch.zeros(400).long(), x, blocks=400).unique()) <= threads
    assert len(thread_ids(torch.zeros(1).long(), x).unique()) == 1


def test_a_core_that_polls_lets_the_others_run(threads):
    assert polling(torch.zeros(5, 16, dtype=torch.int32), blocks=5)[:, 0].tolist() == [5, 4, 3, 2, 1]


def test_atomics_and_barriers_hold_across_threads(threads):
    result = summing(torch.zeros(560, dtype=torch.int32), torch.zeros(40000), torch.zeros(48, 8).int(), blocks=48)
    assert result.tolist() == [48 * 50] * 560


def test_the_report_does_not_depend_on_the_threads(threads):
    with pytest.raises(KernelFault, match=r"Trap .*block 30 of 48"):
        late_faults(torch.zeros(1), torch.zeros(40000), blocks=48)
    with pytest.raises(KernelFault, match=r"1 cores never reach barrier number 1.*block 0 of 48"):
        late_deadlock(torch.zeros(1), torch.zeros(40000), blocks=48)


@contextlib.contextmanager
def time_limit(seconds):
    runtime.opsmith_device_limit_time(seconds)
    try:
        yield
    finally:
        runtime.opsmith_device_limit_time(0)


sweep = kernels.add(
    """fresh<uint8_t>(GetBlockIdx() + 1 == GetBlockNum() ? p[0] : 32);
    for (int i = 0; i < 4000000; ++i) gm<float>(0).GetValue(i);"""
)
circling = kernels.add(
    "for (const int64_t end = GetSystemCycle() + 10000000; GetSystemCycle() < end;) gm<float>(0).GetValue(0);"
)


def test_a_launch_that_is_too_big_is_given_up_after_its_tiling_is_checked():
    x = torch.zeros(4_000_000)
    with time_limit(0.05):
        sweep(x, p=[32], blocks=60000)
        assert b"too big to emulate in time" in runtime.opsmith_device_too_big()
        with pytest.raises(KernelFault, match=r"overflows UB.*block 59999 of 60000"):
            sweep(x, p=[200_000], blocks=60000)
    with time_limit(60):
        sweep(x, p=[32])
        assert runtime.opsmith_device_too_big() is None


def test_a_launch_that_goes_in_circles_is_not_called_too_big():
    circling(torch.zeros(1))  # Compiles it.
    with time_limit(0.1):
        circling(torch.zeros(1))
        assert runtime.opsmith_device_too_big() is None


platform = kernels.add(
    """const platform_ascendc::PlatformAscendC chip; uint64_t l2 = 0; auto out = gm<int64_t>(0);
    chip.GetCoreMemSize(platform_ascendc::CoreMemType::L2, l2);
    out(0) = chip.GetCoreNumAic(), out(1) = chip.GetCoreNumAiv(), out(2) = l2 >> 20; SyncAll();"""
)


def test_the_chip_sets_the_cores():
    assert not runtime.opsmith_device_select_chip(b"Ascend310P3")
    assert platform(torch.zeros(3).long(), blocks=48).tolist() == [24, 48, 192]
    try:
        assert runtime.opsmith_device_select_chip(b"ascend910b4")
        assert platform(torch.zeros(3).long(), blocks=40).tolist() == [20, 40, 96]
        with pytest.raises(KernelFault, match="Only 40 of the 41 blocks"):
            platform(torch.zeros(3).long(), blocks=41)
    finally:
        runtime.opsmith_device_select_chip(b"Ascend910B2")
