"""Races between the pipes of a core, and between the cube and vector cores of a block."""

import re

import pytest
import torch
from emulator_harness import KernelFault, Kernels, reports, take_notes

kernels = Kernels()

FLAGS = """
#define FLAG(event) SetFlag<HardEvent::event>(0); WaitFlag<HardEvent::event>(0)
#define STEP(number) if (p[0] != number)
"""
VECTOR = """auto g = gm<float>(0); auto x = fresh<float>(128), y = fresh<float>(128); TQue<TPosition::VECIN, 1> in;
TQue<TPosition::VECOUT, 1> out; pipe.InitBuffer(in, 1, 512); pipe.InitBuffer(out, 1, 512);
Duplicate(x, 1.0f, 128); Duplicate(y, 1.0f, 128); PipeBarrier<PIPE_ALL>();"""
RAW_FLAG = "set_flag(PIPE_MTE3, PIPE_V, EVENT_ID1); wait_flag(PIPE_MTE3, PIPE_V, EVENT_ID1)"
# None of these orders a copy-in before a vector call.
NO_ORDER = ["PipeBarrier<PIPE_V>()", "PipeBarrier<PIPE_MTE2>()", "FLAG(V_MTE2)", "y.GetValue(0)"]
NO_ORDER.append("y = out.AllocTensor<float>(); out.EnQue(y); out.DeQue<float>()")
FAULT, HAZARD = "Any card loses this race", "This can pass here and fail on the chip"
# Two calls that race, how badly, what the report must advise, and ways to order them, which go between the two.
RACES = [
    (
        "DataCopy(x, g, 64)",
        "Abs(y, x, 64)",
        FAULT,
        "MTE2_V",
        ["FLAG(MTE2_V)", "x.GetValue(9)", "FLAG(MTE2_S)", "SyncAll()"],
    ),
    ("DataCopy(x, g, {4, 1, 0, 3})", "Abs(y, x[8], 25, 3, {1, 1, 4, 4})", FAULT, "MTE2_V", []),
    (
        "x = in.AllocTensor<float>(); DataCopy(x, g, 64)",
        "Abs(y, x, 64)",
        FAULT,
        "MTE2_V",
        ["in.EnQue(x); in.DeQue<float>()"],
    ),
    ("DataCopy(x, g, 64)", "DataCopy(g[64], x, 64)", FAULT, "MTE2_MTE3", ["FLAG(MTE2_MTE3)"]),
    ("DataCopy(x, g, 64); FLAG(MTE2_V); Abs(y, x, 64)", "DataCopy(g[64], y, 64)", FAULT, "V_MTE3", ["FLAG(V_MTE3)"]),
    ("DataCopy(x, g, 64); x.GetValue(0); Abs(y, x, 64)", "DataCopy(g[64], y, 64)", HAZARD, "V_MTE3", []),
    ("Abs(y, x, 64)", "DataCopy(g, y, 64)", HAZARD, "V_MTE3", ["y.SetValue(0, 1)", "PipeBarrier<PIPE_ALL>()"]),
    ("Abs(y, x, 64)", "DataCopy(x[56], g, 64)", HAZARD, "V_MTE2", ["FLAG(V_MTE2)", "FLAG(V_MTE3); FLAG(MTE3_MTE2)"]),
    ("DataCopy(x, g, 64)", "Abs(x, y, 64)", HAZARD, "MTE2_V", []),
    ("DataCopy(g, y, 64)", "Abs(y, x, 64)", HAZARD, "MTE3_V", ["FLAG(MTE3_V)", RAW_FLAG, "g.GetValue(0)"]),
    ("DataCopy(g, y, 64)", "DataCopy(x, g[60], 8)", HAZARD, "MTE3_MTE2", ["FLAG(MTE3_MTE2)"]),
    (
        "y = out.AllocTensor<float>(); Duplicate(y, 0.0f, 8); FLAG(V_MTE3); DataCopy(g, y, 8)",
        "Abs(y, x, 8)",
        HAZARD,
        "MTE3_V",
        ["out.FreeTensor(y); out.AllocTensor<float>()"],
    ),
    ("DataCopy(x, g, 64)", "DataCopy(x[56], g, 8)", HAZARD, "PIPE_MTE2", ["PipeBarrier<PIPE_MTE2>()"]),
    (
        "DataCopy(g, x, 8); SetAtomicAdd<float>()",
        "DataCopy(g[4], y, 8)",
        HAZARD,
        "PIPE_MTE3",
        ["PipeBarrier<PIPE_MTE3>()", "FLAG(MTE3_V); FLAG(V_MTE3)"],
    ),
]
HARMLESS = [
    "Abs(y, x, 64); Abs(x, y, 64); y.SetValue(0, x.GetValue(0)); Abs(x, y, 64)",
    "DataCopy(x, g, 64); Abs(y, x[64], 64)",
    "DataCopy(g, x, 64); Abs(y, x, 64)",
    "DataCopy(x, g, {4, 1, 0, 3}); Abs(y, x[8], 24, 4, {1, 1, 4, 4})",
    "DataCopy(x[8], g, 8); Brcb(x, y, 1, {2, 16})",
    "DataCopy(g[5], y, 8); DataCopy(x, g, 8)",  # A copy-in of 5 elements, rounded up.
    "DataCopy(g, x, 16); DataCopy(g[12], y, 8)",  # A tail that repeats some values.
    "SetAtomicAdd<float>(); DataCopy(g, x, 8); DataCopy(g, y, 8)",
    "Cast(x, x.ReinterpretCast<half>()[128], RoundMode::CAST_NONE, 128)",
]


