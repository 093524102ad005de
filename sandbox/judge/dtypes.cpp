#include "sandbox/judge/dtypes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <vector>

namespace opsmith::sandbox {
namespace {

template <typename T>
T load(const std::byte* from, size_t index) {
  T value;
  std::memcpy(&value, from + index * sizeof(T), sizeof(T));
  return value;
}

template <typename T>
void widen_native(const std::byte* from, size_t count, double* to) {
  for (size_t i = 0; i < count; ++i) to[i] = load<T>(from, i);
}

/// Every value of a small format, by bit pattern. Without infinities, only the all-ones pattern is NaN.
std::vector<float> value_table(int exponent_bits, int mantissa_bits, bool has_infinity) {
  const int top_exponent = (1 << exponent_bits) - 1;
  const int unit = 1 << mantissa_bits;
  const int magnitudes = (top_exponent + 1) * unit;
  std::vector<float> values(2 * static_cast<size_t>(magnitudes));
  for (int bits = 0; bits < magnitudes; ++bits) {
    const int exponent = bits / unit;
    const int mantissa = bits % unit;
    float value = std::ldexp(static_cast<float>(exponent == 0 ? mantissa : unit + mantissa),
                             std::max(exponent, 1) - top_exponent / 2 - mantissa_bits);
    if (has_infinity ? exponent == top_exponent : bits == magnitudes - 1) value = mantissa == 0 ? INFINITY : NAN;
    values[bits] = value;
    values[magnitudes + bits] = -value;
  }
  return values;
}

template <typename Bits, int kExponentBits, int kMantissaBits, bool kHasInfinity = true>
void widen_small(const std::byte* from, size_t count, double* to) {
  static const std::vector<float> kValues = value_table(kExponentBits, kMantissaBits, kHasInfinity);
  for (size_t i = 0; i < count; ++i) to[i] = kValues[load<Bits>(from, i)];
}

constexpr auto kFloatTypes = std::to_array<FloatType>({
    {"float16", 2, 1, 10, 0x1p-24, 0x1p-9, 0x1p-9, 0.1, widen_small<uint16_t, 5, 10>},
    {"bfloat16", 2, 1, 7, 0x1p-133, 0x1p-6, 0x1p-6, 1, widen_small<uint16_t, 8, 7>},
    {"float32", 4, 1, 23, 0x1p-149, 0x1p-16, 0x1p-10, 0.01, widen_native<float>},
    {"float64", 8, 1, 52, 0x1p-1074, 0x1p-16, 0x1p-10, 0.01, widen_native<double>},
    {"complex64", 4, 2, 23, 0x1p-149, 0x1p-16, 0x1p-10, 0.01, widen_native<float>},
    {"complex128", 8, 2, 52, 0x1p-1074, 0x1p-16, 0x1p-10, 0.01, widen_native<double>},
    {"float8_e4m3fn", 1, 1, 3, 0x1p-9, 0x1p-4, 0x1p-2, 1, widen_small<uint8_t, 4, 3, false>},
    {"float8_e5m2", 1, 1, 2, 0x1p-16, 0x1p-3, 0x1p-1, 0.1, widen_small<uint8_t, 5, 2>},
});

constexpr auto kIntegerTypes = std::to_array<IntegerType>({
    {"bool", 1, false},
    {"int8", 1, true},
    {"uint8", 1, false},
    {"int16", 2, true},
    {"uint16", 2, false},
    {"int32", 4, true},
    {"uint32", 4, false},
    {"int64", 8, true},
    {"uint64", 8, false},
});

template <typename Table>
auto find_in(const Table& table, std::string_view name) {
  const auto found = std::find_if(table.begin(), table.end(), [&](const auto& type) { return type.name == name; });
  return found != table.end() ? &*found : nullptr;
}

}  // namespace

const FloatType* find_float_type(std::string_view name) {
  return find_in(kFloatTypes, name);
}

const IntegerType* find_integer_type(std::string_view name) {
  return find_in(kIntegerTypes, name);
}

}  // namespace opsmith::sandbox
