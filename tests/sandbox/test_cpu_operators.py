"""The CPU versions of torch_npu's operators, against worked examples and formulas of another shape."""

import math
import types

import pytest
import torch
from torch.nn import functional
from torch.optim.adam import adam
from torch.testing import assert_close

from sandbox.worker.compare_operators import compare
from sandbox.worker.cpu_operators.arithmetic import NotWritten, pack_int4, unpack_int4
from sandbox.worker.cpu_operators.rotary import CACHE_MODES
from sandbox.worker.cpu_operators.table import OPERATORS
from sandbox.worker.operators import IndexBeyondAxis
from sandbox.worker.tensors import map_tensors, tensors_in

FUNCTIONS = {name: version.compute for name, version in OPERATORS.items()}
npu = types.SimpleNamespace(**FUNCTIONS)
t = torch.tensor


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(1)


def same(actual, expected, dtype):
    assert (actual.tolist(), actual.dtype) == (expected, dtype)


def test_activations():
    x = t([-2.0, 0.5, 3.0, -1.0])

    def each(formula):
        return t([formula(value) for value in x.tolist()])

    silu = each(lambda v: v / (1 + math.exp(-v)))
    gelu = each(lambda v: v * (1 + math.erf(v / 2**0.5)) / 2)
    tanh_gelu = each(lambda v: v * (1 + math.tanh((2 / math.pi) ** 0.5 * (v + 0.044715 * v**3))) / 2)
    assert_close(npu.npu_silu(x), silu)
    assert_close(npu.npu_gelu(x), gelu)
    assert_close(npu.npu_gelu(x, approximate="tanh"), tanh_gelu)
    assert_close(npu.fast_gelu(x), each(lambda v: v / (1 + math.exp(-1.702 * v))))
    assert_close(npu.npu_mish(x), each(lambda v: v * math.tanh(math.log1p(math.exp(v)))))
    assert_close(npu.npu_gelu_mul(x), gelu[:2] * x[2:])
    assert_close(npu.npu_swiglu(x[:, None], 0), (silu[:2] * x[2:])[:, None])
    masked = npu.npu_scaled_masked_softmax(t([0, 9, math.log(9)]), t([False, True, False]), 0.5)
    assert_close(masked, t([0.25, 0, 0.75]))


def test_norms_return_their_statistics():
    x, other, gamma = torch.randn(2, 3, 4, 8).half(), torch.randn(2, 3, 4, 8).half(), torch.randn(4, 8).half()
    y, rstd, total = npu.npu_add_rms_norm(x, other, gamma, 0.1)
    assert_close(total, x + other)
    assert_close(y, functional.rms_norm(total.float(), (4, 8), gamma.float(), 0.1).half())
    assert_close(rstd, (total.float().norm(dim=(2, 3), keepdim=True) ** 2 / 32 + 0.1) ** -0.5)
    assert_close(npu.npu_gemma_rms_norm(t([[3.0, -3.0]]), t([0.0, 1.0]), 0)[0], t([[1.0, -2.0]]))

    x, weight, bias = torch.randn(2, 6, 5, 3) + 4, torch.randn(6), torch.randn(6)
    normed, mean, rstd = torch.native_group_norm(x, weight, bias, 2, 6, 15, 3, 0.1)
    assert_close(npu.npu_group_norm_swish(x, 3, weight, bias, 0.1, 2.0), (functional.silu(2 * normed) / 2, mean, rstd))
    assert_close(npu.npu_group_norm_silu(x, weight, bias, 3, 0.1), (functional.silu(normed), mean, rstd))
    assert {each.dtype for each in npu.npu_group_norm_swish(x.half(), 3, weight, bias)} == {torch.float16}


