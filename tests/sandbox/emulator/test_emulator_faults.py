"""Each mistake gives a fault, a note or a compile error that says where it is and what to change."""

import subprocess

import pytest
import torch
from emulator_harness import COMPILER, KernelFault, Kernels, runtime, source_of, take_notes

kernels = Kernels()
SETUP = """auto g = gm<float>(0); auto x = fresh<float>(64), y = fresh<float>(512); auto h = fresh<half>(64);
TQue<TPosition::VECIN, 1> q; pipe.InitBuffer(q, 2, 32); TBuf<> b; const uint32_t shape[] = {2, 3};
using In = MatmulType<TPosition::GM, CubeFormat::ND, float>; Matmul<In, In, In> mm;
if (GetBlockIdx() != 1) return;
"""

FAULTS = {
    "pipe.InitBuffer(q, 2, 98304)": "overflows UB: 2 x 98304 bytes on top of the 2496 in use makes 199104",
    "pipe.InitBuffer(q, 64, 32)": "at most 64",
    "pipe.InitBuffer(q, 0, 32)": "0 buffers",
    "TPipe second": "second one alive",
    "q.DeQue<float>()": "DeQue found the queue empty",
    "for (int i = 0; i < 3; ++i) q.AllocTensor<float>()": "has 2, of which 0 await DeQue and 2 await FreeTensor",
    "for (int i = 0; i < 2; ++i) q.EnQue(q.AllocTensor<float>())": "its depth is 1",
    "x = q.AllocTensor<float>(); q.FreeTensor(x); q.FreeTensor(x)": "already returned",
    "x = q.AllocTensor<float>(); q.EnQue(x); q.FreeTensor(x)": "still in the queue",
    "q.EnQue(x)": "did not come from this queue",
    "b.Get<float>()": "InitBuffer has not set up",
    "pipe.InitBuffer(b, 64); b.Get<float>(17)": "68 bytes at offset 0, but the TBuf holds 64",
    "pipe.InitBuffer(b, 64); b.GetWithOffset<float>(1, 4)": "offset 4, which is not a multiple of 32",
    "Abs(x, LocalTensor<float>(), 8)": "src, a LocalTensor with no buffer",
    "Add(y, y, x, 65)": "src1 covers 65 float elements (260 bytes) from element 0, but InitBuffer gave it 64",
    "Abs(x, y, 64, 2, {})": "dst covers 128 float elements",
    "Abs(x, x[3], 8)": "misaligned UB operand: src starts at element 3 (byte 12)",
    "Abs(x, x, -1)": "negative count: -1",
    "x.GetValue(64)": "GetValue overruns its UB buffer",
    "x.SetValue(-1, 0.0f)": "from element -1",
    "DataCopy(x[1], g, 8)": "misaligned UB operand: dst",
    "DataCopy(y, g[1], 112)": "src covers 112 float elements (448 bytes) from element 1, but its allocation holds 100",
    "DataCopy(g[64], y, 64)": "overruns global memory: dst",
    "g.SetValue(112, 0)": "SetValue overruns global memory",
    "g.GetValue(-1)": "from element -1",
    "g.SetGlobalBuffer(g.GetPhyAddr(5000), 8); g.GetValue(0)": "from element 5000",
    "GlobalTensor<float>().GetValue(0)": "SetGlobalBuffer was not called",
    "DataCopy(y, g, {4096, 1, 0, 0})": "blockCount 4096",
    "DataCopyPad(g, x, DataCopyExtParams(1, 13, 0, 0, 0))": "blockLen 13; it counts bytes",
    "DataCopyPad(x, g, DataCopyExtParams(1, 4, 0, 0, 0), {true, 0, 9, 0})": "at most 32 bytes",
    "SetFlag<HardEvent::V_S>(0); WaitFlag<HardEvent::S_V>(0)": "WaitFlag would hang",
    "SetFlag<HardEvent::V_S>(8)": "ids run from 0 to 7",
    "for (int i = 0; i < 9; ++i) pipe.AllocEventID<HardEvent::V_S>()": "call ReleaseEventID",
    "SyncAll()": "2 cores never reach barrier number 1",
    "CrossCoreWaitFlag(5)": "flag 5 has no matching CrossCoreSetFlag",
    "Cast(h.ReinterpretCast<bfloat16_t>(), x, RoundMode::CAST_NONE, 8)": "no mode CAST_NONE on A2; use CAST_RINT",
    "Cast(h, x.ReinterpretCast<int32_t>(), RoundMode::CAST_NONE, 8)": "needs SetDeqScale",
    "CompareScalar(h, x.ReinterpretCast<int32_t>(), 0, CMPMODE::LT, 64)": "only CMPMODE::EQ",
    "Select(x, h, x, x, SELMODE::VSEL_TENSOR_SCALAR_MODE, 8)": "takes a scalar src1",
    "ReduceMax(x, y, x[56], 512)": "the work tensor covers 16",
    "ReduceSum<float, Pattern::Reduce::AR>(x, y, shape, false)": "rows of 12 bytes",
    "SoftMax(x, y, SoftMaxTiling())": "pass SoftMaxShapeInfo",
    "const uint32_t to[] = {2, 8}; Broadcast<float, 2, 1>(y, x, to, shape)": "cannot stretch [2, 3] to [2, 8]",
    "Gather(x, y, y.ReinterpretCast<uint32_t>(), 0, 1)": "byte offset 4294967295 for element 0",
    "fresh<uint8_t>(194112); Tanh(y, x, 8)": "Tanh overflows UB: it takes its scratch space",
    "Sigmoid(y, x, LocalTensor<uint8_t>(), 8)": "the scratch tensor, a LocalTensor with no buffer",
    "LocalTensor<float>(TPosition::VECIN, 196000, 256)": "overflows UB: 1024 bytes at address 196000",
    "TBufPool<TPosition::VECCALC> pool; pipe.InitBufPool(pool, 64); pool.InitBuffer(b, 96)": "overflows its TBufPool",
    "uint64_t n; GatherMask(x, y, 8, false, 0, {1, 1, 8, 0}, n)": "got pattern 8",
    "uint64_t n; GatherMask(x, y, 1, false, 0, {1, 4, 8, 0}, n)": "dst covers 128 float elements",
    "Sort32(x, y, y.ReinterpretCast<uint32_t>(), 2)": "dst covers 128 float elements",
    "const uint16_t n[] = {20, 20, 0, 0}; MrgSort(x, {y, y[64], y, y}, {n, false, 3, 1})": "dst covers 80 float",
    "const uint16_t n[4] = {}; MrgSort(x, {y, y, y, y}, {n, false, 5, 1})": "got validBit 5",
    "Trap()": "stopped the kernel",
    "mm.IterateAll(g)": "needs SetTensorA and SetTensorB",
    "mm.SetTensorA(g); mm.SetTensorB(g); mm.IterateAll(g)": "Fill the TCubeTiling",
    "mm.SetTensorA(g); mm.SetTensorB(g); mm.SetOrgShape(8, 8, 20); mm.SetTail(8, 8, 20); mm.IterateAll(g)": (
        "A covers 160"
    ),
    "mm.SetBias(g)": "isBias",
    "mm.GetTensorC(g)": "needs an Iterate",
}

