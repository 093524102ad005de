// The matrix product behind both Mmad and the Matmul object.
#pragma once

#include <cstdint>

#include "opsmith/small_floats.hpp"

namespace opsmith::emulator {

// c += a·b, all dense and row-major. Each sum runs in order of depth.
void add_product(float* c, const float* a, const float* b, int64_t rows, int64_t columns, int64_t depth);
void add_product(int32_t* c, const int32_t* a, const int32_t* b, int64_t rows, int64_t columns, int64_t depth);

// A dequantisation word holds its scale as the top 19 bits of a float, in its low half.
inline float dequantise(int32_t sum, uint64_t word) {
  return static_cast<float>(sum) * float_from_bits(word & 0xffffe000U);
}

}  // namespace opsmith::emulator
