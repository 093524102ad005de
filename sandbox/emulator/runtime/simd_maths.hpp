// Elementary functions without branches or calls, which the compiler can vectorise where libm's would not.
// Each is within a few units in the last place of float.
#pragma once

#include <cmath>
#include <limits>
#include <numbers>

#include "opsmith/small_floats.hpp"

namespace opsmith::emulator::simd {

constexpr float infinity = std::numeric_limits<float>::infinity();

// ln 2 in two parts; the first times any exponent is exact.
constexpr float ln2_high = 0.693359375F;
constexpr float ln2_low = static_cast<float>(std::numbers::ln2 - 0.693359375);

// Coefficients start at the constant term.
template <typename... Rest>
inline float polynomial(float x, double first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return static_cast<float>(first);
  } else {
    return static_cast<float>(first) + x * polynomial(x, rest...);
  }
}

// These pass a NaN on from either side.
inline float max(float a, float b) {
  return a > b || std::isnan(a) ? a : b;
}

inline float min(float a, float b) {
  return a < b || std::isnan(a) ? a : b;
}

inline float power_of_two(int32_t exponent) {
  return float_from_bits(static_cast<uint32_t>(exponent + 127) << 23);
}

inline float exp(float x) {
  const float above = x > -104.0F ? x : -104.0F;
  const float clamped = above < 89.0F ? above : 89.0F;
  constexpr float drops_fraction = 0x1.8p23F;
  const float steps = (clamped * std::numbers::log2e_v<float> + drops_fraction) - drops_fraction;
  const float rest = (clamped - steps * ln2_high) - steps * ln2_low;
  const float mantissa = polynomial(rest, 1, 1, 1. / 2, 1. / 6, 1. / 24, 1. / 120, 1. / 720, 1. / 5040);
  // Scaling in two halves reaches subnormals and infinity.
  const auto exponent = static_cast<int32_t>(steps);
  const float result = mantissa * power_of_two(exponent >> 1) * power_of_two(exponent - (exponent >> 1));
  return std::isnan(x) ? x : result;
}

inline float ln(float x) {
  const bool is_subnormal = x < std::numeric_limits<float>::min();
  const uint32_t bits = bits_of(is_subnormal ? x * 0x1p23F : x);
  // x = mantissa * 2^exponent, with the mantissa between sqrt(1/2) and sqrt(2).
  const int32_t exponent = static_cast<int32_t>(bits - bits_of(std::numbers::sqrt2_v<float> / 2)) >> 23;
  const float mantissa = float_from_bits(bits - (static_cast<uint32_t>(exponent) << 23));
  const float steps = static_cast<float>(exponent) - (is_subnormal ? 23.0F : 0.0F);
  const float ratio = (mantissa - 1) / (mantissa + 1);
  const float series = ratio * polynomial(ratio * ratio, 2, 2. / 3, 2. / 5, 2. / 7, 2. / 9);
  const float result = steps * ln2_high + (steps * ln2_low + series);
  const float out_of_domain = x == 0 ? -infinity : std::numeric_limits<float>::quiet_NaN();
  const float in_domain = x == infinity ? x : result;
  return x > 0 ? in_domain : out_of_domain;
}

inline float sigmoid(float x) {
  return 1 / (1 + exp(-x));
}

inline float tanh(float x) {
  const float size = std::fabs(x);
  const float near_zero = x * polynomial(x * x, 1, -1. / 3, 2. / 15, -17. / 315, 62. / 2835, -1382. / 155925);
  const float elsewhere = std::copysign(1 - 2 / (exp(2 * size) + 1), x);
  return size < 0.35F ? near_zero : elsewhere;
}

inline float erf(float x) {
  const float size = std::fabs(x);
  const float near_zero =
      2 * std::numbers::inv_sqrtpi_v<float> * x *
      polynomial(x * x, 1, -1. / 3, 1. / 10, -1. / 42, 1. / 216, -1. / 1320, 1. / 9360, -1. / 75600);
  // Abramowitz and Stegun's formula 7.1.26. The cap avoids subnormals, which are slow; erf(5) is 1 in float.
  const float capped = size > 5.0F ? 5.0F : size;
  const float t = 1 / (1 + 0.3275911F * capped);
  const float tail = t * polynomial(t, 0.254829592, -0.284496736, 1.421413741, -1.453152027, 1.061405429);
  const float elsewhere = std::copysign(1 - tail * exp(-capped * capped), x);
  return size < 0.75F ? near_zero : elsewhere;
}

// The tanh approximation.
inline float gelu(float x) {
  return x * sigmoid(1.5957691216F * (x + 0.044715F * x * x * x));
}

inline float faster_gelu_v2(float x) {
  const float clipped = min(std::fabs(0.7071F * x), 1.769F) - 1.769F;
  return x * (std::copysign(0.5F - 0.1444F * clipped * clipped, x) + 0.5F);
}

// The chip looks Reciprocal and Rsqrt up in a table: it takes the middle of the interval that the leading bits of the
// operand select, and keeps 8 bits of the result's fraction. This gives the outputs in the API's documentation.
inline float middle_of_interval(float x, int bits) {
  const uint32_t step = 1U << (23 - bits);
  const bool is_normal = std::fabs(x) >= std::numeric_limits<float>::min() && std::fabs(x) < infinity;
  return is_normal ? float_from_bits((bits_of(x) & ~(step - 1)) | step / 2) : x;
}

inline float round_estimate(float x) {
  constexpr uint32_t step = 1U << (23 - 8);
  return std::isnan(x) ? x : float_from_bits((bits_of(x) + step / 2) & ~(step - 1));
}

inline float estimate_reciprocal(float x) {
  return round_estimate(1 / middle_of_interval(x, 8));
}

inline float estimate_rsqrt(float x) {
  return round_estimate(1 / std::sqrt(middle_of_interval(x, 7)));
}

}  // namespace opsmith::emulator::simd
