// Filling, broadcasting and gathering within UB.
#include <cstring>

#include "sandbox/emulator/runtime/core.hpp"
#include "sandbox/emulator/runtime/lanes.hpp"
#include "sandbox/emulator/runtime/reports.hpp"
#include "sandbox/emulator/runtime/spans.hpp"

namespace opsmith::emulator {
namespace {

Scalar element_at(const uint8_t* data, DType type, int64_t index) {
  Scalar element;
  std::memcpy(&element.bits, data + index * size_of(type), size_of(type));
  return element;
}

}  // namespace

void duplicate(const Call& call, const Strided& dst, Scalar value, const Extent& extent) {
  Lanes lanes(call, extent, dst.tensor.type);
  if (lanes.empty()) return;
  const Operand out = lanes.bind("dst", dst);
  lanes.for_each_run([&](Position at, int64_t count) { fill_span(out.at(at), dst.tensor.type, value, count); });
}

void fill_sequence(const Call& call, const LocalRef& dst, double first, double step, int32_t count) {
  Lanes lanes(call, Extent::of_count(count), dst.type);
  if (lanes.empty()) return;
  uint8_t* const out = lanes.bind("dst", {dst}).data;
  visit_type(dst.type, [&]<typename T>(T) {
    using Wide = std::conditional_t<std::is_integral_v<T>, int64_t, float>;
    for (int32_t i = 0; i < count; ++i)
      reinterpret_cast<T*>(out)[i] = static_cast<T>(static_cast<Wide>(first + step * i));
  });
}

void broadcast(const Call& call, const LocalRef& dst, const LocalRef& src, Shape to, Shape from, int axis) {
  if (!current_core().has(Memory::ub)) return;
  const bool is_copy = to.rows == from.rows && to.columns == from.columns;
  const bool is_one_element = from.rows == 1 && from.columns == 1;
  const bool fits =
      axis == 0 ? from.rows == 1 && from.columns == to.columns : from.columns == 1 && from.rows == to.rows;
  if (!is_copy && !is_one_element && !fits) {
    fault(call, "cannot stretch [", from.rows, ", ", from.columns, "] to [", to.rows, ", ", to.columns, "] along axis ",
          axis, ": the source must have length 1 on that axis and match on the other");
  }
  const int64_t size = size_of(dst.type);
  const int64_t row_bytes = to.columns * size;
  if (axis == 0 && !is_copy && !is_one_element && row_bytes % block_bytes != 0) {
    note(call, "along axis 0 needs rows that are a multiple of 32 bytes on the chip, but they have ", row_bytes);
  }
  uint8_t* const out = vector_bytes(call, "dst", dst, to.rows * row_bytes);
  const uint8_t* const in = vector_bytes(call, "src", src, from.rows * from.columns * size);
  if (dst.buffer == src.buffer && out < in + from.rows * from.columns * size && in < out + to.rows * row_bytes) {
    note(call, "has dst overlapping src, which the chip does not allow for this call; use another buffer");
  }
  for (int64_t row = 0; row < to.rows; ++row) {
    const int64_t source_row = from.rows == 1 ? 0 : row;
    if (from.columns == 1) {
      fill_span(out + row * row_bytes, dst.type, element_at(in, src.type, source_row), to.columns);
    } else {
      std::memmove(out + row * row_bytes, in + source_row * row_bytes, row_bytes);
    }
  }
}

void broadcast_to_blocks(const Call& call, const Strided& dst, const LocalRef& src, int64_t repeats) {
  if (!current_core().has(Memory::ub) || repeats == 0) return;
  constexpr int64_t blocks = repeat_bytes / block_bytes;
  const auto offset_of = [&](int64_t index) {
    return (index / blocks * dst.repeat_stride + index % blocks * dst.block_stride) * block_bytes;
  };
  const int64_t count = repeats * blocks;
  uint8_t* const out = vector_bytes(call, "dst", dst.tensor, offset_of(count - 1) + block_bytes);
  const uint8_t* const in = vector_bytes(call, "src", src, count * size_of(src.type));
  for (int64_t index = 0; index < count; ++index) {
    fill_span(out + offset_of(index), src.type, element_at(in, src.type, index), block_bytes / size_of(src.type));
  }
}

void gather(const Call& call, const LocalRef& dst, const LocalRef& src, const LocalRef& offsets, int64_t base,
            int32_t count) {
  Lanes lanes(call, Extent::of_count(count), dst.type);
  if (lanes.empty()) return;
  const int64_t size = size_of(dst.type);
  uint8_t* const out = lanes.bind("dst", {dst}).data;
  const uint8_t* const in = vector_bytes(call, "src", src, 0);
  const auto* const places = reinterpret_cast<const uint32_t*>(lanes.bind("the offsets", {offsets}).data);
  const int64_t available = src.buffer_bytes - src.offset;
  for (int32_t i = 0; i < count; ++i) {
    const int64_t offset = base + places[i];
    if (offset + size > available || (offset & (size - 1)) != 0) {
      fault(call, "got byte offset ", offset, " for element ", i, "; offsets must be multiples of ", size,
            " below the ", available, " bytes of src");
    }
    if (size == 2) {
      reinterpret_cast<uint16_t*>(out)[i] = *reinterpret_cast<const uint16_t*>(in + offset);
    } else {
      reinterpret_cast<uint32_t*>(out)[i] = *reinterpret_cast<const uint32_t*>(in + offset);
    }
  }
}

}  // namespace opsmith::emulator
