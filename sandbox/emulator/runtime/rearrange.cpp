// Filling, broadcasting, gathering and transposing within UB.
#include <cstring>

#include "sandbox/emulator/cost/call_timing.hpp"
#include "sandbox/emulator/runtime/core.hpp"
#include "sandbox/emulator/runtime/lanes.hpp"
#include "sandbox/emulator/runtime/reports.hpp"
#include "sandbox/emulator/runtime/spans.hpp"
#include "sandbox/emulator/runtime/work.hpp"

namespace opsmith::emulator {
namespace {

Scalar element_at(const uint8_t* data, DType type, int64_t index) {
  Scalar element;
  std::memcpy(&element.bits, data + index * size_of(type), size_of(type));
  return element;
}

void copy_element(uint8_t* dst, const uint8_t* src, int64_t size) {
  // Sizes that the compiler knows become single moves.
  if (size == 4) {
    std::memcpy(dst, src, 4);
  } else if (size == 2) {
    std::memcpy(dst, src, 2);
  } else {
    std::memcpy(dst, src, size);
  }
}

// Checks the offsets of a gather's source, and records the one use that spans them.
class GatherSource {
 public:
  GatherSource(const Call& call, const LocalRef& src, int64_t size)
      : call_(call),
        src_(src),
        data_(vector_bytes(call, "src", src, 0)),
        size_(size),
        available_(src.buffer_bytes - src.offset) {}

  const uint8_t* at(int64_t offset, int64_t index) {
    if (offset + size_ > available_ || (offset & (size_ - 1)) != 0) {
      fault(call_, "got byte offset ", offset, " for element ", index, "; offsets must be multiples of ", size_,
            " below the ", available_, " bytes of src");
    }
    first_ = std::min(first_, offset);
    end_ = std::max(end_, offset + size_);
    return data_ + offset;
  }

  // What lies between the offsets may be unwritten, so only the two ends count as read.
  void record() const {
    if (end_ == 0) return;
    LocalRef part = src_;
    part.offset += first_;
    record_use(call_, "src", part, Pipe::vector, Use::read, {size_, end_ - size_ - first_, 2});
  }

 private:
  const Call& call_;
  const LocalRef& src_;
  const uint8_t* data_;
  int64_t size_;
  int64_t available_;
  int64_t first_ = INT64_MAX;
  int64_t end_ = 0;
};

// For calls that write whole repeats, whatever the mask.
uint8_t* block_output(const Call& call, const Strided& dst, int64_t repeats) {
  constexpr int64_t blocks = repeat_bytes / block_bytes;
  const int64_t period = dst.repeat_stride * block_bytes;
  charge(call, repeats * blocks * work_of::run);
  if (dst.block_stride == 1) return vector_output(call, "dst", dst.tensor, {repeat_bytes, period, repeats});
  const Runs runs{block_bytes, period, repeats};
  uint8_t* const out =
      vector_bytes(call, "dst", dst.tensor, runs.reach() + (blocks - 1) * dst.block_stride * block_bytes);
  for (int64_t block = 0; block < blocks; ++block)
    record_use(call, "dst", dst.tensor + block * dst.block_stride * block_bytes, Pipe::vector, Use::write, runs);
  time_vector_operand(call, dst.tensor, Use::write, repeats, dst.block_stride);
  return out;
}

bool pattern_keeps(int number, int64_t index) {
  if (number <= 2) return index % 2 == number - 1;
  return number == 7 || index % 4 == number - 3;
}

// The block at an address that GetPhyAddr gave, in repeat `repeat`.
LocalRef listed_block(LocalRef ub, const BlockList& list, int index, int64_t repeat) {
  ub.offset = static_cast<int64_t>(list.addresses[index] - reinterpret_cast<uintptr_t>(ub.buffer)) +
              repeat * list.repeat_stride * block_bytes;
  return ub;
}

}  // namespace

void duplicate(const Call& call, const Strided& dst, Scalar value, const Extent& extent) {
  Lanes lanes(call, extent, dst.tensor.type);
  if (lanes.empty()) return;
  const Operand out = lanes.bind("dst", dst, Use::write);
  lanes.for_each_run([&](Position at, int64_t count) { fill_span(out.at(at), dst.tensor.type, value, count); });
}

void require_words(const Call& call, DType type) {
  if (current_core().has(Memory::ub) && size_of(type) != 2 && size_of(type) != 4) {
    fault(call, "of ", name_of(type), " does not work on A2, which supports only 16- and 32-bit types here");
  }
}

void fill_sequence(const Call& call, const LocalRef& dst, double first, double step, int32_t count) {
  Lanes lanes(call, Extent::of_count(count), dst.type);
  if (lanes.empty()) return;
  uint8_t* const out = lanes.bind("dst", {dst}, Use::write).data;
  charge(call, count * work_of::element);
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
    note<Concern::hazard>(call, "along axis 0 needs rows that are a multiple of 32 bytes on the chip, but they have ",
                          row_bytes);
  }
  const uint8_t* const in = vector_input(call, "src", src, from.rows * from.columns * size);
  uint8_t* const out = vector_output(call, "dst", dst, to.rows * row_bytes);
  if (dst.buffer == src.buffer && out < in + from.rows * from.columns * size && in < out + to.rows * row_bytes) {
    note<Concern::hazard>(call,
                          "has dst overlapping src, which the chip does not allow for this call; use another buffer");
  }
  charge(call, to.rows * work_of::run);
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
  const uint8_t* const in = vector_input(call, "src", src, count * size_of(src.type));
  uint8_t* const out = block_output(call, dst, repeats);
  for (int64_t index = 0; index < count; ++index) {
    fill_span(out + offset_of(index), src.type, element_at(in, src.type, index), block_bytes / size_of(src.type));
  }
}