def test_rotations_are_complex_products():
    x, angles = torch.randn(2, 3, 8), torch.randn(1, 3, 4)
    turn = torch.polar(torch.ones(1, 3, 4), angles)
    by_halves, by_pairs = torch.complex(x[..., :4], x[..., 4:]) * turn, torch.view_as_complex(x.view(2, 3, 4, 2)) * turn
    tiled, repeated = angles.repeat(1, 1, 2), angles.repeat_interleave(2, -1)
    assert_close(npu.npu_rotary_mul(x, tiled.cos(), tiled.sin()), torch.cat([by_halves.real, by_halves.imag], -1))
    interleaved = torch.view_as_real(by_pairs).flatten(-2)
    assert_close(npu.npu_rotary_mul(x, repeated.cos(), repeated.sin(), "interleave"), interleaved)
    matrix = torch.block_diag(*[t([[0.0, 1], [-1, 0]])] * 4)
    assert_close(npu.npu_rotary_mul(x, repeated.cos(), repeated.sin(), rotate=matrix), interleaved)
    assert_close(npu.npu_interleave_rope(x, tiled.cos(), tiled.sin()), torch.cat([by_pairs.real, by_pairs.imag], -1))


@pytest.mark.parametrize("mode", CACHE_MODES)
@pytest.mark.parametrize("dtype", [torch.float32, torch.int8])
def test_each_token_reaches_its_place_in_the_cache(mode, dtype):
    kv, gamma, angles = torch.randn(2, 1, 3, 128), torch.randn(64), torch.randn(2, 1, 3, 64)
    if mode == "Norm":
        shape, index, slots = (2, 1, 4, 64), t([[3, 0, -1], [1, 2, 0]]), [3, 0, None, 5, 6, 4]
    elif "BLK" in mode:
        shape, index, slots = (4, 2, 1, 64), t([6, -1, 0, 4]), [6, 7, None, 0, 1, 4]
    else:
        shape, index, slots = (4, 2, 1, 64), t([7, 2, -1, 0, 5, 3]), [7, 2, None, 0, 5, 3]
    caches = [torch.full(shape, 9, dtype=dtype) for _ in range(2)]
    scale = torch.full((64,), 10.0) if dtype == torch.int8 else None
    named = {"k_rope_scale": scale, "c_kv_scale": scale, "cache_mode": mode, "is_output_kv": True, "epsilon": 0.1}
    outputs = npu.npu_kv_rmsnorm_rope_cache(kv, gamma, angles.cos(), angles.sin(), index, *caches, **named)
    assert_close(outputs[2], npu.npu_interleave_rope(kv[..., 64:], angles.cos(), angles.sin()))
    assert_close(outputs[3], functional.rms_norm(kv[..., :64], (64,), gamma, 0.1))
    for cache, returned, values in zip(caches, outputs, outputs[2:]):
        expected = torch.full((8, 64), 9, dtype=dtype)
        for slot, token in zip(slots, values.view(6, 64)):
            if slot is not None:
                expected[slot] = token if scale is None else (10 * token).round()
        if mode.endswith("NZ"):
            expected = expected.view(4, 2, -1, 16 if scale is None else 32).transpose(1, 2)
        assert returned is cache
        assert_close(cache.flatten(), expected.flatten())


def test_dynamic_quantisation():
    # The example in the vendor's documentation.
    y, scale = npu.npu_dynamic_quant(t([[0.7261, 0.3726, 0.9126], [0.9023, 0.9990, 0.1279]]).half())
    same(y, [[101, 52, 127], [115, 127, 16]], torch.int8)
    assert_close(scale, t([0.0072, 0.0079]), atol=5e-5, rtol=0)
    same(npu.npu_dynamic_quant(t([[127, 0.5, 1.5, -2.5], [0, 0, 0, 0]]))[0], [[127, 0, 2, -2], [0] * 4], torch.int8)
    smooth = t([[1.0, 0.25], [-0.25, 1.0]])
    y, _ = npu.npu_dynamic_quant(torch.ones(1, 3, 2), smooth_scales=smooth, group_index=t([1, 3]))
    same(y, [[[127, 32], [-32, 127], [-32, 127]]], torch.int8)
    y, scale = npu.npu_dynamic_quant(t([[2.0, 4, 6, 8, 10, -2, -14, 14]]), dst_type=torch.quint4x2)
    same(y, [[0x79F54321]], torch.int32)
    same(scale, [2], torch.float32)
    y, scale, offset = npu.npu_dynamic_quant_asymmetric(t([[10.0, 520, 30]]))
    assert (y.tolist(), scale.tolist(), offset.tolist()) == ([[-128, 127, -118]], [2], [-133])


