// half and bfloat16_t. They are classes because clang 14 has no 16-bit float type on x86.
#pragma once

#include <cstdint>
#include <type_traits>

namespace opsmith::emulator {

constexpr uint32_t bits_of(float value) {
  return __builtin_bit_cast(uint32_t, value);
}

constexpr float float_from_bits(uint32_t bits) {
  return __builtin_bit_cast(float, bits);
}

struct HalfFormat {
  static constexpr float widen(uint16_t bits) {
    const uint32_t sign = (bits & 0x8000U) << 16;
    const uint32_t magnitude = bits & 0x7fffU;
    if (magnitude >= 0x7c00U) return float_from_bits(sign | 0x7f800000U | (magnitude << 13));
    if (magnitude < 0x0400U) return float_from_bits(sign | bits_of(static_cast<float>(magnitude) * 0x1p-24F));
    return float_from_bits(sign | ((magnitude << 13) + (112U << 23)));
  }

  static constexpr uint16_t narrow(float value) {
    const uint32_t sign = (bits_of(value) >> 16) & 0x8000U;
    const uint32_t magnitude = bits_of(value) & 0x7fffffffU;
    if (magnitude > 0x7f800000U) return sign | 0x7e00U;
    if (magnitude >= bits_of(65520.0F)) return sign | 0x7c00U;
    // Floats near 0.5 are 2^-24 apart, as subnormal halves are, so the addition does the rounding.
    if (magnitude < bits_of(0x1p-14F)) return sign | (bits_of(float_from_bits(magnitude) + 0.5F) - bits_of(0.5F));
    return sign | ((magnitude - (112U << 23) + 0xfffU + ((magnitude >> 13) & 1U)) >> 13);
  }
};

struct BFloat16Format {
  static constexpr float widen(uint16_t bits) { return float_from_bits(uint32_t{bits} << 16); }

  static constexpr uint16_t narrow(float value) {
    const uint32_t bits = bits_of(value);
    if ((bits & 0x7fffffffU) > 0x7f800000U) return (bits >> 16) | 0x40U;
    return (bits + 0x7fffU + ((bits >> 16) & 1U)) >> 16;
  }
};

// Conversions round to nearest, ties to even. `Self` lets compiler messages say plain `half`.
// NOLINTBEGIN(bugprone-crtp-constructor-accessibility): the constructors are inherited, so they must be public.
template <typename Self, typename Format>
class SmallFloat {
 public:
  SmallFloat() = default;

  template <typename T, typename = std::enable_if_t<std::is_convertible_v<T, float>>>
  constexpr SmallFloat(T value) : bits_(Format::narrow(static_cast<float>(value))) {}

  constexpr operator float() const { return Format::widen(bits_); }
  friend constexpr Self operator-(Self value) { return -static_cast<float>(value); }
  friend constexpr Self& operator+=(Self& left, float right) { return left = left + right; }
  friend constexpr Self& operator-=(Self& left, float right) { return left = left - right; }
  friend constexpr Self& operator*=(Self& left, float right) { return left = left * right; }
  friend constexpr Self& operator/=(Self& left, float right) { return left = left / right; }

 private:
  uint16_t bits_;
};
// NOLINTEND(bugprone-crtp-constructor-accessibility)

}  // namespace opsmith::emulator

struct half : opsmith::emulator::SmallFloat<half, opsmith::emulator::HalfFormat> {
  using SmallFloat::SmallFloat;
};

struct bfloat16_t : opsmith::emulator::SmallFloat<bfloat16_t, opsmith::emulator::BFloat16Format> {
  using SmallFloat::SmallFloat;
};