def sequence(first, between, second):
    """The two calls are on lines 1 and 3. p[0] picks one of the lines `between`, from 1, or none."""
    choices = " ".join(f"if (p[0] == {number}) {{ {code}; }}" for number, code in enumerate(between, 1))
    return kernels.add(f"{VECTOR}{FLAGS}#line 1\n{first};\n{choices}\n{second};")


def race_of(kernel, *tensors, choice=0):
    """The fault, or else the first hazard."""
    try:
        kernel(*tensors, p=[choice], hazards=True)
    except KernelFault as fault:
        return str(fault)
    return reports("hazards")[0]


@pytest.mark.parametrize(
    ("kernel", "severity", "advice", "cures"),
    [pytest.param(sequence(a, cures, b), *rest, cures, id=f"{a}; {b}") for a, b, *rest, cures in RACES],
)
def test_a_race_names_both_calls_and_the_cure(kernel, severity, advice, cures):
    report = race_of(kernel, torch.arange(128.0))
    assert re.match(rf"snippet.cpp:3: \w+ lacks synchronisation.* at snippet.cpp:1\b.*[<:]{advice}>", report)
    assert severity in report
    for choice, cure in enumerate(cures, 1):
        kernel(torch.arange(128.0), p=[choice])
        assert take_notes() == [], cure


not_ordered = sequence("DataCopy(x, g, 64)", NO_ORDER, "Abs(y, x, 64)")
harmless = sequence("", HARMLESS, "")


@pytest.mark.parametrize("code", NO_ORDER)
def test_other_flags_and_barriers_are_no_cure(code):
    assert "HardEvent::MTE2_V>" in race_of(not_ordered, torch.zeros(128), choice=NO_ORDER.index(code) + 1)


@pytest.mark.parametrize("code", HARMLESS)
def test_calls_that_cannot_harm_each_other_are_left_alone(code):
    harmless(torch.zeros(128), p=[HARMLESS.index(code) + 1])
    assert take_notes() == []


