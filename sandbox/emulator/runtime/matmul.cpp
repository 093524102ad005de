// The Matmul object's product: check every operand, widen the inputs, multiply and store.
#include <algorithm>
#include <cstring>
#include <vector>

#include "opsmith/matmul_calls.hpp"
#include "sandbox/emulator/cost/call_timing.hpp"
#include "sandbox/emulator/cost/estimate.hpp"
#include "sandbox/emulator/runtime/access.hpp"
#include "sandbox/emulator/runtime/copy.hpp"
#include "sandbox/emulator/runtime/core.hpp"
#include "sandbox/emulator/runtime/dtypes.hpp"
#include "sandbox/emulator/runtime/gemm.hpp"
#include "sandbox/emulator/runtime/reports.hpp"
#include "sandbox/emulator/runtime/scheduler.hpp"
#include "sandbox/emulator/runtime/spans.hpp"

namespace opsmith::emulator {
namespace {

// A checked part of a matrix, as it is stored.
class Window {
 public:
  Window(const Call& call, const char* role, const Matrix& whole, int64_t row, int64_t column, int64_t height,
         int64_t width)
      : matrix(whole), rows(height), columns(width), first_row_(row), first_column_(column) {
    if (matrix.is_transposed) {
      std::swap(first_row_, first_column_);
      std::swap(rows, columns);
    }
    const bool is_nz = matrix.strip_width != 0;
    const int64_t needed = is_nz ? first_row_ + rows : first_column_ + columns;
    if (matrix.stride < needed && (is_nz || first_row_ + rows > 1)) {
      fault(call, "needs ", needed, is_nz ? " rows of " : " columns of ", role,
            ", but the TCubeTiling's M, N, Ka and Kb give it ", matrix.stride);
    }
    const int64_t bytes = bytes_for(matrix.type, index_of(rows - 1, columns - 1) + 1);
    data =
        matrix.is_local ? local_bytes(call, role, matrix.local, bytes) : global_bytes(call, role, matrix.global, bytes);
  }

  // `visit(column, index, count)` gets each run of a row's elements that lie side by side.
  template <typename Visit>
  void for_each_run(int64_t row, Visit visit) const {
    const int64_t width = matrix.strip_width;
    for (int64_t column = 0, count = 0; column < columns; column += count) {
      count = width == 0 ? columns : std::min(columns - column, width - (first_column_ + column) % width);
      visit(column, index_of(row, column), count);
    }
  }

  // On a cube core the library uses the core's own pipes, and does not wait for the last of them.
  void record(const Call& call, const char* role, Use use) const {
    if (!core_identity().is_cube || matrix.is_local || matrix.strip_width != 0 || matrix.type == DType::int4) return;
    const int64_t size = size_of(matrix.type);
    use_global_untimed(call, role, matrix.global + index_of(0, 0) * size, use,
                       {columns * size, matrix.stride * size, rows}, Pipe::fixpipe);
  }

  const Matrix& matrix;
  uint8_t* data = nullptr;
  int64_t rows;
  int64_t columns;

 private:
  int64_t index_of(int64_t row, int64_t column) const {
    const int64_t width = matrix.strip_width;
    row += first_row_;
    column += first_column_;
    return matrix.start + (width == 0 ? row * matrix.stride + column
                                      : (column / width * matrix.stride + row) * width + column % width);
  }

