#include "sandbox/emulator/runtime/gemm.hpp"

#include <algorithm>
#include <cmath>

#include "sandbox/emulator/runtime/dtypes.hpp"
#include "sandbox/emulator/runtime/reports.hpp"
#include "sandbox/emulator/runtime/spans.hpp"
#include "sandbox/emulator/runtime/work.hpp"

namespace opsmith::emulator {
namespace {

// A panel of b this large stays in the second-level cache while every row of a passes over it.
constexpr int64_t panel_depth = 128;
constexpr int64_t panel_columns = 512;

template <typename T>
void add_row_product(T* c, const T* a, const T* b, int64_t b_stride, int64_t columns, int64_t depth) {
  int64_t k = 0;
  for (; k + 4 <= depth; k += 4) {
    const T* const row = b + k * b_stride;
#pragma omp simd
    for (int64_t j = 0; j < columns; ++j) {
      c[j] = c[j] + a[k] * row[j] + a[k + 1] * row[b_stride + j] + a[k + 2] * row[2 * b_stride + j] +
             a[k + 3] * row[3 * b_stride + j];
    }
  }
  for (; k < depth; ++k) {
#pragma omp simd
    for (int64_t j = 0; j < columns; ++j) c[j] += a[k] * b[k * b_stride + j];
  }
}

template <typename T>
void add_panel_products(T* c, const T* a, const T* b, int64_t rows, int64_t columns, int64_t depth) {
  for (int64_t j = 0; j < columns; j += panel_columns) {
    for (int64_t k = 0; k < depth; k += panel_depth) {
      for (int64_t i = 0; i < rows; ++i) {
        add_row_product(c + i * columns + j, a + i * depth + k, b + k * columns + j, columns,
                        std::min(panel_columns, columns - j), std::min(panel_depth, depth - k));
      }
    }
  }
}

}  // namespace

OPSMITH_SIMD void add_product(float* c, const float* a, const float* b, int64_t rows, int64_t columns, int64_t depth) {
  add_panel_products(c, a, b, rows, columns, depth);
}

OPSMITH_SIMD void add_product(int32_t* c, const int32_t* a, const int32_t* b, int64_t rows, int64_t columns,
                              int64_t depth) {
  add_panel_products(c, a, b, rows, columns, depth);
}

void charge_product(const Call& call, int64_t rows, int64_t columns, int64_t depth) {
  charge(call, rows * columns * depth * work_of::multiply_add +
                   ((rows + columns) * depth + rows * columns) * work_of::element);
}

void load_factors(float* dst, const uint8_t* src, DType type, int64_t first, int64_t count) {
  load_floats(dst, src + first * size_of(type), type, count);
}

void load_factors(int32_t* dst, const uint8_t* src, DType type, int64_t first, int64_t count) {
  if (type == DType::int4) {
    for (int64_t i = 0; i < count; ++i) dst[i] = static_cast<int8_t>(int4_at(src, first + i));  // NOLINT(*-char-misuse)
  } else if (type == DType::int8) {
    std::copy_n(reinterpret_cast<const int8_t*>(src) + first, count, dst);
  } else {
    std::copy_n(reinterpret_cast<const int32_t*>(src) + first, count, dst);
  }
}

// A word has the top 19 bits of its scale in its low half, a flag for a shift at bit 36, a signed offset of 9 bits from
// bit 37, and at bit 46 whether bytes are signed.
void narrow_sums(const Call& call, void* sums, DType from, DType to, QuantWords words, int64_t count) {
  if (from == to) return;
  auto* const values = static_cast<float*>(sums);
  const bool to_bytes = size_of(to) == 1;
  for (int64_t i = 0; (to_bytes || from == DType::int32) && i < count; ++i) {
    const uint64_t word = *words.from(i).first;
    if (from == DType::int32) {
      if ((word >> 36 & 1) != 0) fault(call, "with a quantisation word that shifts is not in the emulator");
      values[i] = static_cast<float>(static_cast<int32_t>(bits_of(values[i])));
    }
    values[i] *= float_from_bits(word & 0xffffe000U);
    if (!to_bytes) continue;
    const auto offset = static_cast<float>(static_cast<int64_t>(word << 18) >> 55);
    const float lowest = (word >> 46 & 1) != 0 ? -128 : 0;
    const float level = std::clamp(std::nearbyint(std::isnan(values[i]) ? 0 : values[i]), -256.0F, 255.0F) + offset;
    static_cast<uint8_t*>(sums)[i] = static_cast<uint8_t>(static_cast<int>(std::clamp(level, lowest, lowest + 255)));
  }
  if (!to_bytes) store_floats(sums, to, values, count);
}

}  // namespace opsmith::emulator