NOTES = {
    "DataCopy(y, g, 112)": "48 bytes past the end of a 400-byte allocation",
    "Abs(y, x, 8)": "Abs reads memory that nothing has written: src from element 0 of its 256-byte buffer",
    "Duplicate(y, 0.0f, 16); Duplicate(x, 0.0f, 24); Axpy(y, x, 1.0f, 17)": "nothing has written: dst from element 16",
    "Duplicate(y, 0.0f, 8); y.GetValue(8)": "GetValue reads memory that nothing has written",
    "g.SetGlobalBuffer((float*)GetSysWorkSpacePtr()); DataCopy(x, g[8], 8)": "reads global memory that nothing has",
    "g.SetGlobalBuffer((float*)GetSysWorkSpacePtr()); g.GetValue(3)": "the tensor at element 3 of its allocation",
    "Abs(x, x, 8, 256, {})": "256 repeats, which wrapped to 0",
    "auto i = x.ReinterpretCast<int32_t>(); And(i, i, i, 8)": "counts 16-bit units",
    "DataCopyPad(x, g, DataCopyExtParams(1, 4, 0, 0, 0), {true, 0, 0, 0})": "not with paddingValue",
    "Select(y, h, y, y, SELMODE::VSEL_CMPMASK_SPR, 128)": "reused the first 64 bits",
}

