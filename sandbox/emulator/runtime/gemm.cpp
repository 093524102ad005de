#include "sandbox/emulator/runtime/gemm.hpp"

#include <algorithm>

#include "sandbox/emulator/runtime/spans.hpp"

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

}  // namespace opsmith::emulator
