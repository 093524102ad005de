"""Elementwise calls, casts, compare and select, against PyTorch and exact arithmetic."""

import math
import random
from fractions import Fraction

import pytest
import torch
import torch.nn.functional as F
from emulator_harness import DTYPES, Kernels, assert_same, random_tensor, size_of, take_notes

kernels = Kernels()
FLOATS = ("half", "float")
NUMBERS = (*FLOATS, "int16_t", "int32_t")
SPECIALS = [0.0, -0.0, math.inf, -math.inf, math.nan, 1e-40, 1e-6, -1e-3, 0.5, 2.5, -87.0, 88.5, 100.0, -110.0, 6e4]


def faster_gelu_v2(x):
    return x * (torch.sign(x) * (-0.1444 * ((0.7071 * x).abs().clamp(max=1.769) - 1.769) ** 2 + 0.5) + 0.5)


UNARY = {
    "Abs": torch.abs,
    "Relu": torch.relu,
    "Exp": torch.exp,
    "Ln": torch.log,
    "Log": torch.log,
    "Log2": torch.log2,
    "Log10": torch.log10,
    "Sqrt": torch.sqrt,
    "Tanh": torch.tanh,
    "Sigmoid": torch.sigmoid,
    "Erf": torch.erf,
    "Sin": torch.sin,
    "Cos": torch.cos,
    "Tan": torch.tan,
    "Asin": torch.asin,
    "Acos": torch.acos,
    "Atan": torch.atan,
    "Sinh": torch.sinh,
    "Cosh": torch.cosh,
    "Asinh": torch.asinh,
    "Acosh": torch.acosh,
    "Atanh": torch.atanh,
    "Erfc": torch.erfc,
    "Lgamma": torch.lgamma,
    "Frac": torch.frac,
    "Silu": F.silu,
    "Sign": torch.sign,
    "Floor": torch.floor,
    "Ceil": torch.ceil,
    "Round": torch.round,
    "Trunc": torch.trunc,
    "Gelu": lambda x: F.gelu(x, approximate="tanh"),
    "FasterGelu": lambda x: x * torch.sigmoid(1.702 * x),
    "FasterGeluV2": faster_gelu_v2,
}

