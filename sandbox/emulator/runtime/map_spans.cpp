// The arithmetic of every elementwise call.
#include <algorithm>
#include <cstring>

#include "sandbox/emulator/runtime/dtypes.hpp"
#include "sandbox/emulator/runtime/simd_maths.hpp"
#include "sandbox/emulator/runtime/spans.hpp"

namespace opsmith::emulator {
namespace {

template <typename T>
struct Loops {
  T* dst;
  const T* a;
  const T* b;
  T scalar;
  int64_t count;

  template <typename Function>
  void unary(Function function) const {
#pragma omp simd
    for (int64_t i = 0; i < count; ++i) dst[i] = static_cast<T>(function(a[i]));
  }

  template <typename Function>
  void ternary(Function function) const {
    if (b == nullptr) {  // NOLINT(bugprone-branch-clone): the check cannot see into simd loops
#pragma omp simd
      for (int64_t i = 0; i < count; ++i) dst[i] = static_cast<T>(function(dst[i], a[i], scalar));
    } else {
#pragma omp simd
      for (int64_t i = 0; i < count; ++i) dst[i] = static_cast<T>(function(dst[i], a[i], b[i]));
    }
  }

  template <typename Function>
  void binary(Function function) const {
    ternary([=](T /*old*/, T x, T y) { return function(x, y); });
  }
};

// These do not vectorise, so one copy serves every instruction set.
[[gnu::noinline]] void map_with_libm(Op op, const Loops<float>& loops) {
  static constexpr std::pair<Op, float (*)(float)> functions[] = {
      {Op::sin, sinf},     {Op::cos, cosf},     {Op::tan, tanf},     {Op::asin, asinf},
      {Op::acos, acosf},   {Op::atan, atanf},   {Op::sinh, sinhf},   {Op::cosh, coshf},
      {Op::asinh, asinhf}, {Op::acosh, acoshf}, {Op::atanh, atanhf}, {Op::erfc, erfcf}};
  for (const auto& [known, function] : functions) {
    if (known == op) return loops.unary(function);
  }
  if (op == Op::power) return loops.binary(powf);
  if (op == Op::power_of_second) return loops.binary([](float x, float y) { return std::pow(y, x); });
  if (op == Op::fmod) return loops.binary(fmodf);
  if (op != Op::lgamma) return;  // the headers allow the rest for integers only
  loops.unary([](float x) {
    int sign = 0;
    return lgammaf_r(x, &sign);
  });
}

// By squaring, and wrapping. A negative exponent gives the quotient's whole part.
uint32_t integer_power(int32_t base, int32_t exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  uint32_t result = 1;
  for (uint32_t factor = base, bits = exponent; bits != 0; bits /= 2, factor *= factor) {
    if (bits % 2 != 0) result *= factor;
  }
  return result;
}

OPSMITH_SIMD void map_floats(Op op, float* dst, const float* a, const float* b, float scalar, int64_t count) {
  const Loops<float> loops{dst, a, b, scalar, count};
  switch (op) {
    case Op::abs:
      return loops.unary([](float x) { return std::fabs(x); });
    case Op::relu:
      return loops.unary([](float x) { return simd::max(x, 0); });
    case Op::exp:
      return loops.unary([](float x) { return simd::exp(x); });
    case Op::ln:
      return loops.unary([](float x) { return simd::ln(x); });
    case Op::log2:
      return loops.unary([](float x) { return simd::ln(x) * std::numbers::log2e_v<float>; });
    case Op::log10:
      return loops.unary([](float x) { return simd::ln(x) * std::numbers::log10e_v<float>; });
    case Op::sqrt:
      return loops.unary([](float x) { return std::sqrt(x); });
    case Op::rsqrt:
      return loops.unary([](float x) { return simd::estimate_rsqrt(x); });
    case Op::reciprocal:
      return loops.unary([](float x) { return simd::estimate_reciprocal(x); });
    case Op::tanh:
      return loops.unary([](float x) { return simd::tanh(x); });
    case Op::sigmoid:
      return loops.unary([](float x) { return simd::sigmoid(x); });
    case Op::erf:
      return loops.unary([](float x) { return simd::erf(x); });
    case Op::gelu:
      return loops.unary([](float x) { return simd::gelu(x); });
    case Op::faster_gelu:
      return loops.unary([](float x) { return x * simd::sigmoid(1.702F * x); });
    case Op::faster_gelu_v2:
      return loops.unary([](float x) { return simd::faster_gelu_v2(x); });
    case Op::silu:
      return loops.unary([](float x) { return x * simd::sigmoid(x); });
    case Op::sign:
      return loops.unary([](float x) { return int{x > 0} - int{x < 0}; });
    case Op::floor:
      return loops.unary([](float x) { return std::floor(x); });
    case Op::ceil:
      return loops.unary([](float x) { return std::ceil(x); });
    case Op::round:
      return loops.unary([](float x) { return std::nearbyint(x); });
    case Op::trunc:
      return loops.unary([](float x) { return std::trunc(x); });
    case Op::frac:
      return loops.unary([](float x) { return x - std::trunc(x); });
    case Op::add:
      return loops.binary([](float x, float y) { return x + y; });
    case Op::sub:
      return loops.binary([](float x, float y) { return x - y; });
    case Op::mul:
      return loops.binary([](float x, float y) { return x * y; });
    case Op::div:
      return loops.binary([](float x, float y) { return x / y; });
    case Op::max:
      return loops.binary([](float x, float y) { return simd::max(x, y); });
    case Op::min:
      return loops.binary([](float x, float y) { return simd::min(x, y); });
    case Op::add_relu:
      return loops.binary([](float x, float y) { return simd::max(x + y, 0); });
    case Op::sub_relu:
      return loops.binary([](float x, float y) { return simd::max(x - y, 0); });
    case Op::leaky_relu:
      return loops.binary([](float x, float slope) { return x < 0 ? x * slope : x; });
    case Op::swish:
      return loops.binary([](float x, float beta) { return x * simd::sigmoid(beta * x); });
    case Op::geglu:
      return loops.binary([](float x, float gate) { return x * simd::gelu(gate); });
    case Op::reglu:
      return loops.binary([](float x, float gate) { return x * simd::max(gate, 0); });
    case Op::swiglu:
      return loops.binary([scalar](float x, float gate) { return x * gate * simd::sigmoid(scalar * gate); });
    case Op::add_product:
      return loops.ternary([](float old, float x, float y) { return old + x * y; });
    case Op::scale_and_add:
      return loops.ternary([](float old, float x, float y) { return old * x + y; });
    case Op::scale_and_add_relu:
      return loops.ternary([](float old, float x, float y) { return simd::max(old * x + y, 0); });
    default:
      return map_with_libm(op, loops);
  }
}

// Arithmetic is unsigned so that it wraps.
template <typename T>
void map_integers_of(Op op, const Loops<T>& loops) {
  switch (op) {
    case Op::relu:
      return loops.unary([](T x) { return std::max<T>(x, 0); });
    case Op::bit_not:
      return loops.unary([](T x) { return ~x; });
    case Op::add:
      return loops.binary([](uint32_t x, uint32_t y) { return x + y; });
    case Op::sub:
      return loops.binary([](uint32_t x, uint32_t y) { return x - y; });
    case Op::mul:
      return loops.binary([](uint32_t x, uint32_t y) { return x * y; });
    case Op::max:
      return loops.binary([](T x, T y) { return std::max(x, y); });
    case Op::min:
      return loops.binary([](T x, T y) { return std::min(x, y); });
    case Op::add_relu:
      return loops.binary([](uint32_t x, uint32_t y) { return std::max<T>(static_cast<T>(x + y), 0); });
    case Op::sub_relu:
      return loops.binary([](uint32_t x, uint32_t y) { return std::max<T>(static_cast<T>(x - y), 0); });
    case Op::bit_and:
      return loops.binary([](T x, T y) { return x & y; });
    case Op::bit_or:
      return loops.binary([](T x, T y) { return x | y; });
    case Op::bit_xor:
      return loops.binary([](T x, T y) { return x ^ y; });
    case Op::shift_left:
      return loops.binary([](uint32_t x, uint32_t bits) { return bits < 32 ? x << bits : 0; });
    case Op::shift_right:
      return loops.binary([](int64_t x, uint32_t bits) { return x >> std::min(bits, 32U); });
    default:
      return;  // the headers allow the rest for floats only
  }
}

OPSMITH_SIMD void map_integers(Op op, DType type, void* dst, const void* a, const void* b, Scalar scalar,
                               int64_t count) {
  visit_type(type, [&]<typename T>(T) {
    if constexpr (is_one_of<T, int8_t, int16_t, uint16_t, int32_t, uint32_t>) {
      map_integers_of<T>(
          op, {static_cast<T*>(dst), static_cast<const T*>(a), static_cast<const T*>(b), scalar.as<T>(), count});
    }
  });
}

// Computes in float and rounds once.
void map_small_floats(Op op, uint8_t* dst, DType dst_type, const uint16_t* a, const uint16_t* b, Scalar scalar,
                      DType src_type, int64_t count) {
  alignas(64) float results[chunk_elements];
  alignas(64) float firsts[chunk_elements];
  alignas(64) float seconds[chunk_elements];
  float wide_scalar = 0;
  load_floats(&wide_scalar, &scalar.bits, op == Op::swiglu ? DType::float32 : src_type, 1);
  for (int64_t start = 0; start < count; start += chunk_elements) {
    const int64_t length = std::min(chunk_elements, count - start);
    uint8_t* const out = dst + start * size_of(dst_type);
    load_floats(firsts, a + start, src_type, length);
    if (b != nullptr) load_floats(seconds, b + start, src_type, length);
    if (op >= Op::add_product) load_floats(results, out, dst_type, length);
    map_floats(op, results, firsts, b != nullptr ? seconds : nullptr, wide_scalar, length);
    store_floats(out, dst_type, results, length);
  }
}

}  // namespace

void map_span(Op op, void* dst, DType dst_type, const void* a, const void* b, Scalar scalar, DType src_type,
              int64_t count) {
  if (op == Op::copy) {
    std::memmove(dst, a, count * size_of(src_type));
  } else if (src_type == DType::float32) {
    map_floats(op, static_cast<float*>(dst), static_cast<const float*>(a), static_cast<const float*>(b),
               scalar.as<float>(), count);
  } else if (src_type == DType::half || src_type == DType::bfloat16) {
    map_small_floats(op, static_cast<uint8_t*>(dst), dst_type, static_cast<const uint16_t*>(a),
                     static_cast<const uint16_t*>(b), scalar, src_type, count);
  } else if (op == Op::power || op == Op::power_of_second) {
    const Loops<int32_t> loops{static_cast<int32_t*>(dst), static_cast<const int32_t*>(a),
                               static_cast<const int32_t*>(b), scalar.as<int32_t>(), count};
    loops.binary([op](int32_t x, int32_t y) { return op == Op::power ? integer_power(x, y) : integer_power(y, x); });
  } else {
    map_integers(op, src_type, dst, a, b, scalar, count);
  }
}

}  // namespace opsmith::emulator