# Notes on what gives the right result here, but may not on the chip.
HAZARD = "This can pass here and fail on the chip"
HAZARDS = {
    "SetFlag<HardEvent::V_MTE2>(3)": "has no WaitFlag: event id 3",
    "Sigmoid(x, x, 8)": "dst overlapping src",
    "Cast(x, x.ReinterpretCast<half>(), RoundMode::CAST_NONE, 8)": "dst overlapping src",
    "SetFlag<HardEvent::V_S>(0); SetFlag<HardEvent::V_S>(0)": "WaitFlag<HardEvent::V_S> between it and",
    "fresh<half>(95000); Select(x, h, x, 0.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 8)": "8192 bytes of UB left free",
    "const uint32_t row[] = {1, 3}; Broadcast<float, 2, 0>(y, x, shape, row)": "multiple of 32 bytes on the chip",
}

COMPILE_ERRORS = {
    "auto z = fresh<bfloat16_t>(8); Add(z, z, z, 8)": "Add: A2 supports only half, float, int16_t and int32_t",
    "Cast(fresh<bfloat16_t>(8), h, RoundMode::CAST_RINT, 8)": "A2 has no conversion between these types",
    "pipe.InitBuffer(b, 2, 32)": "A TBuf takes no buffer count",
    "Muls(h, h, 2.0f, 8)": "deduced conflicting types",
    "PipeBarrier<PIPE_S>()": "PipeBarrier<PIPE_S> is not allowed",
}


def cases(table):
    return [pytest.param(kernels.add(f"{SETUP}{code};"), words, id=code) for code, words in table.items()]


@pytest.mark.parametrize(("kernel", "words"), cases(FAULTS))
def test_fault(kernel, words):
    # A kernel that waits for another core's flag, and declares no task type, is a mixed one.
    core = "vector core, block 1 of 6" if "CrossCore" in words else "block 1 of 3"
    with pytest.raises(KernelFault, match=rf"^snippet\.cpp:5: .* \[{core}\]$") as fault:
        kernel(torch.zeros(100), blocks=3)
    assert words in str(fault.value)


@pytest.mark.parametrize(("kernel", "words"), cases({**NOTES, **HAZARDS}))
def test_note(kernel, words):
    kernel(torch.zeros(100), blocks=3, hazards=True)
    [note] = [note for note in take_notes() if words in note]
    assert note.startswith("snippet.cpp:5: ")
    assert note.endswith(" [block 1 of 3]")
    assert (HAZARD in note) == (words in HAZARDS.values())


many_notes = kernels.add(SETUP + "DataCopy(x, g, 9);\n" * 20 + "SetFlag<HardEvent::V_S>(0);")


def test_other_notes_do_not_crowd_out_a_hazard():
    many_notes(torch.zeros(100), blocks=2, hazards=True)
    assert [HAZARD in note for note in take_notes()] == [False] * 12 + [True]


def test_compile_errors():
    source = source_of([f"{SETUP}{code};" for code in COMPILE_ERRORS])
    result = subprocess.run([*COMPILER, "-fsyntax-only", "-xc++", "-"], input=source, text=True, capture_output=True)
    assert [words for words in COMPILE_ERRORS.values() if words not in result.stderr] == []


barrier = kernels.add("SyncAll();")
cube_overflow = kernels.add("fresh<half, TPosition::A2>(40000);")
wrong_memory = kernels.add("auto x = fresh<float, TPosition::A1>(256); Mmad(x, x, x, MmadParams(16, 16, 8, 0, 0, 1));")


@pytest.mark.parametrize(
    ("kernel", "options", "words"),
    [
        (barrier, {"blocks": 0}, "asks for 0 blocks"),
        (barrier, {"blocks": 49}, "Only 48 of the 49 blocks can run at once"),
        (barrier, {"extra_pointer": id(kernels)}, "argument 2 is not device memory"),
        (cube_overflow, {}, "overflows L0A.*cube core, block 0 of 1"),
        (wrong_memory, {}, "needs A in L0A, but it is in L1"),
    ],
)
def test_launch_and_cube_faults(kernel, options, words):
    with pytest.raises(KernelFault, match=words):
        kernel(torch.zeros(1), **options)


def test_the_first_fault_is_sticky():
    for kernel, reset in ((cube_overflow, True), (barrier, False), (wrong_memory, False)):
        with pytest.raises(KernelFault, match="overflows L0A"):
            kernel(torch.zeros(1), reset=reset)
        assert runtime.aclrtSynchronizeDevice() == 507035
