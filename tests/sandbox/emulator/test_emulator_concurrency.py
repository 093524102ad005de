"""The cores of a launch, which run side by side, and the limit on their work."""

import contextlib
import os
import re

import pytest
import torch
from emulator_harness import KernelFault, Kernels, runtime, take_notes

kernels = Kernels()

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
    assert stores(torch.zeros(24), p=[8], blocks=3, hazards=True).tolist() == [0] * 8 + [1] * 16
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
def work_limit(seconds):
    assert runtime.opsmith_device_limit_work(0, seconds)
    try:
        yield
    finally:
        runtime.opsmith_device_limit_work(0, 0)


# Three quarters of the reads are of UB.
reads = kernels.add(
    """auto x = fresh<float>(8); x.SetValue(0, 0); auto g = gm<float>(0); for (int i = 0; i < p[0]; ++i) {
      for (int j = 0; j < 3; ++j) x.GetValue(0);
      g.GetValue(0);
    }"""
)
endless = {
    "Abs": kernels.add("auto x = fresh<float>(8); for (;;) Abs(x, x, 8);"),
    "SetFlag": kernels.add("for (;;) SetFlag<HardEvent::V_S>(0), WaitFlag<HardEvent::V_S>(0);"),
    "SyncAll": kernels.add("for (;;) SyncAll();"),
}


def test_the_same_work_passes_or_fails_the_limit_on_any_number_of_threads(threads):
    with work_limit(0):
        reads(torch.zeros(1), p=[20000], blocks=16)
        needed = runtime.opsmith_device_seconds_of_work()
    with work_limit(needed):
        reads(torch.zeros(1), p=[20000], blocks=16)
        with pytest.raises(KernelFault, match="ran out of time"):
            reads(torch.zeros(1))  # Launches share it.
    with work_limit(needed * 0.999), pytest.raises(KernelFault, match="ran out of time"):
        reads(torch.zeros(1), p=[20000], blocks=16)


def test_a_launch_past_the_limit_says_where_the_time_goes():
    with work_limit(0.02), pytest.raises(KernelFault, match="the emulator does in 0.02 s") as fault:
        reads(torch.zeros(1), p=[2**31 - 1])
    lines = re.findall(r"(\d+)% (\S+ [\w:]+)", str(fault.value))
    assert [name for _, name in lines] == [
        "snippet.cpp:2 LocalTensor::GetValue",
        "snippet.cpp:3 GlobalTensor::GetValue",
    ]
    assert [int(share) for share, _ in lines] == pytest.approx([75, 25], abs=3)


@pytest.mark.parametrize("call", endless)
def test_an_endless_loop_reaches_the_limit(call):
    with work_limit(0.01), pytest.raises(KernelFault, match=rf"Where the time goes: \d+% snippet.cpp:1 {call}"):
        endless[call](torch.zeros(1), blocks=2)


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
