"""Races between the blocks of a launch, in global memory."""

import re

import pytest
import torch
from emulator_harness import Kernels, reports

kernels = Kernels()

# `out` starts unwritten, and `in` counts up from 1. `flags` are zeros.
SETUP = """auto out = gm<float>(0), in = gm<float>(1); auto flags = gm<int32_t>(2);
auto x = fresh<float>(4096); auto word = fresh<int32_t>(8);
const int me = GetBlockIdx(), next = (me + 1) % GetBlockNum(), last = GetBlockNum() - 1;
auto wait = [] { PipeBarrier<PIPE_ALL>(); };
auto get = [&](auto from, int count) { wait(); DataCopy(x, from, count); wait(); };
auto set = [&](float value, int count = 4096) { wait(); Duplicate(x, value, count); wait(); };
auto raise = [&](int at, int value) { wait(); Duplicate(word, value, 8); wait(); DataCopy(flags[at], word, 8); };
auto peek = [&](int at) { wait(); DataCopy(word, flags[at], 8); wait(); return word.GetValue(0); };
auto exactly = [](int count) { return DataCopyExtParams(1, 4 * count, 0, 0, 0); };
set(me + 1);
"""
STORE, LOAD = "DataCopy(out[64 * me], x, 64); wait();", "DataCopy(x, out[64 * next], 64);"
HANDOVER = "if (me == 1) DataCopy(out, x, 512); wait(); {} if (me == 0) {{ {} get(out, 512); DataCopy(out, x[8], 8); }}"
CLEAR, ADD = (
    "set(0); if (me == 0) DataCopy(out, x, 64); set(1);",
    "SetAtomicAdd<float>(); DataCopy(out[8], x, 8);",
)
WRITES = r"1: DataCopy .* it writes byte {} .* DataCopy at snippet.cpp:1, on block \d of 4, .*DataCopyPad"
READS = r"2: DataCopy .* it reads byte \d+ .* DataCopy at snippet.cpp:1, on block \d of 4, stores. Put SyncAll"

RACY = {
    "rounded up": ("DataCopy(out[50 * me], x, 56);", WRITES.format(202)),
    "rounded up after many tiles": (
        "for (int i = 0; i < 100; ++i) DataCopy(out[798 * me + 8 * i], x, 8);",
        WRITES.format(r"\d+"),
    ),
    "rounded up after reading the tiling": ("in.GetValue(0); DataCopy(out[5 * me], x, 8);", WRITES.format(22)),
    "rounded up in each row": ("DataCopy(out[6 * me], x, {300, 1, 0, 3});", WRITES.format(26)),
    "a whole tile for a tail": ("DataCopy(out[3000 * me], x, 4096);", WRITES.format(r"\d+")),
    "one place": ("DataCopy(out, x, 8);", WRITES.format(2)),
    "after a barrier": ("SyncAll(); DataCopy(out, x, 8); SyncAll();", WRITES.format(2)),
    "a load of the next block's part": (f"{STORE}\n{LOAD}", READS),
    "a barrier too early": (f"SyncAll(); {STORE}\n{LOAD}", READS),
    "partial sums": (
        "DataCopy(out[8 * me], x, 8); wait();\nif (me == last) { DataCopy(x, out, 32); wait(); x.GetValue(0); }",
        READS,
    ),
    "a second round": (f"{STORE} SyncAll(); set(9); {STORE}\n{LOAD}", READS),
    "a sum that is being cleared": (f"{CLEAR}\n{ADD}", r"2: DataCopy .* adds to .* at snippet.cpp:1, .*SyncAll"),
    "a fill": (
        "if (me == 0) InitGlobalMemory(out, 4096, 0.0f);\nif (me == 1) DataCopy(out[2048], x, 64);",
        r"1: InitGlobalMemory .* DataCopy at snippet.cpp:2",
    ),
}
HONEST = {
    "exact tails": "DataCopyPad(out[50 * me], x, exactly(50));",
    "a tail moved back": "get(in[50 * me], 56); DataCopy(out[50 * me], x, 56);",
    "long equal overlaps": "get(in[1001 * me], 4096); DataCopy(out[1001 * me], x, 4096);",
    "equal overlaps in each row": "set(7); DataCopy(out[6 * me], x, {300, 1, 0, 3});",
    "columns side by side": "DataCopy(out[8 * me], x, {300, 1, 0, 3});",
    "the slack after the tensor": "set(0); x.SetValue(7, me); DataCopy(out[16384 - 4], x, 8);",
    "rims that are mended after a barrier": """DataCopy(out[50 * me], x, 56); SyncAll();
        DataCopyPad(out[50 * me], x, exactly(50));""",
    "the same last word": "DataCopy(out, x, 8); set(0); DataCopy(out, x, 16);",
    "atomic sums": f"{CLEAR} SyncAll(); {ADD}",
    "a rim of added zeros": """set(0); DataCopyPad(out[50 * me], x, exactly(50)); set(1, 50);
        SetAtomicAdd<float>(); DataCopy(out[50 * me], x, 56);""",
    "rims in place": "get(in[50 * me / 8 * 8], 256); DataCopyPad(in[50 * me], x, exactly(50));",
    "a prefetch in place": "get(in[64 * me], 64); DataCopy(in[64 * me], x, 64); get(in[64 * next], 64);",
    "rims in a second pass": "DataCopyPad(out[50 * me], x, exactly(50)); get(out[50 * me / 8 * 8], 256);",
    "a table that every block makes": "set(3); DataCopy(out, x, 64); get(out[8], 8);",
    "SyncAll": f"{STORE} SyncAll(); {LOAD}",
    "SyncAll through memory": f"{STORE} SyncAll(flags, word); {LOAD}",
    "a flag of mode 0": f"{STORE} CrossCoreSetFlag<0, PIPE_MTE3>(1); CrossCoreWaitFlag(1); {LOAD}",
    "scalar flags": HANDOVER.format("if (me == 1) flags.SetValue(0, 1);", "while (flags.GetValue(0) == 0) {}"),
    "copied flags": HANDOVER.format("if (me == 1) raise(0, 1);", "while (peek(0) == 0) {}"),
    "a scalar flag, polled by copies": HANDOVER.format("if (me == 1) flags(0) = 1;", "while (peek(0) == 0) {}"),
    "a copied flag, polled and reset": HANDOVER.format(
        "if (me == 1) raise(0, 1);", "while (flags.GetValue(0) == 0) {} raise(0, 0);"
    ),
    "a counter": f"{STORE} SetAtomicAdd<int32_t>(); raise(0, 1); SetAtomicNone(); while (peek(0) <= last) {{}} {LOAD}",
}