  int64_t first_row_;
  int64_t first_column_;
};

template <typename T>
std::vector<T> widen(const Window& window) {
  std::vector<T> values(window.rows * window.columns);
  std::vector<T> line(window.columns);
  for (int64_t row = 0; row < window.rows; ++row) {
    window.for_each_run(row, [&](int64_t column, int64_t index, int64_t count) {
      load_factors(line.data() + column, window.data, window.matrix.type, index, count);
    });
    for (int64_t column = 0; column < window.columns; ++column) {
      values[window.matrix.is_transposed ? column * window.rows + row : row * window.columns + column] = line[column];
    }
  }
  return values;
}

void store_run(uint8_t* dst, const uint8_t* src, DType type, int64_t count, Atomic atomic) {
  if (AccessLog* const log = current_core().log) log->add_bytes(dst, src, count * size_of(type), atomic);
  if (atomic == Atomic::none) {
    std::memcpy(dst, src, count * size_of(type));
    return;
  }
  const std::lock_guard lock(atomic_store_mutex());
  map_span(operation_of(atomic), dst, type, dst, src, {}, type, count);
}

template <typename T>
void compute(const Call& call, const Product& product, const Window& c, Atomic atomic) {
  const int64_t columns = product.columns;
  const DType type = c.matrix.type;
  const Window a(call, "A", product.a, product.first_row, 0, product.rows, product.depth);
  const Window b(call, "B", product.b, 0, product.first_column, product.depth, columns);
  a.record(call, "A", Use::read);
  b.record(call, "B", Use::read);
  drain_pipes();
  if (AccessLog* const log = current_core().log) log->end_store();  // C is not always recorded.
  c.record(call, "C", atomic == Atomic::none ? use_of_store() : Use::update);
  time_product(call, product, c.matrix);
  if (is_sampling_blocks()) return;
  charge_product(call, product.rows, columns, product.depth);
  QuantWords words{product.scale, 0};
  if (product.column_scales.is_set()) {
    const Window scales(call, "the scales", product.column_scales, 0, product.first_column, 1, columns);
    words = {reinterpret_cast<const uint64_t*>(scales.data) + product.first_column, 1};
  }
  if (words.first == nullptr && type != dtype_of<T>() && (std::is_integral_v<T> || type == DType::int8)) {
    fault(call, "from ", name_of(product.a.type), " to ", name_of(type),
          " needs SetQuantScalar or SetQuantVector first");
  }
  const std::vector<T> bias = product.bias.is_set()
                                  ? widen<T>({call, "the bias", product.bias, 0, product.first_column, 1, columns})
                                  : std::vector<T>(columns);
  std::vector<T> sums;
  for (int64_t row = 0; row < product.rows; ++row) sums.insert(sums.end(), bias.begin(), bias.end());
  add_product(sums.data(), widen<T>(a).data(), widen<T>(b).data(), product.rows, columns, product.depth);
  for (int64_t row = 0; row < product.rows; ++row) {
    auto* const line = reinterpret_cast<uint8_t*>(sums.data() + row * columns);
    narrow_sums(call, line, dtype_of<T>(), type, words, columns);
    c.for_each_run(row, [&](int64_t column, int64_t index, int64_t count) {
      store_run(c.data + index * size_of(type), line + column * size_of(type), type, count, atomic);
    });
  }
}

}  // namespace

Matrix keep_operand(const Call& call, const void* owner, const LocalRef& tensor, int64_t bytes) {
  if (tensor.memory != Memory::ub) return Matrix(tensor);
  const uint8_t* const data = local_bytes(call, "the tensor", tensor, bytes);
  // The library waits for the copy before it goes on.
  drain_pipes();
  std::vector<uint8_t>& copy = current_core().matmul_operands[owner];
  copy.assign(data, data + bytes);
  return Matrix(LocalRef{copy.data(), nullptr, bytes, 0, Memory::ub, tensor.type});
}

void store_product(const Call& call, const Product& product, const Matrix& c, int64_t row, int64_t column,
                   Atomic atomic) {
  if (product.rows <= 0 || product.columns <= 0 || product.depth <= 0 ||
      (c.strip_width == 0 && c.stride < product.columns)) {
    fault(call, "got singleCoreM, singleCoreN, singleCoreK = ", product.rows, ", ", product.columns, ", ",
          product.depth, " and N = ", c.stride,
          "; they must be positive, with singleCoreN <= N. Fill the TCubeTiling before REGIST_MATMUL_OBJ");
  }
  const Window result(call, "C", c, row, column, product.rows, product.columns);
  if (c.is_local) expose_address(c.local);
  // The cube core is asked, and answers, through the scalar unit.
  drain_pipes();
  const bool is_integral = product.a.type == DType::int8 || product.a.type == DType::int4;
  (is_integral ? compute<int32_t> : compute<float>)(call, product, result, atomic);
  if (!c.is_local) checkpoint(c.global.address + (c.start + row * c.stride + column) * size_of(c.type));
}

}  // namespace opsmith::emulator
