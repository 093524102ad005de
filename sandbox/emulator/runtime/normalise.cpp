// RmsNorm and LayerNorm. They work in float, whatever the tensors' type.
#include <algorithm>
#include <cmath>

#include "opsmith/layer_calls.hpp"
#include "sandbox/emulator/runtime/access.hpp"
#include "sandbox/emulator/runtime/core.hpp"
#include "sandbox/emulator/runtime/dtypes.hpp"
#include "sandbox/emulator/runtime/reports.hpp"
#include "sandbox/emulator/runtime/spans.hpp"
#include "sandbox/emulator/runtime/work.hpp"

namespace opsmith::emulator {
namespace {

void load_weights(const Call& call, const char* role, const LocalRef* tensor, float otherwise, float* weights,
                  int64_t count) {
  if (tensor == nullptr) return std::fill(weights, weights + count, otherwise);
  load_floats(weights, vector_input(call, role, *tensor, count * size_of(tensor->type)), tensor->type, count);
}

// One element for each row.
void store_statistics(const Call& call, const char* role, const LocalRef* tensor, const float* values, int64_t rows) {
  if (tensor == nullptr) return;
  store_floats(vector_output(call, role, *tensor, rows * size_of(tensor->type)), tensor->type, values, rows);
}

}  // namespace

void normalise(const Call& call, const LocalRef& dst, const LocalRef& src, const Normalisation& form) {
  using Kind = Normalisation::Kind;
  if (!current_core().has(Memory::ub)) return;
  const auto [rows, count] = form.shape;
  const int64_t row_bytes = form.row_length * size_of(src.type);
  if (rows == 0 || count == 0 || count > form.row_length || row_bytes % block_bytes != 0) {
    fault(call, "got ", rows, " rows of ", count, " elements, padded to ", form.row_length,
          "; fill its tiling on the host, for rows that are padded to a multiple of 32 bytes");
  }
  const uint8_t* const in = vector_input(call, "src", src, {count * size_of(src.type), row_bytes, rows});
  if (form.kind == Kind::with_reciprocal_deviation) note_if_overlapping(call, dst, src, rows * form.row_length);
  if (form.gamma != nullptr) note_if_overlapping(call, dst, *form.gamma, count);
  float* const values = scratch_floats(form.row_length + 2 * count + 2 * rows);
  float* const gamma = values + form.row_length;
  float* const beta = gamma + count;
  float* const means = beta + count;
  float* const spreads = means + rows;
  load_weights(call, "gamma", form.gamma, 1, gamma, count);
  load_weights(call, "beta", form.beta, 0, beta, count);
  uint8_t* const out = vector_output(call, "dst", dst, rows * row_bytes);

  charge(call, 2 * rows * count * work_of::element);
  std::fill(values + count, gamma, NAN);  // The chip overwrites the padding of dst too.
  for (int64_t row = 0; row < rows; ++row) {
    load_floats(values, in + row * row_bytes, src.type, count);
    double sum = 0;
    for (int64_t i = 0; form.kind != Kind::root_mean_square && i < count; ++i) sum += values[i];
    const auto mean = static_cast<float>(sum / static_cast<double>(count));
    double squares = 0;
    for (int64_t i = 0; i < count; ++i) squares += (values[i] - mean) * (values[i] - mean);
    const auto variance = static_cast<float>(squares / static_cast<double>(count));
    const float scale = 1 / std::sqrt(variance + form.epsilon);
    for (int64_t i = 0; i < count; ++i) values[i] = (values[i] - mean) * scale * gamma[i] + beta[i];
    store_floats(out + row * row_bytes, dst.type, values, form.row_length);
    means[row] = mean;
    spreads[row] = form.kind == Kind::with_variance ? variance : scale;
  }
  store_statistics(call, "the mean tensor", form.means, means, rows);
  store_statistics(call, "the variance or rstd tensor", form.spreads, spreads, rows);
}

}  // namespace opsmith::emulator
