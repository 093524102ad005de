// Element types at run time.
#pragma once

#include <array>
#include <cstdint>

#include "opsmith/operands.hpp"

namespace opsmith::emulator {

// Every byte of fresh memory: a NaN in half, bfloat16 and float, and -1 in signed integers.
constexpr int poison_byte = 0xff;

constexpr int64_t size_of(DType type) {
  constexpr std::array sizes{1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 8, 1};
  return sizes[static_cast<size_t>(type)];
}

constexpr int64_t elements_per_block(DType type) {
  return type == DType::int4 ? 2 * block_bytes : block_bytes / size_of(type);
}

constexpr int64_t bytes_for(DType type, int64_t elements) {
  return type == DType::int4 ? (elements + 1) / 2 : elements * size_of(type);
}

constexpr const char* name_of(DType type) {
  constexpr std::array names{"int8_t",   "uint8_t", "int16_t",    "uint16_t", "int32_t", "uint32_t",    "int64_t",
                             "uint64_t", "half",    "bfloat16_t", "float",    "double",  "int4b_t pair"};
  return names[static_cast<size_t>(type)];
}

constexpr int64_t divide_up(int64_t value, int64_t divisor) {
  return (value + divisor - 1) / divisor;
}

constexpr int64_t round_up(int64_t value, int64_t multiple) {
  return divide_up(value, multiple) * multiple;
}

// Calls `visitor` with a value of the C++ type. Inlined, so that it takes on the caller's instruction set.
template <typename Visitor>
[[gnu::always_inline]] inline void visit_type(DType type, Visitor visitor) {
  switch (type) {
    case DType::int8:
      return visitor(int8_t{});
    case DType::uint8:
    case DType::int4:
      return visitor(uint8_t{});
    case DType::int16:
      return visitor(int16_t{});
    case DType::uint16:
      return visitor(uint16_t{});
    case DType::int32:
      return visitor(int32_t{});
    case DType::uint32:
      return visitor(uint32_t{});
    case DType::int64:
      return visitor(int64_t{});
    case DType::uint64:
      return visitor(uint64_t{});
    case DType::half:
      return visitor(half{});
    case DType::bfloat16:
      return visitor(bfloat16_t{});
    case DType::float32:
      return visitor(float{});
    case DType::float64:
      return visitor(double{});
  }
}

// All floats but double, which kernels cannot compute with.
constexpr bool is_narrow_float(DType type) {
  return type == DType::float32 || type == DType::half || type == DType::bfloat16;
}

}  // namespace opsmith::emulator
