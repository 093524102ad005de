"""The cost model's rules, each on a kernel whose time can be worked out by hand."""

import ctypes
import json
import random
import shutil
import subprocess

import pytest
import torch
from emulator_harness import COMPILER, RESOURCES, Kernels, runtime

kernels = Kernels()
runtime.opsmith_device_begin_estimate.argtypes = [ctypes.c_uint64, ctypes.c_bool, ctypes.c_bool]
runtime.opsmith_device_estimate.argtypes = [ctypes.c_uint64, ctypes.c_uint64]
runtime.opsmith_device_estimate.restype = runtime.opsmith_device_trace.restype = ctypes.c_char_p
MEGAHERTZ = 1800


@pytest.fixture(autouse=True)
def stop_sampling():
    yield
    runtime.opsmith_device_begin_estimate(0, False, False)


def timed(launch, samples=False, traces=False):
    assert runtime.opsmith_device_begin_estimate(0, samples, traces)
    launch()
    tasks = json.loads(runtime.opsmith_device_estimate(0, 0))["tasks"]
    (task,) = (task for task in tasks if task["blocks"] > 0)
    return {**task, "on_cores": task["us"] - task["launch_us"]}


def task_of(kernel, *p, blocks=1, elements=8, **options):
    tensors = torch.zeros(elements), torch.zeros(elements)
    return timed(lambda: kernel(*tensors, p=p, blocks=blocks, hazards=True), **options)


def cycles(task, pipe):
    return task["pipes"][pipe] * MEGAHERTZ


add_at = kernels.add("""
LocalTensor<float> x(TPosition::VECIN, p[0], 4096), y(TPosition::VECIN, p[1], 4096), z(TPosition::VECOUT, p[2], 4096);
for (int i = 0; i < 10; ++i) Add(z, x, y, 4096);
""")


@pytest.mark.parametrize(
    ("addresses", "per_repeat"),
    [((0, 0x10100, 0x20000), 1), ((0, 0x4000, 0x10000), 2), ((0, 0x10100, 0x4020), 1.8)],
    ids=["apart", "two reads in a group", "a read and a write in a bank"],
)
def test_a_vector_call_takes_its_repeats_and_its_bank_conflicts(addresses, per_repeat):
    assert cycles(task_of(add_at, *addresses), "aiv_vec") == pytest.approx(10 * (22 + 64 * per_repeat), abs=1)


# p: buffers, tile, tiles for each block, Exp calls for each tile
pipeline = kernels.add("""
TQue<TPosition::VECIN, 1> in;
TQue<TPosition::VECOUT, 1> out;
pipe.InitBuffer(in, p[0], p[1] * 4);
pipe.InitBuffer(out, p[0], p[1] * 4);
for (int tile = 0; tile < p[2]; ++tile) {
  const int64_t at = (GetBlockIdx() * p[2] + tile) * p[1];
  LocalTensor<float> x = in.AllocTensor<float>();
  DataCopy(x, gm<float>(1)[at], p[1]);
  in.EnQue(x);
  x = in.DeQue<float>();
  LocalTensor<float> y = out.AllocTensor<float>();
  for (int i = 0; i < p[3]; ++i) Exp(y, x, p[1]);
  out.EnQue(y);
  in.FreeTensor(x);
  y = out.DeQue<float>();
  DataCopy(gm<float>(0)[at], y, p[1]);
  out.FreeTensor(y);
}
""")


def piped(buffers=2, tile=4096, tiles=32, calls=4, blocks=1, **options):
    return task_of(pipeline, buffers, tile, tiles, calls, blocks=blocks, elements=blocks * tiles * tile, **options)


def test_two_buffers_let_the_pipes_overlap():
    single, double = piped(buffers=1), piped(buffers=2)
    assert single["on_cores"] > single["pipes"]["aiv_mte2"] + single["pipes"]["aiv_vec"]
    assert double["pipes"]["aiv_vec"] == pytest.approx(single["pipes"]["aiv_vec"])
    assert double["on_cores"] < 0.65 * single["on_cores"]


def test_surplus_blocks_run_in_waves():
    one, full, over = (piped(tile=256, tiles=4, calls=200, blocks=blocks) for blocks in (1, 48, 49))
    assert full["on_cores"] == pytest.approx(one["on_cores"], rel=0.01)
    assert over["on_cores"] == pytest.approx(2 * full["on_cores"], rel=0.01)
    assert (one["cores"], over["cores"]) == (1, 48)


def test_all_cores_share_the_memory():
    task = piped(tile=8192, tiles=16, calls=1, blocks=48)
    terabytes_read_a_second = 48 * 16 * 8192 * 4 / task["on_cores"] / 1e6
    assert 1.3 < terabytes_read_a_second < 1.75 * 0.835
    assert max(task["pipes"], key=task["pipes"].get) == "aiv_mte2"