# The call, its types, and the result from the old d and the sources a and b.
CALLS = [(f"{name}(d, a, n)", FLOATS, lambda d, a, b, f=f: f(a)) for name, f in UNARY.items()] + [
    ("Tanh(d, a, fresh<uint8_t>(64), n)", FLOATS, lambda d, a, b: a.tanh()),
    ("Add(d, a, b, n)", NUMBERS, lambda d, a, b: a + b),
    ("Sub(d, a, b, n)", NUMBERS, lambda d, a, b: a - b),
    ("Mul(d, a, b, n)", NUMBERS, lambda d, a, b: a * b),
    ("Mul(d, d, d, n)", NUMBERS, lambda d, a, b: d * d),
    ("Div(d, a, b, n)", FLOATS, lambda d, a, b: a / b),
    ("Max(d, a, b, n)", NUMBERS, lambda d, a, b: torch.maximum(a, b)),
    ("Min(d, a, b, n)", NUMBERS, lambda d, a, b: torch.minimum(a, b)),
    ("Relu(d, a, n)", ["int32_t"], lambda d, a, b: a.relu()),
    ("AddRelu(d, a, b, n)", (*FLOATS, "int16_t"), lambda d, a, b: (a + b).relu()),
    ("SubRelu(d, a, b, n)", (*FLOATS, "int16_t"), lambda d, a, b: (a - b).relu()),
    ("Adds(d, a, T(3), n)", NUMBERS, lambda d, a, b: a + 3),
    ("Muls(d, a, T(3), n)", NUMBERS, lambda d, a, b: a * 3),
    ("Maxs(d, a, T(1), n)", NUMBERS, lambda d, a, b: a.clamp(min=1)),
    ("Mins(d, a, T(1), n)", NUMBERS, lambda d, a, b: a.clamp(max=1)),
    ("LeakyRelu(d, a, T(0.25), n)", FLOATS, lambda d, a, b: F.leaky_relu(a, 0.25)),
    ("Swish(d, a, n, T(2))", FLOATS, lambda d, a, b: a * torch.sigmoid(2 * a)),
    ("Power(d, a, T(3), n)", FLOATS, lambda d, a, b: a**3),
    ("Power(d, a, b, n)", FLOATS, lambda d, a, b: a**b),
    ("Power(d, T(2), b, fresh<uint8_t>(64), n)", FLOATS, lambda d, a, b: 2**b),
    ("Power(d, a, T(3), n)", ["int32_t"], lambda d, a, b: a * a * a),
    ("Fmod(d, a, b, n)", FLOATS, lambda d, a, b: a.fmod(b)),
    ("Xor(d, a, b, n)", ["int16_t"], lambda d, a, b: a ^ b),
    ("ClampMin(d, a, T(1), n)", FLOATS, lambda d, a, b: a.clamp(min=1)),
    ("ClampMax(d, a, fresh<uint8_t>(64), T(1), n)", FLOATS, lambda d, a, b: a.clamp(max=1)),
    ("SwiGLU(d, b, a, 2.0f, n)", FLOATS, lambda d, a, b: b * a * torch.sigmoid(2 * a)),
    ("GeGLU(d, b, a, n)", FLOATS, lambda d, a, b: b * F.gelu(a, approximate="tanh")),
    ("ReGlu(d, b, a, n)", FLOATS, lambda d, a, b: b * a.relu()),
    ("d.SetSize(n); d = a - b", NUMBERS, lambda d, a, b: a - b),
    ("d.SetSize(n); d = a / b", FLOATS, lambda d, a, b: a / b),
    ("Axpy(d, a, T(0.5), n)", FLOATS, lambda d, a, b: d + a / 2),
    ("MulAddDst(d, a, b, n)", FLOATS, lambda d, a, b: d + a * b),
    ("FusedMulAdd(d, a, b, n)", FLOATS, lambda d, a, b: d * a + b),
    ("MulAddRelu(d, a, b, n)", FLOATS, lambda d, a, b: (d * a + b).relu()),
    ("And(d, a, b, n)", ["int16_t"], lambda d, a, b: a & b),
    ("Or(d, a, b, n)", ["int16_t"], lambda d, a, b: a | b),
    ("Not(d, a, n)", ["int16_t"], lambda d, a, b: ~a),
    ("ShiftLeft(d, a, T(3), n)", ["int16_t", "int32_t"], lambda d, a, b: a * 8),
    ("ShiftRight(d, a, T(3), n)", ["int16_t", "int32_t"], lambda d, a, b: a >> 3),
    ("Duplicate(d, T(7), n)", (*NUMBERS, "bfloat16_t"), lambda d, a, b: torch.full_like(a, 7)),
    ("CreateVecIndex(d, T(5), n)", NUMBERS, lambda d, a, b: torch.arange(len(a)) + 5),
    ("ArithProgression(d, T(5), T(-2), n)", NUMBERS, lambda d, a, b: 5 - 2 * torch.arange(len(a))),
    ("for (int i = 0; i < n; ++i) d.SetValue(i, sqrt(a.GetValue(i)))", FLOATS, lambda d, a, b: a.sqrt()),
    ("for (int i = 0; i < n; ++i) d(i) = ToBfloat16(ToFloat(a(i)) * 3)", ["bfloat16_t"], lambda d, a, b: a * 3),
]


def typed(type_name, call):
    return kernels.add(f"using T = {type_name}; auto d = ub<T>(0), a = ub<T>(1), b = ub<T>(2); int n = p[0]; {call};")


@pytest.mark.parametrize(
    ("call", "type_name", "oracle", "kernel"),
    [pytest.param(call, t, oracle, typed(t, call), id=f"{call}-{t}") for call, types, oracle in CALLS for t in types],
)
def test_count_form(call, type_name, oracle, kernel):
    rng = random.Random(call)
    rtol = {"half": 1e-3, "float": 1e-6}.get(type_name, 0)
    cancels = any(word in call for word in ("Gelu", "MulAdd", "Silu", "Swish", "GLU", "Lgamma"))
    for count in (0, 1, rng.randint(20, 200), rng.randint(1025, 3000)):
        d, a, b = (random_tensor(rng, count + 9, type_name) for _ in range(3))
        if a.is_floating_point() and count > len(SPECIALS):
            a[: len(SPECIALS)] = torch.tensor(SPECIALS)
        expected = d.clone()
        expected[:count] = oracle(*(x[:count].double() if x.is_floating_point() else x[:count] for x in (d, a, b)))
        atol = 4e-6 if cancels else {"half": 6e-8, "float": 1e-38}.get(type_name, 0)
        assert_same(kernel(d, a, b, p=[count]), expected, rtol, atol)


