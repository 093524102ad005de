// int4b_t. A tensor packs two in a byte, the earlier in the low bits.
#pragma once

#include <cstdint>

namespace AscendC {

struct int4b_t {
  int4b_t() = default;
  constexpr int4b_t(int32_t value) : storage(value & 0xf) {}

  constexpr operator int8_t() const { return static_cast<int8_t>(((storage & 0xf) ^ 8) - 8); }

  uint8_t storage;
};

}  // namespace AscendC

namespace opsmith::emulator {

constexpr AscendC::int4b_t int4_at(const uint8_t* pairs, int64_t index) {
  return pairs[index / 2] >> (index % 2 * 4);
}

constexpr void set_int4(uint8_t* pairs, int64_t index, AscendC::int4b_t value) {
  const int64_t shift = index % 2 * 4;
  pairs[index / 2] = (pairs[index / 2] & (0xf0 >> shift)) | value.storage << shift;
}

}  // namespace opsmith::emulator