def test_a_few_blocks_stand_for_all():
    whole, sampled = (piped(tile=1024, tiles=4, blocks=200, samples=samples) for samples in (False, True))
    assert sampled["us"] == pytest.approx(whole["us"], rel=1e-6)
    assert sampled["pipes"] == pytest.approx(whole["pipes"], rel=1e-6)


@pytest.mark.parametrize("seed", range(6))
def test_no_kernel_beats_the_floor_or_depends_on_the_threads(seed, monkeypatch):
    rng = random.Random(seed)
    shape = {"tile": 8 * rng.randint(1, 512), "tiles": rng.randint(1, 8), "blocks": rng.randint(1, 100)}
    shape.update(buffers=rng.randint(1, 2), calls=rng.randint(1, 3))
    tasks = []
    for threads in ("1", "3"):
        monkeypatch.setenv("OPSMITH_EMULATOR_THREADS", threads)
        tasks.append(piped(**shape))
    assert tasks[0] == tasks[1]
    size = 4 * shape["tile"] * shape["tiles"] * shape["blocks"]
    assert tasks[0]["us"] >= json.loads(runtime.opsmith_device_estimate(size, size))["floor_us"]
    assert all(0 < time <= tasks[0]["on_cores"] for time in tasks[0]["pipes"].values())


rows = kernels.add("""
DataCopyPad(fresh<float>(64 * 128), gm<float>(1), DataCopyExtParams(64, 512, p[0] * 4 - 512, 0, 0), {});
""")


def test_a_burst_that_crosses_a_line_costs_both():
    aligned, crossing = (task_of(rows, row, elements=64 * 1024)["lines"][0] for row in (1024, 1023))
    assert aligned["waste_us"] < 0.03 * aligned["work_us"]
    assert crossing["waste_us"] == pytest.approx(crossing["work_us"], rel=0.03)


relay = kernels.add("""
LocalTensor<float> x = fresh<float>(4096);
const auto work = [&](int block) { for (int i = 0; GetBlockIdx() == block && i < 1000; ++i) Duplicate(x, 1.0f, 4096); };
work(0);
if (p[0] == 1) SyncAll();
if (p[0] == 2) CrossCoreSetFlag<0, PIPE_V>(3), CrossCoreWaitFlag(3);
work(1);
""")


@pytest.mark.parametrize("meeting", [1, 2], ids=["SyncAll", "a flag"])
def test_a_core_waits_for_another(meeting):
    apart, in_turn = (task_of(relay, way, blocks=2)["on_cores"] for way in (0, meeting))
    assert in_turn == pytest.approx(2 * apart, rel=0.01)


def mmad(element):
    return kernels.add(f"""
auto a = fresh<{element}, TPosition::A2>(64 * 128), b = fresh<{element}, TPosition::B2>(128 * 32);
Mmad(fresh<float, TPosition::CO1>(64 * 32), a, b, MmadParams(64, 32, 128, 0, false, true));
""")


@pytest.mark.parametrize(("kernel", "depth_in_a_cycle"), [(mmad("half"), 16), (mmad("float"), 4)])
def test_the_cube_does_a_fractal_in_a_cycle(kernel, depth_in_a_cycle):
    (line,) = task_of(kernel)["lines"]
    assert (line["pipe"], line["work_us"] * MEGAHERTZ) == ("aic_mac", pytest.approx(4 * 2 * 128 / depth_in_a_cycle))


def matmul(config):
    return kernels.add(f"""
using Halves = MatmulType<TPosition::GM, CubeFormat::ND, half>;
Matmul<Halves, MatmulType<TPosition::GM, CubeFormat::ND, half, true>, Halves, Halves, {config}> product;
TCubeTiling tiling;
matmul_tiling::MatmulApiTiling tiler;
tiler.SetShape(512, 512, 1024);
tiler.GetTiling(tiling);
REGIST_MATMUL_OBJ(&pipe, nullptr, product, &tiling);
if (GetSubBlockIdx() >= p[0]) return;
product.SetTensorA(gm<half>(1));
product.SetTensorB(gm<half>(1), true);
product.IterateAll(gm<half>(0));
""")


plain_matmul, mdl_matmul = matmul("CFG_NORM"), matmul("CFG_MDL")


