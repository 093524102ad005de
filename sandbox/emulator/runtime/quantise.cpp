// AscendQuant, AscendDequant and AscendAntiQuant, with the roundings of the steps that the documentation gives.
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

float to_half(float value) {
  return half(value);
}

// `count` coefficients, or one that stands for all.
class Coefficients {
 public:
  Coefficients(const Call& call, const char* role, Coefficient given, int64_t count) : given_(given) {
    if (given.tensor != nullptr) data_ = vector_input(call, role, *given.tensor, count * size_of(given.tensor->type));
  }

  float operator[](int64_t index) const {
    if (data_ == nullptr) return given_.value;
    const DType type = given_.tensor->type;
    float value = 0;
    // A word of 64 bits has a float in its low half.
    load_floats(&value, data_ + index * size_of(type), type == DType::uint64 ? DType::float32 : type, 1);
    return value;
  }

  void copy_to(float* values, int64_t count) const {
    for (int64_t i = 0; i < count; ++i) values[i] = (*this)[i];
  }

 private:
  Coefficient given_;
  const uint8_t* data_ = nullptr;
};

}  // namespace

void quantise(const Call& call, const LocalRef& dst, const LocalRef& src, Coefficient scale, Coefficient offset,
              int64_t count, int64_t columns) {
  if (!current_core().has(Memory::ub) || count == 0) return;
  if (scale.tensor == nullptr) {
    columns = 1;
  } else if (columns == 0 || count % columns != 0) {
    fault(call, "got ", columns, " scales for ", count, " elements; the count must be a multiple of the scales'");
  } else if (columns % block_bytes != 0) {
    note<Concern::hazard>(call, "needs a multiple of 32 scales on the chip, but got ", columns);
  }
  const uint8_t* const in = vector_input(call, "src", src, count * size_of(src.type));
  charge(call, count * work_of::slow_element);
  float* const values = scratch_floats(count + 2 * columns);
  float* const scales = values + count;
  float* const offsets = scales + columns;
  load_floats(values, in, src.type, count);
  Coefficients(call, "the scales", scale, columns).copy_to(scales, columns);
  Coefficients(call, "the offsets", offset, columns).copy_to(offsets, columns);
  std::transform(values, offsets + columns, values, to_half);
  auto* const out = reinterpret_cast<int8_t*>(vector_output(call, "dst", dst, count));
  for (int64_t i = 0; i < count; ++i) {
    const float level = to_half(to_half(values[i] * scales[i % columns]) + offsets[i % columns]);
    out[i] = static_cast<int8_t>(std::isnan(level) ? 0 : std::clamp(std::nearbyint(level), -128.0F, 127.0F));
  }
}

void dequantise_rows(const Call& call, const LocalRef& dst, const LocalRef& src, Coefficient scale, Shape shape,
                     int64_t count) {
  if (!current_core().has(Memory::ub) || shape.rows == 0) return;
  const int64_t src_bytes = shape.columns * size_of(src.type);
  const int64_t dst_bytes = round_up(shape.columns * size_of(dst.type), block_bytes);
  if (count < 1 || count > shape.columns || src_bytes % block_bytes != 0) {
    fault(call, "got n = ", shape.columns, " and calCount = ", count,
          "; n must be a multiple of 8, and calCount from 1 to n");
  }
  const uint8_t* const in = vector_input(call, "src", src, {count * size_of(src.type), src_bytes, shape.rows});
  float* const values = scratch_floats(2 * count);
  float* const scales = values + count;
  Coefficients(call, "the scales", scale, count).copy_to(scales, count);
  note_if_overlapping(call, dst, src, shape.rows * shape.columns);
  uint8_t* const out = vector_output(call, "dst", dst, {count * size_of(dst.type), dst_bytes, shape.rows});
  for (int64_t row = 0; row < shape.rows; ++row) {
    load_floats(values, in + row * src_bytes, src.type, count);
    for (int64_t i = 0; i < count; ++i) values[i] *= scales[i];
    store_floats(out + row * dst_bytes, dst.type, values, count);
  }
}

void widen_weights(const Call& call, const LocalRef& dst, const LocalRef& src, Coefficient scale, Coefficient offset,
                   Shape shape, Shape groups) {
  const int64_t count = shape.rows * shape.columns;
  if (!current_core().has(Memory::ub) || count == 0) return;
  if (groups.rows == 0 || groups.columns == 0 || shape.rows % groups.rows != 0 || shape.columns % groups.columns != 0) {
    fault(call, "cannot spread scales of shape [", groups.rows, ", ", groups.columns, "] over src of shape [",
          shape.rows, ", ", shape.columns, "], which it takes from the size of src");
  }
  const bool is_packed = src.type == DType::int4;
  const int64_t coefficients = groups.rows * groups.columns;
  const uint8_t* const in = vector_input(call, "src", src, is_packed ? count / 2 : count);
  const Coefficients given_scales(call, "the scales", scale, coefficients);
  const Coefficients given_offsets(call, "the offsets", offset, coefficients);
  uint8_t* const out = vector_output(call, "dst", dst, count * size_of(dst.type));
  charge(call, count * work_of::slow_element);
  float* const values = scratch_floats(count + 2 * coefficients);
  float* const scales = values + count;
  float* const offsets = scales + coefficients;
  given_scales.copy_to(scales, coefficients);
  given_offsets.copy_to(offsets, coefficients);
  for (int64_t i = 0; i < count; ++i) {
    const int64_t group = i / shape.columns * groups.rows / shape.rows * groups.columns +
                          i % shape.columns * groups.columns / shape.columns;
    const auto level = is_packed ? static_cast<int8_t>(int4_at(in, i)) : static_cast<int8_t>(in[i]);
    const float shifted = static_cast<float>(level) + offsets[group];
    values[i] = (dst.type == DType::half ? to_half(shifted) : shifted) * scales[group];
  }
  store_floats(out, dst.type, values, count);
}

}  // namespace opsmith::emulator
