// Arithmetic on single values, and the little of the standard library that kernels get.
#pragma once

#include <utility>

#include "ascendc/language.hpp"
#include "opsmith/vector_calls.hpp"

namespace AscendC {

using emulator::RoundMode;

template <typename A, typename B>
using IsSameType = std::is_same<A, B>;

template <typename T, typename... Allowed>
constexpr bool SupportType() {
  return emulator::is_one_of<T, Allowed...>;
}

using TrueType = std::true_type;
using FalseType = std::false_type;

template <bool condition, typename A, typename B>
using Conditional = std::conditional<condition, A, B>;

// NOLINTBEGIN(misc-unused-using-decls): kernels use them
namespace Std {
using ::max;
using ::min;
using ::sqrt;
using std::conditional;
using std::conditional_t;
using std::enable_if;
using std::enable_if_t;
using std::false_type;
using std::forward;
using std::integral_constant;
using std::is_floating_point;
using std::is_integral;
using std::is_same;
using std::is_same_v;
using std::move;
using std::remove_cv;
using std::remove_reference;
using std::true_type;

template <typename T>
constexpr T abs(T value) {
  return value < 0 ? -value : value;
}
}  // namespace Std
// NOLINTEND(misc-unused-using-decls)

// These are templates so that they yield to a kernel's own functions of the same name.
template <typename = void>
constexpr uint32_t DivCeil(uint32_t value, uint32_t divisor) {
  return (value + divisor - 1) / divisor;
}

template <typename = void>
constexpr uint32_t Ceil(uint32_t value, uint32_t divisor) {
  return divisor == 0 ? 0 : DivCeil(value, divisor);
}

template <typename = void>
constexpr int32_t CeilDivision(int32_t value, int32_t divisor) {
  return divisor == 0 ? 0 : (value + divisor - 1) / divisor;
}

template <typename = void>
constexpr uint32_t AlignUp(uint32_t value, uint32_t multiple) {
  return DivCeil(value, multiple) * multiple;
}

template <typename T>
uint64_t GetScalarBitcodeValue(T value) {
  return emulator::Scalar::of(value).bits;
}

inline float ToFloat(bfloat16_t value) {
  return value;
}

inline bfloat16_t ToBfloat16(float value) {
  return value;
}

template <typename From, typename To, RoundMode mode>
To ScalarCast(From value) {
  static_assert(std::is_same_v<From, float> && emulator::is_one_of<To, half, int32_t>,
                "ScalarCast: A2 converts float to half or to int32_t");
  return emulator::cast_scalar(value, emulator::dtype_of<To>(), mode).template as<To>();
}

// CANN 9's names for the last three.
template <typename T, typename = std::enable_if_t<emulator::is_one_of<T, float, bfloat16_t>>>
std::conditional_t<std::is_same_v<T, float>, bfloat16_t, float> Cast(T value) {
  return value;
}

template <typename From, typename To, RoundMode mode>
To Cast(From value) {
  return ScalarCast<From, To, mode>(value);
}

inline int64_t ScalarCountLeadingZero(uint64_t bits) {
  return bits == 0 ? 64 : __builtin_clzll(bits);
}

template <int bit>
int64_t ScalarGetCountOfValue(uint64_t bits) {
  return __builtin_popcountll(bit == 1 ? bits : ~bits);
}

// -1 if no bit has that value.
template <int bit>
int64_t ScalarGetSFFValue(uint64_t bits) {
  return __builtin_ffsll(static_cast<int64_t>(bit == 1 ? bits : ~bits)) - 1;
}

}  // namespace AscendC