# The inputs and outputs that the API's documentation prints.
DOCUMENTED = {
    "Reciprocal": ([-7.152, -7.24, 1.771, -1.339, 4.473], [-0.1396, -0.1382, 0.5645, -0.748, 0.2231]),
    "Rsqrt": ([0.8335, 2.2, 2.672, 2.312, 5.36], [1.094, 0.676, 0.6113, 0.6562, 0.4316]),
}


@pytest.mark.parametrize(
    ("name", "type_name", "kernel"), [(name, t, typed(t, f"{name}(d, a, n)")) for name in DOCUMENTED for t in FLOATS]
)
def test_estimates_are_the_chips(name, type_name, kernel):
    x, printed = (torch.tensor(values).half().to(DTYPES[type_name]) for values in DOCUMENTED[name])
    assert_same(kernel(x, x, x, p=[len(x)]), printed)
    assert any("only an estimate" in note for note in take_notes()) == (type_name == "float")
    x = torch.cat([random_tensor(random.Random(name), 999, type_name), torch.tensor(SPECIALS[:5])]).to(x.dtype)
    assert_same(kernel(x, x, x, p=[len(x)]), getattr(torch, name.lower())(x.double()), rtol=4e-3)


STRIDES = "BinaryRepeatParams(p[2], p[3], p[4], p[5], p[6], p[7])"
UNARY_STRIDES = "UnaryRepeatParams(p[2], p[3], p[5], p[6])"
BITS = "uint64_t bits[2] = {gm<uint64_t>(3)(0), gm<uint64_t>(3)(1)};"
REPEAT_CALLS = [
    ("leading", f"Sub(d, a, b, n, p[1], {STRIDES})", torch.sub),
    ("leading", f"Muls(d, a, T(2), n, p[1], {UNARY_STRIDES})", lambda a, b: a * 2),
    ("leading", "Duplicate(d, T(2), n, p[1], p[2], p[5])", lambda a, b: torch.full_like(a, 2)),
    (
        "leading",
        "Copy(d, a, n, p[1], {uint16_t(p[2]), uint16_t(p[3]), uint16_t(p[5]), uint16_t(p[6])})",
        lambda a, b: a,
    ),
    ("leading", f"SetVectorMask<T>(n); Sub<T, false>(d, a, b, MASK_PLACEHOLDER, p[1], {STRIDES})", torch.sub),
    ("bits", f"{BITS} Sub(d, a, b, bits, p[1], {STRIDES})", torch.sub),
    ("bits", f"{BITS} Abs(d, a, bits, p[1], {UNARY_STRIDES})", lambda a, b: a.abs()),
    ("counter", f"SetMaskCount(); SetVectorMask<T>(n); Sub<T, false>(d, a, b, 0, 1, {STRIDES})", torch.sub),
]


