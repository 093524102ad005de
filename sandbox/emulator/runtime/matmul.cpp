// The Matmul object's product: check every operand, widen the inputs, multiply and store.
#include <algorithm>
#include <cstring>
#include <vector>

#include "opsmith/cube_calls.hpp"
#include "sandbox/emulator/runtime/access.hpp"
#include "sandbox/emulator/runtime/copy.hpp"
#include "sandbox/emulator/runtime/dtypes.hpp"
#include "sandbox/emulator/runtime/gemm.hpp"
#include "sandbox/emulator/runtime/reports.hpp"
#include "sandbox/emulator/runtime/scheduler.hpp"
#include "sandbox/emulator/runtime/spans.hpp"

namespace opsmith::emulator {
namespace {

// A checked part of a matrix, as it is stored.
struct Window {
  uint8_t* data;
  DType type;
  int64_t rows;
  int64_t columns;
  int64_t row_stride;
  bool is_transposed = false;

  int64_t bytes() const { return ((rows - 1) * row_stride + columns) * size_of(type); }
  uint8_t* row(int64_t index) const { return data + index * row_stride * size_of(type); }
};

Window window_of(const Call& call, const char* role, const GlobalMatrix& matrix, int64_t row, int64_t column,
                 int64_t rows, int64_t columns) {
  if (matrix.is_transposed) {
    std::swap(row, column);
    std::swap(rows, columns);
  }
  if (matrix.row_stride < column + columns) {
    fault(call, "needs ", column + columns, " columns of ", role, ", but the TCubeTiling's M, N, Ka and Kb give it ",
          matrix.row_stride);
  }
  Window window{nullptr, matrix.data.type, rows, columns, matrix.row_stride, matrix.is_transposed};
  GlobalRef start = matrix.data;
  start.address += (row * matrix.row_stride + column) * size_of(start.type);
  window.data = global_bytes(call, role, start, window.bytes());
  return window;
}

template <typename T>
std::vector<T> widen(const Window& window) {
  std::vector<T> values(window.rows * window.columns);
  std::vector<T> line(window.columns);
  for (int64_t row = 0; row < window.rows; ++row) {
    if constexpr (std::is_same_v<T, float>) {
      load_floats(line.data(), window.row(row), window.type, window.columns);
    } else if (window.type == DType::int8) {
      std::copy_n(reinterpret_cast<const int8_t*>(window.row(row)), window.columns, line.data());
    } else {
      std::copy_n(reinterpret_cast<const int32_t*>(window.row(row)), window.columns, line.data());
    }
    for (int64_t column = 0; column < window.columns; ++column) {
      values[window.is_transposed ? column * window.rows + row : row * window.columns + column] = line[column];
    }
  }
  return values;
}

template <typename T>
void compute(const Call& call, const Product& product, const Window& c, bool accumulates) {
  const int64_t columns = product.columns;
  const Window a = window_of(call, "A", product.a, product.first_row, 0, product.rows, product.depth);
  const Window b = window_of(call, "B", product.b, 0, product.first_column, product.depth, columns);
  const std::vector<T> bias =
      product.bias == nullptr ? std::vector<T>(columns)
                              : widen<T>(window_of(call, "the bias", {*product.bias, product.first_column + columns}, 0,
                                                   product.first_column, 1, columns));
  const uint64_t* scales = nullptr;
  if (product.column_scales != nullptr) {
    const int64_t bytes = (product.first_column + columns) * size_of(DType::uint64);
    scales = reinterpret_cast<const uint64_t*>(global_bytes(call, "the scales", *product.column_scales, bytes));
  }
  std::vector<T> sums;
  for (int64_t row = 0; row < product.rows; ++row) sums.insert(sums.end(), bias.begin(), bias.end());
  add_product(sums.data(), widen<T>(a).data(), widen<T>(b).data(), product.rows, columns, product.depth);
  for (int64_t row = 0; row < product.rows; ++row) {
    T* const line = sums.data() + row * columns;
    auto* const floats = reinterpret_cast<float*>(line);
    for (int64_t i = 0; std::is_integral_v<T> && c.type == DType::half && i < columns; ++i) {
      floats[i] = dequantise(static_cast<int32_t>(line[i]),
                             scales != nullptr ? scales[product.first_column + i] : *product.scale);
    }
    if (c.type != DType::int32) store_floats(line, c.type, floats, columns);
    if (accumulates) {
      const std::lock_guard lock(atomic_store_mutex());
      map_span(Op::add, c.row(row), c.type, c.row(row), line, {}, c.type, columns);
    } else {
      std::memcpy(c.row(row), line, columns * size_of(c.type));
    }
  }
}

Window result_window(const Call& call, const Product& product, DType type, int64_t row_stride) {
  if (product.rows <= 0 || product.columns <= 0 || product.depth <= 0 || row_stride < product.columns) {
    fault(call, "got singleCoreM, singleCoreN, singleCoreK = ", product.rows, ", ", product.columns, ", ",
          product.depth, " and N = ", row_stride,
          "; they must be positive, with singleCoreN <= N. Fill the TCubeTiling before REGIST_MATMUL_OBJ");
  }
  return {nullptr, type, product.rows, product.columns, row_stride};
}

void compute_into(const Call& call, const Product& product, const Window& c, bool accumulates) {
  // The cube core is asked, and answers, through the scalar unit.
  drain_pipes();
  if (product.a.data.type != DType::int8) {
    compute<float>(call, product, c, accumulates);
  } else if (c.type == DType::int32 || product.column_scales != nullptr || product.scale != nullptr) {
    compute<int32_t>(call, product, c, accumulates);
  } else {
    fault(call, "from int8_t to half needs SetQuantScalar or SetQuantVector first");
  }
}

}  // namespace

void store_product(const Call& call, const Product& product, const GlobalRef& dst, int64_t row_stride,
                   bool accumulates) {
  Window c = result_window(call, product, dst.type, row_stride);
  c.data = global_bytes(call, "C", dst, c.bytes());
  compute_into(call, product, c, accumulates);
  checkpoint(dst.address);
}

void store_product(const Call& call, const Product& product, const LocalRef& dst, int64_t row_stride,
                   bool accumulates) {
  Window c = result_window(call, product, dst.type, row_stride);
  c.data = local_bytes(call, "C", dst, c.bytes());
  expose_address(dst);
  compute_into(call, product, c, accumulates);
}

}  // namespace opsmith::emulator