def test_swiglu_quant():
    x = t([[30.0, 30, 1, -0.25]] * 3)  # The gate is 30 to six digits.
    groups = {"smooth_scales": t([1.0, 2]), "group_index": t([1, 1]), "group_list_type": 1, "activate_left": True}
    y, scale = npu.npu_swiglu_quant(x, **groups, offsets=t([100.25, 1]))
    same(y, [[127, 93], [61, -14], [30, -8]], torch.int8)  # The last row is in no group.
    same(scale, [0, 0, 0], torch.float32)
    y, scale = npu.npu_swiglu_quant(x.roll(2, 1), quant_mode=1, dst_type=torch.quint4x2)
    same(y, [[0xE7 - 256]] * 3, torch.int8)
    assert_close(scale, t([7 / 30] * 3))


def test_dequant_swiglu_quant():
    named = {"activation_scale": t([[1.0], [2]]), "group_index": t([1, 1]), "quant_mode": 1}
    x, scales = t([[4, -1, 3, 3]] * 2).int(), t([[1.0, 1, 10, 10], [1, 8, 5, 5]])
    y, scale = npu.npu_dequant_swiglu_quant(x, weight_scale=scales, quant_scale=t([[1.0, 1], [0.5, 1]]), **named)
    same(y, [[127, -32], [32, -127]], torch.int8)
    assert_close(scale, t([120 / 127, 480 / 127]))
    # The gates are 9 and 2, and the linear parts -9 and 3.
    variant = {"quant_mode": 1, "clamp_limit": 5, "glu_alpha": 100, "glu_bias": 2, "activate_left": True}
    for mode, row in ((1, [9.0, -9, 2, 3]), (2, [9.0, 2, -9, 3])):
        y, scale = npu.npu_dequant_swiglu_quant(t([row]), swiglu_mode=mode, **variant)
        assert (y.tolist(), float(scale)) == ([[-127, 85]], pytest.approx(15 / 127))


def test_static_quantisation_and_back():
    x = t([[[1.0, 600], [2.5, -600]]])
    same(npu.npu_quantize(x, t([2.0, 1]), t([0, 1]), torch.qint8), [[[0, 127], [4, -128]]], torch.int8)
    same(npu.npu_quantize(x, t([2.0, 1]), None, torch.quint8, -1), [[[0, 255], [1, 0]]], torch.uint8)
    same(npu.npu_quantize(x, t([2, 0.125]), None, torch.qint8, 1, False), [[[2, 75], [5, -75]]], torch.int8)
    # The example in the vendor's documentation.
    same(npu.npu_anti_quant(t([1, 2, 3, 4]).char(), t([2.0]), offset=t([2.0])), [6, 8, 10, 12], torch.float16)
    nibbles = torch.arange(-8, 8).char()
    same(npu.npu_anti_quant(pack_int4(nibbles, torch.int32), t([1.0])), nibbles.tolist(), torch.float16)
    same(unpack_int4(t([0x1F]).char()), [-1, 1], torch.int8)


def test_weight_quant_batchmatmul():
    x, weight = t([[1.0, 2, 3]]).half(), t([[1, 2], [3, 4], [5, 6]]).char()
    matmul = npu.npu_weight_quant_batchmatmul
    same(matmul(x, weight, t([2.0, 1]), t([1.0, 0]), bias=t([0.5, 0])), [[56.5, 28]], torch.float16)
    same(matmul(x, weight, t([[1.0, 2], [10, 20]]), antiquant_group_size=2), [[157, 380]], torch.float16)
    same(matmul(x, weight, t([1.0]), None, t([2.0, 9]), t([1.0, 0])), [[45, 127]], torch.int8)
    with pytest.raises(NotWritten, match="packed 4-bit"):
        matmul(x, weight.int(), t([1.0]))


