#include "sandbox/compare/dtypes.hpp"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <vector>

#include "sandbox/judge/verdict.hpp"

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
    {"float16", 2, 1, 10, 0x1p-24, 65504, 0x1p-9, 0x1p-9, 0.1, 0x1p-10, widen_small<uint16_t, 5, 10>},
    {"bfloat16", 2, 1, 7, 0x1p-133, 0x1.fep127, 0x1p-6, 0x1p-6, 1, 0x1p-7, widen_small<uint16_t, 8, 7>},
    {"float32", 4, 1, 23, 0x1p-149, FLT_MAX, 0x1p-16, 0x1p-10, 0.01, 0x1p-13, widen_native<float>},
    {"float64", 8, 1, 52, 0x1p-1074, DBL_MAX, 0x1p-16, 0x1p-10, 0.01, 0x1p-30, widen_native<double>},
    {"complex64", 4, 2, 23, 0x1p-149, FLT_MAX, 0x1p-16, 0x1p-10, 0.01, 0x1p-13, widen_native<float>},
    {"complex128", 8, 2, 52, 0x1p-1074, DBL_MAX, 0x1p-16, 0x1p-10, 0.01, 0x1p-30, widen_native<double>},
    {"float8_e4m3fn", 1, 1, 3, 0x1p-9, 448, 0x1p-4, 0x1p-2, 1, 0x1p-3, widen_small<uint8_t, 4, 3, false>},
    {"float8_e5m2", 1, 1, 2, 0x1p-16, 57344, 0x1p-3, 0x1p-1, 0.1, 0x1p-2, widen_small<uint8_t, 5, 2>},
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
    {"float4_e2m1fn_x2", 1, false},  // Two to a byte, and compared bit for bit.
});

template <typename Table>
auto find_in(const Table& table, std::string_view name) {
  const auto found = std::find_if(table.begin(), table.end(), [&](const auto& type) { return type.name == name; });
  return found != table.end() ? &*found : nullptr;
}

}  // namespace

double FloatType::round(double value) const {
  if (value == 0 || !std::isfinite(value)) return value;
  const double step = std::max(std::ldexp(1.0, std::ilogb(value) - mantissa_bits), smallest_step);
  const double rounded = std::nearbyint(value / step) * step;
  return std::abs(rounded) > largest ? std::copysign(HUGE_VAL, value) : rounded;
}

int64_t IntegerType::at(Bytes values, size_t index) const {
  uint64_t bits = 0;
  std::memcpy(&bits, &values[index * bytes], bytes);
  const size_t unused = 64 - 8 * bytes;
  return is_signed ? static_cast<int64_t>(bits << unused) >> unused : static_cast<int64_t>(bits);
}

const FloatType* find_float_type(std::string_view name) {
  return find_in(kFloatTypes, name);
}

const IntegerType* find_integer_type(std::string_view name) {
  return find_in(kIntegerTypes, name);
}

Numbers::Numbers(std::string_view dtype, Bytes bytes)
    : float_type_(find_float_type(dtype)), integer_type_(find_integer_type(dtype)), bytes_(bytes) {
  if (float_type_ == nullptr && integer_type_ == nullptr) {
    throw Rejection(Status::unsupported, "there is no precision rule for outputs of type " + std::string(dtype));
  }
  width_ = float_type_ != nullptr ? float_type_->bytes : integer_type_->bytes;
}

void Numbers::read(size_t first, size_t count, double* to) const {
  if (float_type_ != nullptr) return float_type_->widen(bytes_.data() + first * width_, count, to);
  for (size_t i = 0; i < count; ++i) to[i] = static_cast<double>(integer_type_->at(bytes_, first + i));
}

double Numbers::at(size_t index) const {
  double value = 0;
  read(index, 1, &value);
  return value;
}

}  // namespace opsmith::sandbox