# One kernel has them all, and p[0] picks one. Each starts on line 1.
BODIES = {name: body for name, (body, _) in RACY.items()} | HONEST
CHOICES = (f"if (p[0] == {index}) {{\n#line 1\n{body}\n}}" for index, body in enumerate(BODIES.values()))
kernel = kernels.add(SETUP + "\n".join(CHOICES))


def unwritten(count):
    return torch.full((count,), -1, dtype=torch.int32).view(torch.float32)


def hazards_of(name):
    tensors = unwritten(16384), torch.arange(1.0, 16385), torch.zeros(64).int()
    kernel(*tensors, p=[list(BODIES).index(name)], blocks=4, hazards=True)
    return reports("hazards")


@pytest.mark.parametrize("name", RACY)
def test_a_race_between_blocks_names_both_calls_and_the_cure(name):
    [hazard] = hazards_of(name)
    assert re.match("snippet.cpp:" + RACY[name][1], hazard)


@pytest.mark.parametrize("name", HONEST)
def test_blocks_that_cannot_harm_each_other_are_left_alone(name):
    assert hazards_of(name) == []


# Enough work for a launch to call for more threads.
busy = kernels.add(
    f"""{SETUP} for (int i = 0; i < 300; ++i) set(me + 1);
    DataCopy(out[50 * me], x, 56); wait();
    DataCopy(x, out[50 * next + 16], 8);"""
)


def test_the_report_does_not_depend_on_the_threads(monkeypatch):
    found = []
    for threads in "1333":
        monkeypatch.setenv("OPSMITH_EMULATOR_THREADS", threads)
        busy(unwritten(2048), torch.zeros(1), torch.zeros(1), blocks=40, hazards=True)
        found.append(reports("hazards"))
    assert len(found[0]) == 2
    assert found == [found[0]] * 4


# Each cube core stores p[0] columns, 16 apart, and then signals its own vector cores.
tiles = kernels.add(
    """KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
    auto c = fresh<int32_t, TPosition::CO1>(512); auto g = gm<int32_t>(0); auto x = fresh<int32_t>(8);
    if ASCEND_IS_AIC {
      for (int i = 0; i < 512; ++i) c.SetValue(i, GetBlockIdx());
      Fixpipe(g[16 * GetBlockIdx()], c, FixpipeParamsV220(p[0], 16, 16, 64, false)); CrossCoreSetFlag<2, PIPE_FIX>(1);
    } else {
      CrossCoreWaitFlag(1); if (p[2]) { SyncAll(); } DataCopy(x, g[16 * ((GetBlockIdx() / 2 + p[1]) % 2)], 8);
    }"""
)


def test_a_flag_of_mode_2_does_not_order_blocks():
    tiles(torch.zeros(1024).int(), p=[16, 0], blocks=2)
    tiles(torch.zeros(1024).int(), p=[16, 1, 1], blocks=2)
    for options, words in ([16, 1], "DataCopy .* reads .* Fixpipe"), ([24, 0], "Fixpipe .* writes .* Fixpipe"):
        tiles(torch.zeros(1024).int(), p=options, blocks=2, hazards=True)
        assert re.search(words, reports("hazards")[0])
