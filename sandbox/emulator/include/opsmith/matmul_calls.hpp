// Runtime calls of the Matmul object, which run on whichever core asks.
#pragma once

#include "opsmith/copy_calls.hpp"

namespace opsmith::emulator {

// A matrix in global memory or in one of a core's.
struct Matrix {
  Matrix() = default;
  explicit Matrix(const GlobalRef& data) : global(data), type(data.type) {}
  explicit Matrix(const LocalRef& data) : local(data), type(data.type), is_local(true) {}

  bool is_set() const { return is_local || global.address != 0; }

  GlobalRef global;
  LocalRef local;
  DType type = DType::uint8;
  bool is_local = false;
  int64_t start = 0;  // in elements
  // As stored: by rows `stride` elements apart or, in the NZ format, by strips of `stride` rows of `strip_width`.
  int64_t stride = 0;
  int64_t strip_width = 0;
  bool is_transposed = false;
};

// On A2 an operand in UB is copied out as it is set, so the kernel may reuse its buffer. `owner` names the copy.
Matrix keep_operand(const Call& call, const void* owner, const LocalRef& tensor, int64_t bytes);

// How the chip would go about a product. It changes only the time.
struct MatmulPlan {
  int64_t base_m = 0, base_n = 0, base_k = 0;
  bool loads_many_blocks = false;  // as the MDL template does, so many base blocks deep:
  int64_t a_step = 1, b_step = 1;
  int64_t a_blocks_in_l1 = 1, b_blocks_in_l1 = 1;
  bool goes_down_first = true;
  bool was_requested = false;  // together with the tile before
  bool is_awaited = true;
};

// The part of A·B + bias that starts at (first_row, first_column).
struct Product {
  Matrix a;
  Matrix b;
  Matrix bias;
  int64_t first_row, first_column;
  int64_t rows, columns, depth;
  // For a result that is quantised or dequantised: a word for each column, or else one for all.
  Matrix column_scales;
  const uint64_t* scale = nullptr;
  MatmulPlan plan;
};

// Puts it at (row, column) of `c`.
void store_product(const Call& call, const Product& product, const Matrix& c, int64_t row, int64_t column,
                   Atomic atomic);
void wait_for_products();

}  // namespace opsmith::emulator