def test_scatters():
    cache, updates = torch.zeros(2, 3, 2).char(), t([[[5.0, 1]], [[-900, 3]]])
    expected = [[[0, 0], [0, 0], [4, 1]], [[-128, 3], [0, 0], [0, 0]]]
    same(npu.npu_quant_scatter(cache, t([2, 0]), updates, t([2.0, 1]), t([1, 0])), expected, torch.int8)
    assert not cache.any()
    npu.npu_quant_scatter_(cache, t([[1, 0], [0, 2]]), updates.flip(0), t([2.0, 1]), t([1, 0]))
    same(cache, expected, torch.int8)
    with pytest.raises(IndexBeyondAxis, match="from 0 to 2"):
        npu.npu_quant_scatter(cache, t([3, 0]), updates, t([2.0, 1]))
    grid = torch.zeros(2, 2, 1)
    same(npu.npu_scatter_nd_update(grid, t([[1, 0]]), t([[7.0]])), [[[0], [0]], [[7], [0]]], torch.float32)
    assert not grid.any()


def test_experts_from_gating_to_the_weighted_sum():
    odds = t([[1.0, 5, 2], [3, 3, 2], [1, 1, 6]])
    weights, experts, rows = npu.npu_moe_gating_top_k_softmax(odds.log(), None, 2)
    assert_close(weights, t([[5, 2], [3, 3], [6, 1]]) / 8)
    same(experts, [[1, 2], [0, 1], [2, 0]], torch.int32)
    same(rows, [[0, 3], [1, 4], [2, 5]], torch.int32)
    finished = npu.npu_moe_gating_top_k_softmax(odds[None], t([[False, True, False]]), 2)
    assert (finished[1].tolist(), finished[2].tolist()) == ([[[1, 2], [3, 3], [2, 0]]], [rows.tolist()])

    x = t([[10.0], [20], [30]])
    expanded, places, ordered = npu.npu_moe_init_routing(x, rows, experts, 3)
    same(expanded, [[20], [30], [10], [20], [10], [30]], torch.float32)
    same(places, [2, 0, 5, 4, 3, 1], torch.int32)
    assert len(npu.npu_moe_init_routing(x, rows, experts, 1)[0]) == 2
    same(npu.npu_moe_compute_expert_tokens(ordered, 4), [2, 4, 6, 6], torch.int32)

    bias, by_rows = t([[0.0], [8], [16]]), places.view(2, 3).t().flatten()
    expected = 3 * x + (weights * (x + 8 * experts)).sum(1, keepdim=True)
    for mode, routes in enumerate([places, places, by_rows, by_rows]):
        given = expanded.view(3, 2, 1) if mode % 2 else expanded
        assert_close(npu.npu_moe_finalize_routing(given, x, 2 * x, bias, weights, routes, experts, mode), expected)
    dropped = npu.npu_moe_finalize_routing(expanded.view(3, 2, 1), None, None, None, None, t([1, -1]), None, 1)
    same(dropped, [[30], [0]], torch.float32)


def test_top_k_keeps_ties_and_top_p_keeps_one():
    logits = t([[1.0, 4, 2, 2, 0.5]] * 3).log()
    kept = npu.npu_top_k_top_p(logits, t([1, 0.7, 0]), t([2, 2, 5]))
    assert kept.isfinite().int().tolist() == [[0, 1, 1, 1, 0], [0, 1, 0, 1, 0], [0, 1, 0, 0, 0]]
    assert_close(kept[kept.isfinite()], logits[kept.isfinite()])


def test_advance_step():
    tokens, positions, lengths, slots = t([1, 1, 1, 1]), t([1, 1, 1, 1]), t([2, 5, 8, 3]), t([1, 1, 1, 1])
    table = t([[10, 11], [20, 21], [30, 31], [40, 41]])
    assert npu.npu_advance_step_flashattn(tokens, t([[7], [8], [9]]), positions, lengths, slots, table, 4, 3, 4) is None
    state = [each.tolist() for each in (tokens, positions, lengths, slots)]
    assert state == [[7, 8, 9, 0], [2, 5, 8, 0], [3, 6, 9, 3], [42, 85, 0, -1]]