def test_the_matmul_object_is_timed_by_its_template_and_shares_one_cube_core():
    plain, mdl, twice = (
        task_of(kernel, callers, elements=512 * 512, samples=True)
        for kernel, callers in ((plain_matmul, 1), (mdl_matmul, 1), (mdl_matmul, 2))
    )
    assert cycles(mdl, "aic_mac") == pytest.approx(32 * 32 * 64)
    assert plain["on_cores"] > 2 * mdl["on_cores"]
    assert twice["on_cores"] == pytest.approx(2 * mdl["on_cores"], rel=0.1)


def test_the_trace_holds_every_call_in_order_on_its_pipe():
    task = piped(tiles=5, calls=2, blocks=3, traces=True)
    events = json.loads(runtime.opsmith_device_trace())["traceEvents"]
    names = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
    tracks = {}
    for event in (event for event in events if event["ph"] == "X" and names[event["tid"]] != "ALL"):
        tracks.setdefault(event["tid"], []).append(event)
    assert sorted((names[tid], len(track)) for tid, track in tracks.items()) == sorted(
        3 * [("MTE2", 5), ("VECTOR", 10), ("MTE3", 5)]
    )
    for track in tracks.values():
        assert all(a["ts"] + a["dur"] <= b["ts"] + 1e-9 for a, b in zip(track, track[1:]))
    span = [edge for track in tracks.values() for edge in (track[0]["ts"], track[-1]["ts"] + track[-1]["dur"])]
    assert 0.8 * task["on_cores"] < max(span) - min(span) <= task["on_cores"]


SCALAR_LOOPS = """#include "kernel_operator.h"
__global__ __aicore__ void loops(GM_ADDR data, int kind, int turns, int step) {
  AscendC::GlobalTensor<float> tensor;
  tensor.SetGlobalBuffer((__gm__ float*)data);
  float sum = 1;
  if (kind == 0) for (int i = 0; i < turns; ++i) sum = sum * sum + 0.1f;
  if (kind == 1) for (int i = 0; i < turns; ++i) sum = 0.1f / sum + 0.1f;
  if (kind == 2) for (int i = 0; i < turns; ++i) sum += tensor.GetValue(i * step);
  if (kind == 3) for (int i = 0; i < turns; ++i) sum += ((__gm__ float*)data)[i * step];
  if (kind == 4) for (int i = 0; i < turns; ++i) ((__gm__ float*)data)[i] = 0;
  if (kind == 5) for (int i = 0; i < turns; ++i) sum += ((volatile __gm__ float*)data)[i * step];
  if (kind == 6) for (int i = 0; i < turns; ++i) sum += (float)((__gm__ half*)data)[2 * i * step];
  if (kind == 7) for (int i = 0; i < step; ++i) __builtin_memset((void*)(uintptr_t)data, i, 4 * turns);
  tensor.SetValue(0, sum);
}
extern "C" void run(uint8_t* data, int kind, int turns, int step) {
  opsmith::emulator::launch(loops, 1)(data, kind, turns, step);
}
"""


@pytest.mark.parametrize("clang", [name for name in ("clang++", "clang++-22") if shutil.which(name)])
def test_kernelc_has_scalar_code_counted_by_its_kind_and_its_line(tmp_path, clang):
    (tmp_path / "k.cpp").write_text(SCALAR_LOOPS)
    link = [f"-L{RESOURCES}", f"-Wl,-rpath,{RESOURCES}", "-lopsmith_emulator"]
    subprocess.run(
        [RESOURCES / "bin/kernelc", clang, *COMPILER[1:], "-shared", "k.cpp", *link, "-o", "k.so"],
        cwd=tmp_path,
        check=True,
    )
    library, data = ctypes.CDLL(str(tmp_path / "k.so")), ctypes.c_void_p(runtime.opsmith_device_allocate(1 << 22))
    runtime.opsmith_device_reset()

    def cycles_a_turn(kind, step=1, turns=50_000):
        line = timed(lambda: library.run(data, kind, turns, step))["lines"][0]
        assert (line["line"], line["pipe"]) == (f"k.cpp:{6 + kind}", "aiv_scalar")
        return line["us"] * MEGAHERTZ / turns

    multiplying, dividing = cycles_a_turn(0), cycles_a_turn(1)
    assert 3 < multiplying < 15 and dividing > multiplying + 5
    assert cycles_a_turn(0, turns=100_000) == pytest.approx(multiplying, rel=0.01)
    for kind in (4, 7):
        assert cycles_a_turn(kind) > 128 / 16  # Each line misses the cache.
    for kind in (2, 3, 5, 6):
        assert cycles_a_turn(kind, step=16) > cycles_a_turn(kind, step=1) + 20  # Each read misses the cache.
    assert cycles_a_turn(3, step=16) == pytest.approx(cycles_a_turn(2, step=16), rel=0.1)
    runtime.opsmith_device_free(data)
