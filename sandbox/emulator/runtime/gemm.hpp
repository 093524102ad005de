// The matrix product behind both Mmad and the Matmul object.
#pragma once

#include <cstdint>

#include "opsmith/operands.hpp"

namespace opsmith::emulator {

// c += a·b, all dense and row-major. Each sum runs in order of depth.
void add_product(float* c, const float* a, const float* b, int64_t rows, int64_t columns, int64_t depth);
void add_product(int32_t* c, const int32_t* a, const int32_t* b, int64_t rows, int64_t columns, int64_t depth);

// Counts such a product as work, with widening its operands and storing its sums.
void charge_product(const Call& call, int64_t rows, int64_t columns, int64_t depth);

// Widens `count` elements, from the one numbered `first`.
void load_factors(float* dst, const uint8_t* src, DType type, int64_t first, int64_t count);
void load_factors(int32_t* dst, const uint8_t* src, DType type, int64_t first, int64_t count);

// A quantisation word for each column or, with a step of 0, one for all.
struct QuantWords {
  const uint64_t* first;
  int64_t step;

  QuantWords from(int64_t column) const { return {first + column * step, step}; }
};

// Converts sums of float or int32_t in place. Results of 8 bits, and half from int32_t, use the words.
void narrow_sums(const Call& call, void* sums, DType from, DType to, QuantWords words, int64_t count);

}  // namespace opsmith::emulator