@pytest.mark.parametrize(
    ("mask_kind", "type_name", "oracle", "kernel"),
    [(kind, t, oracle, typed(t, call)) for kind, call, oracle in REPEAT_CALLS for t in FLOATS],
)
def test_repeat_form(mask_kind, type_name, oracle, kernel):
    rng = random.Random(mask_kind)
    per_block = 32 // size_of(type_name)
    lanes = 8 * per_block
    for _ in range(30):
        repeats, words = rng.randint(1, 5), random_tensor(rng, 2, "int64_t")
        block_strides = [rng.choice([1, 1, 2]), rng.choice([0, 1, 1, 3]), rng.choice([0, 1, 1])]
        repeat_strides = [
            8 * block_strides[0] + rng.choice([0, 0, 3]),
            rng.choice([0, 8, 8, 11]),
            rng.choice([1, 8, 8]),
        ]
        n = rng.randint(1, lanes * repeats) if mask_kind == "counter" else rng.choice([lanes, rng.randint(1, lanes)])
        repeat, lane = torch.cartesian_prod(torch.arange(repeats), torch.arange(lanes)).T
        active = {
            "leading": lane < n,
            "counter": repeat * lanes + lane < n,
            "bits": (words[lane // 64] >> lane % 64) & 1 == 1,
        }[mask_kind]
        to, first, second = (
            ((repeat * step + lane // per_block * gap) * per_block + lane % per_block)[active]
            for gap, step in zip(block_strides, repeat_strides)
        )
        d, a, b = (random_tensor(rng, 2048, type_name) for _ in range(3))
        expected = d.clone()
        expected[to] = oracle(a[first], b[second])
        assert_same(kernel(d, a, b, words, p=[n, repeats, *block_strides, *repeat_strides]), expected)


NONE, RINT, FLOOR, CEIL, ROUND, TRUNC, ODD = range(7)
DIRECTED = (RINT, FLOOR, CEIL, ROUND, TRUNC)
CASTS = {
    "float": {
        "half": (NONE, *DIRECTED, ODD),
        **dict.fromkeys(["bfloat16_t", "float", "int16_t", "int32_t", "int64_t"], DIRECTED),
    },
    "half": {"float": [NONE], **dict.fromkeys(["int8_t", "uint8_t", "int16_t", "int32_t"], DIRECTED)},
    "bfloat16_t": {"float": [NONE], "int32_t": DIRECTED},
    "int8_t": {"half": [NONE]},
    "uint8_t": {"half": [NONE]},
    "int16_t": {"half": (NONE, *DIRECTED), "float": [NONE]},
    "int32_t": {"float": (NONE, *DIRECTED), "int16_t": [NONE], "int64_t": [NONE]},
    "int64_t": {"float": DIRECTED, "int32_t": [NONE]},
}


def round_to_integer(x, mode):
    sign = -1 if x < 0 else 1
    if mode == ROUND:
        return sign * math.floor(abs(x) + Fraction(1, 2))
    if mode == ODD:
        return x if x.denominator == 1 else sign * (math.floor(abs(x)) | 1)
    return {FLOOR: math.floor, CEIL: math.ceil, TRUNC: math.trunc}.get(mode, round)(x)


def exact_cast(value, source, target, mode):
    x, dtype = Fraction(value), DTYPES[target]
    if not dtype.is_floating_point:
        return min(max(round_to_integer(x, mode), torch.iinfo(dtype).min), torch.iinfo(dtype).max)
    binade = max(2.0 ** (math.frexp(value)[1] - 1), torch.finfo(dtype).tiny)
    step = 1 if source == target else Fraction(binade * torch.finfo(dtype).eps)
    return float(round_to_integer(x / step, mode) * step)


@pytest.mark.parametrize(
    ("source", "target", "kernel"),
    [(s, t, kernels.add(f"Cast(ub<{t}>(0), ub<{s}>(1), RoundMode(p[1]), p[0]);")) for s in CASTS for t in CASTS[s]],
)
def test_cast(source, target, kernel):
    rng = random.Random(source + target)
    x = random_tensor(rng, rng.randint(1025, 1100), source, scale=100)
    if x.is_floating_point():
        ties = torch.tensor([0.5, 1.5, 2.5, 257, 259, 2049, 2051, 2.0**-25, 3 * 2.0**-25, 1e-6, 40000, 0])
        x[: 2 * len(ties)] = torch.cat([ties, -ties])
    for mode in CASTS[source][target]:
        expected = torch.tensor([exact_cast(v, source, target, mode) for v in x.tolist()], dtype=DTYPES[target])
        assert_same(kernel(torch.zeros_like(expected), x, p=[len(x), mode]), expected)


scalar_widen = kernels.add("for (int i = 0; i < p[0]; ++i) gm<float>(0).SetValue(i, gm<half>(1).GetValue(i));")
scalar_narrow = kernels.add("for (int i = 0; i < p[0]; ++i) gm<half>(0).SetValue(i, gm<float>(1).GetValue(i));")


def test_scalar_half_conversions_on_every_half_and_every_tie():
    halves = torch.arange(-(2**15), 2**15, dtype=torch.int16).view(torch.float16)
    assert_same(scalar_widen(torch.zeros(len(halves)), halves, p=[len(halves)]), halves)
    floats = torch.cat([halves.float(), (halves[1:].float() + halves[:-1].float()) / 2, torch.tensor([65519.9, 65520])])
    assert_same(scalar_narrow(torch.zeros_like(floats).half(), floats, p=[len(floats)]), floats)


cast_repeats = kernels.add("Cast(ub<float>(0), ub<half>(1), RoundMode::CAST_NONE, 50, 3, {1, 1, 8, 4});")
cast_scaled = kernels.add("SetDeqScale(half(0.5)); Cast(ub<half>(0), ub<int32_t>(1), RoundMode::CAST_NONE, 50);")
widening_axpy = kernels.add("Axpy(ub<float>(0), ub<half>(1), half(2), 192);")


def test_calls_that_mix_types():
    x = random_tensor(random.Random(1), (3, 64), "half")
    assert_same(cast_repeats(torch.zeros(3, 64), x), x * (torch.arange(64) < 50))
    assert_same(widening_axpy(torch.ones(3, 64), x), 1 + 2 * x.float())
    assert_same(cast_scaled(torch.zeros(50).half(), torch.arange(50, dtype=torch.int32)), torch.arange(50) / 2)


WHERE = """auto bits = fresh<uint8_t>(512);
{compare}(bits, a, {other}, CMPMODE(p[1]), AlignUp(n, 256 / sizeof(T)));
Select(d, bits, a, {other}, SELMODE::VSEL_TENSOR_{kind}_MODE, n)"""


@pytest.mark.parametrize(
    ("type_name", "with_tensor", "with_scalar"),
    [
        (
            t,
            typed(t, WHERE.format(compare="Compare", other="b", kind="TENSOR")),
            typed(t, WHERE.format(compare="CompareScalar", other="T(1)", kind="SCALAR")),
        )
        for t in FLOATS
    ],
)
def test_compare_and_select(type_name, with_tensor, with_scalar):
    rng = random.Random(type_name)
    for mode, holds in enumerate([torch.lt, torch.gt, torch.eq, torch.le, torch.ge, torch.ne]):
        n = rng.randint(1, 1024)
        a, b = (random_tensor(rng, 1024, type_name).float().round().to(DTYPES[type_name]) for _ in range(2))
        for kernel, other in ((with_tensor, b), (with_scalar, torch.ones_like(b))):
            assert_same(kernel(torch.zeros_like(a[:n]), a, b, p=[n, mode]), torch.where(holds(a, other), a, other)[:n])


by_register = kernels.add("""auto d = ub<float>(0), a = ub<float>(1), b = ub<float>(2);
auto bits = fresh<uint8_t>(32); auto held = fresh<float>(8); auto address = fresh<uint32_t>(8);
Compare(a, b, CMPMODE::LT, 64, {}); GetCmpMask(bits); SetVectorMask<float>(64);
Select<float, SELMODE::VSEL_CMPMASK_SPR>(d, a, b, 1, {});
Duplicate(held, 7.0f, 8); SetCmpMask(held); SetVectorMask<float>(64); Select(d[64], bits, a, 1, {});
Duplicate(address, uint32_t(bits.GetPhyAddr()), 8); SetCmpMask(address); SetVectorMask<float>(64);
Select<float, SELMODE::VSEL_TENSOR_TENSOR_MODE>(d[128], b, a, 1, {});""")


def test_the_compare_register_holds_bits_a_scalar_or_an_address():
    a, b = random_tensor(random.Random(1), (2, 64))
    expected = torch.stack([a.minimum(b), a.where(a < b, torch.tensor(7.0)), a.maximum(b)])
    assert_same(by_register(torch.zeros(3, 64), a, b), expected)


ragged_compare = kernels.add("CompareScalar(ub<uint8_t>(0), ub<float>(1), 2.0f, CMPMODE::LT, 100);")


def test_compare_packs_low_bits_first_and_drops_a_partial_repeat():
    bits = ragged_compare(torch.full((13,), 9, dtype=torch.uint8), torch.arange(100.0))
    assert bits.tolist() == [0b11] + [0] * 7 + [9] * 5
    assert "left the last 36 uncompared" in take_notes()[0]