void gather(const Call& call, const Strided& dst, const LocalRef& src, const LocalRef& offsets, int64_t base,
            const Extent& extent) {
  Lanes lanes(call, extent, dst.tensor.type);
  if (lanes.empty()) return;
  const int64_t size = size_of(dst.tensor.type);
  GatherSource source(call, src, size);
  const auto* const places = reinterpret_cast<const uint32_t*>(
      vector_input(call, "the offsets", offsets, lanes.span() * size_of(DType::uint32)));
  const Operand out = lanes.bind("dst", dst, Use::write);
  charge(call, lanes.span() * work_of::element);
  lanes.for_each_run([&](Position at, int64_t count) {
    const int64_t first = at.repeat * lanes.per_repeat() + at.lane;
    uint8_t* const run = out.at(at);
    for (int64_t i = 0; i < count; ++i)
      copy_element(run + i * size, source.at(base + places[first + i], first + i), size);
  });
  source.record();
}

void gather_blocks(const Call& call, const Strided& dst, const LocalRef& src, const LocalRef& offsets,
                   int64_t repeats) {
  if (!current_core().has(Memory::ub) || repeats == 0) return;
  constexpr int64_t blocks = repeat_bytes / block_bytes;
  const auto offset_of = [&](int64_t index) {
    return (index / blocks * dst.repeat_stride + index % blocks * std::max<int64_t>(dst.block_stride, 1)) * block_bytes;
  };
  const int64_t count = repeats * blocks;
  GatherSource source(call, src, block_bytes);
  const auto* const places =
      reinterpret_cast<const uint32_t*>(vector_input(call, "the offsets", offsets, count * size_of(DType::uint32)));
  uint8_t* const out =
      block_output(call, {dst.tensor, std::max<int64_t>(dst.block_stride, 1), dst.repeat_stride}, repeats);
  for (int64_t i = 0; i < count; ++i) std::memmove(out + offset_of(i), source.at(places[i], i), block_bytes);
  source.record();
}