# Twice, c = 2 a·aᵀ for 16 x 16 halves. p[0] leaves out the step of that number, and p[1] asks for unit flags.
PRODUCT = """
DataCopy(l1, gm<half>(1), Nd2NzParams{{1, 16, 16, 0, 16, 16, 1, 0}});
STEP(1) {{ {0}; }}
LoadData(a, l1, LoadData2DParams{{0, 1, 1}}); LoadData(b, l1, LoadData2DParams{{0, 1, 1}});
STEP(2) {{ {1}; }}
Mmad(c, a, b, MmadParams(16, 16, 16, p[1] * 2, false, true));
STEP(3) PipeBarrier<PIPE_M>();
Mmad(c, a, b, MmadParams(16, 16, 16, p[1] * 3, false, false));
STEP(4) {{ {2}; }}
FixpipeParamsV220 out(16, 16, 16, 32, false); out.unitFlag = p[1] * 3; Fixpipe(gm<float>(0)[16 * round], c, out);
STEP(5) {{ {3}; }}
STEP(6) {{ {4}; }}
STEP(7) {{ {5}; }}
}}"""
by_flags = kernels.add(
    """auto l1 = fresh<half, TPosition::A1>(256), a = fresh<half, TPosition::A2>(256);
    auto b = fresh<half, TPosition::B2>(256); auto c = fresh<float, TPosition::CO1>(256);"""
    + FLAGS
    + "for (int round = 0; round < 2; ++round) {"
    + PRODUCT.format(
        *("FLAG(MTE2_MTE1)", "FLAG(MTE1_M)", "if (!p[1]) { FLAG(M_FIX); }"),
        *("FLAG(MTE1_MTE2)", "FLAG(M_MTE1)", "if (!p[1]) { FLAG(FIX_M); }"),
    )
)
by_queues = kernels.add(
    """TQue<TPosition::A1, 1> q1; TQue<TPosition::A2, 1> qa; TQue<TPosition::B2, 1> qb; TQue<TPosition::CO1, 1> qc;
    pipe.InitBuffer(q1, 1, 512); pipe.InitBuffer(qa, 1, 512); pipe.InitBuffer(qb, 1, 512); pipe.InitBuffer(qc, 1, 1024);
    auto l1 = q1.AllocTensor<half>(), a = qa.AllocTensor<half>(), b = qb.AllocTensor<half>();
    auto c = qc.AllocTensor<float>();"""
    + FLAGS
    + "for (int round = 0; round < 2; ++round) {"
    + PRODUCT.format(
        "q1.EnQue(l1); q1.DeQue<half>()",
        "qa.EnQue(a); qa.DeQue<half>(); qb.EnQue(b); qb.DeQue<half>()",
        "qc.EnQue(c); qc.DeQue<float>()",
        "q1.FreeTensor(l1); q1.AllocTensor<half>()",
        "qa.FreeTensor(a); qa.AllocTensor<half>(); qb.FreeTensor(b); qb.AllocTensor<half>()",
        "qc.FreeTensor(c); qc.AllocTensor<float>()",
    )
)
CUBE_STEPS = [
    ("LoadData", "DataCopy", FAULT, "MTE2_MTE1"),
    ("Mmad", "LoadData", FAULT, "MTE1_M"),
    ("Mmad", "Mmad", HAZARD, "PIPE_M"),
    ("Fixpipe", "Mmad", FAULT, "M_FIX"),
    ("DataCopy", "LoadData", HAZARD, "MTE1_MTE2"),
    ("LoadData", "Mmad", HAZARD, "M_MTE1"),
    ("Mmad", "Fixpipe", HAZARD, "FIX_M"),
]


@pytest.mark.parametrize(("kernel", "unit_flags"), [(by_flags, 0), (by_flags, 1), (by_queues, 0)])
def test_a_synchronised_product_is_left_alone(kernel, unit_flags):
    assert kernel(torch.zeros(512), torch.ones(256).half(), p=[0, unit_flags]).tolist() == [32] * 512
    assert take_notes() == []


@pytest.mark.parametrize("kernel", [by_flags, by_queues])
@pytest.mark.parametrize("step", range(len(CUBE_STEPS)))
def test_each_missing_step_of_a_product_is_named(kernel, step):
    later, earlier, severity, advice = CUBE_STEPS[step]
    report = race_of(kernel, torch.zeros(512), torch.ones(256).half(), choice=step + 1)
    assert re.search(rf": {later} lacks synchronisation.* the {earlier} at snippet.cpp:\d+.*[<:]{advice}>", report)
    assert severity in report


# The cube core hands its vector cores two tiles. p[0] picks a mistake, or from 4 on another way to be right.
handover = kernels.add(
    """KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
    auto c = fresh<int32_t, TPosition::CO1>(256), x = fresh<int32_t>(256); auto g = gm<int32_t>(0);
    for (int tile = 0; tile < 2; ++tile) {
      if ASCEND_IS_AIC Fixpipe(g[256 * tile], c, FixpipeParamsV220(16, 16, 16, 16, false));
      if (p[0] == 4) { SyncAll<false>(); }
      else if ASCEND_IS_AIC { p[0] == 2 ? CrossCoreSetFlag<2, PIPE_MTE2>(1) : CrossCoreSetFlag<2, PIPE_FIX>(1); }
      else if (p[0] != 1 && (p[0] != 3 || tile == 0)) CrossCoreWaitFlag(1);
      if ASCEND_IS_AIV DataCopy(x[128 * tile], g[256 * tile + 128 * GetSubBlockIdx()], 128);
    }"""
)


def test_a_vector_core_must_wait_for_what_the_cube_core_stores(monkeypatch):
    monkeypatch.setenv("OPSMITH_EMULATOR_THREADS", "1")  # Else it may lose the race, and read the old values.
    for right in (0, 4):
        handover(torch.zeros(512).int(), p=[right])
    for wrong in (1, 2, 3):
        report = race_of(handover, torch.zeros(512).int(), choice=wrong)
        assert re.match(r"snippet.cpp:8: DataCopy .* Fixpipe at snippet.cpp:4, .*CrossCoreSetFlag<2, PIPE_FIX>", report)