def test_adam_follows_pytorchs_optimiser():
    var, m, v = torch.randn(9), torch.zeros(9), torch.zeros(9)
    theirs = var.clone()
    state = [torch.zeros(9)], [torch.zeros(9)], [], [t(0.0)]

    for step in (1, 2, 3):
        grad = torch.randn(9)
        settings = {"amsgrad": False, "weight_decay": 0, "maximize": False}
        adam([theirs], [grad], *state, beta1=0.9, beta2=0.99, lr=0.1, eps=0, **settings)
        npu.npu_apply_adam(0.9**step, 0.99**step, 0.1, 0.9, 0.99, 0, grad, False, False, out=(var, m, v))
    assert_close([var, m, v], [theirs, state[0][0], state[1][0]])
    stepped = npu.npu_apply_adam(0, 0, 1, 0.5, 0.75, 1, t([4.0]), False, True, out=(t([1.0]), t([0.0]), t([0.0])))
    assert_close(stepped, (t([0.0]), t([2.0]), t([4.0])))


def test_iou_follows_the_vendors_example():
    boxes = t([[0, 0, 10, 10], [10, 10, 20, 20], [32, 32, 38, 42]]).half()
    truths = t([[0, 0, 10, 20], [0, 10, 10, 10], [10, 10, 20, 20]]).half()
    expected = t([[0.4985, 0, 0], [0, 0, 0], [0, 0.9961, 0]]).half()
    assert_close(npu.npu_iou(boxes, truths), expected, atol=2**-12, rtol=0)
    assert_close(npu.npu_iou(boxes[:1].double(), truths[:1].double(), 1), t([[100 / 10.01 / 20.01]]).double())


def test_plain_operators():
    same(npu.npu_format_cast(t([[1, 2]]), 29), [[1, 2]], torch.int64)
    same(npu.npu_dtype_cast(t([0, 0.5, -1.0]), torch.int32), [0, 0, -1], torch.int32)
    same(npu.npu_linear(t([[1.0, 2]]).half(), t([[3.0, 4]]).half(), t([1.0]).half()), [[12]], torch.float16)


def in_float64(function):
    """A card that is right, but rounds otherwise."""

    def call(*arguments, **named):
        expected = tensors_in(function(*map_tensors(arguments, torch.clone), **map_tensors(named, torch.clone)))
        wide = map_tensors([arguments, named], lambda x: x.double() if x.is_floating_point() else x)
        outputs = tensors_in(function(*wide[0], **wide[1]))
        for given, changed in zip(tensors_in([arguments, named]), tensors_in(wide)):
            given.copy_(changed)
        return [output.to(like.dtype) for output, like in zip(outputs, expected)]

    return call


@pytest.mark.parametrize("name", OPERATORS)
def test_doctor_allows_for_rounding_but_not_for_other_values(name):
    def skewed(*arguments, **named):
        outputs = FUNCTIONS[name](*arguments, **named)
        changed = (tensors_in(outputs) or arguments)[0]
        changed += 0.02 * changed.abs().nan_to_num(0, 0, 0).max() if changed.is_floating_point() else 1
        return outputs

    def result(function):
        return compare(name, OPERATORS[name], types.SimpleNamespace(**{name: function}), "cpu")

    assert result(in_float64(FUNCTIONS[name])) == {"name": name, "result": "agrees", "detail": ""}
    assert result(skewed)["result"] == ("differs_by_version" if OPERATORS[name].varies else "differs")


def refuse(*arguments):
    raise RuntimeError("aclnnRmsNorm is not in libopapi.so")


@pytest.mark.parametrize(
    ("real", "result", "words"),
    [
        (lambda *given: npu.npu_rms_norm(*given)[0], "differs", "and the card's (float16[2, 4, 64])"),
        (lambda x, gamma, epsilon=0: npu.npu_rms_norm(x, gamma), "differs", "in sample 2, output 0 differs in"),
        (lambda x, *rest: (npu.npu_rms_norm(x, *rest), x.zero_())[0], "differs", "input 0 differs in"),
        (refuse, "not_run", "sample 1 of 2: RuntimeError: aclnnRmsNorm is not in libopapi.so"),
    ],
)
def test_doctor_says_how_an_operator_differs(real, result, words):
    found = compare("npu_rms_norm", OPERATORS["npu_rms_norm"], types.SimpleNamespace(npu_rms_norm=real), "cpu")
    assert found["result"] == result
    assert words in found["detail"]