int64_t gather_by_pattern(const Call& call, const LocalRef& dst, const Strided& src, Pattern pattern, int64_t length,
                          int64_t repeats) {
  if (!current_core().has(Memory::ub)) return 0;
  if (pattern.bits == nullptr && (pattern.number < 1 || pattern.number > 7)) {
    fault(call, "got pattern ", pattern.number, "; the built-in patterns run from 1 to 7");
  }
  current_core().mask_counts_elements = false;
  const int64_t size = size_of(dst.type);
  if (length < 0) length = repeat_bytes / size;
  if (length == 0 || repeats == 0) return 0;
  Operand in{nullptr, size, src.block_stride * block_bytes, src.repeat_stride * block_bytes};
  const Runs read{in.offset_of({0, length - 1}) + size, in.repeat_step, repeats};
  in.data = vector_bytes(call, "src0", src.tensor, read.reach());
  record_use(call, "src0", src.tensor, Pipe::vector, Use::read, src.block_stride == 1 ? read : Runs(size));
  time_vector_operand(call, src.tensor, Use::read, repeats * divide_up(length * size, repeat_bytes), src.block_stride);
  const int64_t bits_step = pattern.bits != nullptr ? pattern.bits->repeat_stride * block_bytes : 0;
  const uint8_t* const bits = pattern.bits == nullptr ? nullptr
                                                      : vector_input(call, "the pattern", pattern.bits->tensor,
                                                                     {divide_up(length, 8), bits_step, repeats});
  charge(call, 2 * repeats * length * work_of::element);
  const auto for_each_kept = [&](auto visit) {
    int64_t kept = 0;
    for (int64_t repeat = 0; repeat < repeats; ++repeat) {
      for (int64_t i = 0; i < length; ++i) {
        const bool keeps =
            bits != nullptr ? (bits[repeat * bits_step + i / 8] >> i % 8 & 1) != 0 : pattern_keeps(pattern.number, i);
        if (keeps) visit(kept++, Position{repeat, i});
      }
    }
    return kept;
  };
  uint8_t* const out = vector_output(call, "dst", dst, for_each_kept([](int64_t, Position) {}) * size);
  const int64_t kept =
      for_each_kept([&](int64_t index, Position at) { std::memmove(out + index * size, in.at(at), size); });
  vector_results();  // The scalar unit fetches the count.
  return kept;
}

void transpose(const Call& call, const LocalRef& dst, const LocalRef& src, int64_t matrices, Shape shape) {
  const int64_t size = size_of(src.type);
  const int64_t matrix_bytes = shape.rows * shape.columns * size;
  if (!current_core().has(Memory::ub) || matrices * matrix_bytes == 0) return;
  const uint8_t* const in = vector_input(call, "src", src, matrices * matrix_bytes);
  uint8_t* const out = vector_output(call, "dst", dst, matrices * matrix_bytes);
  charge(call, matrices * shape.rows * shape.columns * work_of::element);
  // Through a copy, since it may work in place.
  auto* const copy = reinterpret_cast<uint8_t*>(scratch_floats(divide_up(matrix_bytes, sizeof(float))));
  for (int64_t start = 0; start < matrices * matrix_bytes; start += matrix_bytes) {
    std::memcpy(copy, in + start, matrix_bytes);
    for (int64_t row = 0; row < shape.rows; ++row) {
      for (int64_t column = 0; column < shape.columns; ++column) {
        copy_element(out + start + (column * shape.rows + row) * size, copy + (row * shape.columns + column) * size,
                     size);
      }
    }
  }
}

// The 16 source blocks are the rows of a matrix, whose columns are laid end to end over the 16 destination blocks.
// Of 8-bit elements, only one half of each block takes part.
void transpose_blocks(const Call& call, DType type, BlockList dst, BlockList src, int64_t repeats) {
  if (!current_core().has(Memory::ub)) return;
  const int64_t size = size_of(type);
  const int64_t per_block = std::min<int64_t>(block_bytes / size, address_list_size);
  const auto half_of = [&](const BlockList& list) { return size == 1 && list.is_high_half ? block_bytes / 2 : 0; };
  LocalRef ub = place_tensor(call, Memory::ub, 0, spec_of(Memory::ub).capacity);
  ub.type = type;
  // A single repeat has the strides applied once.
  const int64_t first = repeats == 1 ? 1 : 0;
  const auto use_block = [&](const char* role, const BlockList& list, int block, int64_t repeat, Use use) {
    return use_local(call, role, listed_block(ub, list, block, repeat), Pipe::vector, use, block_bytes);
  };
  for (const Use use : {Use::read, Use::write})
    time_vector_operand(call, ub, use, repeats * address_list_size * block_bytes / repeat_bytes);
  for (int64_t repeat = first; repeat < first + repeats; ++repeat) {
    uint8_t rows[address_list_size][block_bytes];
    for (int row = 0; row < address_list_size; ++row) {
      std::memcpy(rows[row], use_block("src", src, row, repeat, Use::read), block_bytes);
    }
    for (int block = 0; block < address_list_size; ++block) {
      uint8_t* const out = use_block("dst", dst, block, repeat, Use::write);
      for (int64_t i = 0, at = block * per_block; i < per_block; ++i, ++at) {
        copy_element(out + half_of(dst) + i * size,
                     rows[at % address_list_size] + half_of(src) + at / address_list_size * size, size);
      }
    }
  }
}

}  // namespace opsmith::emulator
