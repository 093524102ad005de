// TopK. NaN comes first in either direction, and equal values keep their order.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "opsmith/layer_calls.hpp"
#include "sandbox/emulator/runtime/access.hpp"
#include "sandbox/emulator/runtime/core.hpp"
#include "sandbox/emulator/runtime/dtypes.hpp"
#include "sandbox/emulator/runtime/reports.hpp"
#include "sandbox/emulator/runtime/spans.hpp"
#include "sandbox/emulator/runtime/work.hpp"

namespace opsmith::emulator {

void select_top_k(const Call& call, const LocalRef& values, const LocalRef& indices, const LocalRef& src,
                  const TopKSelection& form) {
  constexpr int64_t group = 32;
  constexpr int64_t max_inner = 4096;
  constexpr int64_t index_bytes = sizeof(int32_t);
  if (!current_core().has(Memory::ub)) return;
  const auto [rows, inner] = form.shape;
  const int64_t most = form.is_small ? group : max_inner;
  if (rows < 1 || inner % group != 0 || inner > most || form.k < 1 || form.k > form.valid_columns ||
      form.valid_columns > inner) {
    fault(call, "got outter = ", rows, ", inner = ", inner, ", n = ", form.valid_columns, " and k = ", form.k,
          "; it needs 1 <= k <= n <= inner, and inner a multiple of 32 that is at most ", most);
  }
  const int64_t size = size_of(src.type);
  const auto row_bytes = [&](int64_t element) { return round_up(form.k * element, form.is_small ? 1 : block_bytes); };
  const uint8_t* const in = vector_input(call, "src", src, rows * inner * size);
  const auto* const given = reinterpret_cast<const int32_t*>(
      form.indices == nullptr
          ? nullptr
          : vector_input(call, "the source indices", *form.indices, (form.is_small ? rows : 1) * inner * index_bytes));
  const uint8_t* const finished =
      form.finished == nullptr ? nullptr : vector_input(call, "the finish tensor", *form.finished, rows);
  note_if_overlapping(call, values, src, rows * form.k);
  uint8_t* const chosen = vector_output(call, "the values", values, rows * row_bytes(size));
  uint8_t* const places = vector_output(call, "the indices", indices, rows * row_bytes(index_bytes));

  charge(call, rows * inner * work_of::slow_element);
  float* const scores = scratch_floats(inner);
  const auto precedes = [&](int32_t a, int32_t b) {
    if (std::isnan(scores[a]) != std::isnan(scores[b])) return std::isnan(scores[a]);
    if (std::isnan(scores[a]) || scores[a] == scores[b]) return a < b;
    return (scores[a] > scores[b]) == form.largest;
  };
  std::vector<int32_t> order(inner);
  for (int64_t row = 0; row < rows; ++row) {
    load_floats(scores, in + row * inner * size, src.type, inner);
    std::iota(order.begin(), order.end(), 0);
    std::partial_sort(order.begin(), order.begin() + form.k, order.end(), precedes);
    std::memset(chosen + row * row_bytes(size), poison_byte, row_bytes(size));
    std::memset(places + row * row_bytes(index_bytes), poison_byte, row_bytes(index_bytes));
    for (int64_t rank = 0; rank < form.k; ++rank) {
      int32_t index = order[rank];
      store_floats(chosen + row * row_bytes(size) + rank * size, src.type, &scores[index], 1);
      if (given != nullptr) index = given[(form.is_small ? row * inner : 0) + index];
      if (finished != nullptr && finished[row] != 0) index = static_cast<int32_t>(form.valid_columns);
      std::memcpy(places + row * row_bytes(index_bytes) + rank * index_bytes, &index, index_bytes);
    }
  }
}

}  // namespace opsmith::emulator
