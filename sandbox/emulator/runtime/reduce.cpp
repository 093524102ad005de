// Reductions. Sums round to the element type at every step, so half loses precision as on the chip.
#include <numeric>

#include "sandbox/emulator/cost/call_timing.hpp"
#include "sandbox/emulator/runtime/core.hpp"
#include "sandbox/emulator/runtime/lanes.hpp"
#include "sandbox/emulator/runtime/reports.hpp"
#include "sandbox/emulator/runtime/simd_maths.hpp"
#include "sandbox/emulator/runtime/spans.hpp"
#include "sandbox/emulator/runtime/work.hpp"

namespace opsmith::emulator {
namespace {

constexpr int64_t max_reduce_repeats = std::numeric_limits<int32_t>::max();

struct Result {
  float value;
  int64_t index = 0;
};

float identity_of(Reduction reduction) {
  if (reduction == Reduction::sum) return 0;
  return reduction == Reduction::max ? -simd::infinity : simd::infinity;
}

// The first extreme wins, and so does the first NaN.
bool beats(Reduction reduction, float challenger, float holder) {
  if (std::isnan(holder)) return false;
  return reduction == Reduction::max ? !(challenger <= holder) : !(challenger >= holder);
}

// Overwrites `values`.
float pairwise_sum(float* values, int64_t count, DType type) {
  while (count > 1) {
    const int64_t pairs = count / 2;
    for (int64_t i = 0; i < pairs; ++i) values[i] = values[2 * i] + values[2 * i + 1];
    if (count % 2 != 0) values[pairs] = values[count - 1];
    count -= pairs;
    for (int64_t start = 0; type == DType::half && start < count; start += max_lanes) {
      half rounded[max_lanes];
      const int64_t length = std::min(max_lanes, count - start);
      store_floats(rounded, type, values + start, length);
      load_floats(values + start, rounded, type, length);
    }
  }
  return values[0];
}

Result reduce_floats(Reduction reduction, float* values, int64_t count, DType type) {
  if (reduction == Reduction::sum) return {pairwise_sum(values, count, type)};
  if (reduction == Reduction::mean) return {pairwise_sum(values, count, DType::float32) / static_cast<float>(count)};
  if (reduction == Reduction::product) return {std::accumulate(values, values + count, 1.0F, std::multiplies())};
  Result best{values[0]};
  for (int64_t i = 1; i < count; ++i) {
    if (beats(reduction, values[i], best.value)) best = {values[i], i};
  }
  return best;
}

// One repeat as floats, with the reduction's identity in the lanes that are masked off.
struct Repeat {
  Repeat(Reduction reduction, const Lanes& lanes, const Operand& src, DType type, int64_t repeat) {
    std::fill_n(values, lanes.per_repeat(), identity_of(reduction));
    lanes.for_each_run_in(repeat, [&](Position at, int64_t count) {
      load_floats(values + at.lane, src.at(at), type, count);
      active |= ~std::bitset<max_lanes>() >> (max_lanes - count) << at.lane;
    });
  }

  float values[max_lanes];
  std::bitset<max_lanes> active;
};

// A repeat takes as long however few of its lanes are active.
Operand bind_source(const Call& call, Lanes& lanes, const Strided& src) {
  charge(call, lanes.repeats() * lanes.per_repeat() * work_of::element);
  return lanes.bind("src", src);
}

int64_t result_bytes(ReduceOrder order, DType type) {
  if (order == ReduceOrder::ORDER_ONLY_INDEX) return sizeof(uint32_t);
  return size_of(type) * (order == ReduceOrder::ORDER_ONLY_VALUE ? 1 : 2);
}

// The index is stored as integer bits, not converted to the element type.
void store_record(uint8_t* dst, DType type, ReduceOrder order, const Result& result) {
  const int64_t size = size_of(type);
  if (order == ReduceOrder::ORDER_ONLY_INDEX) return fill_span(dst, DType::uint32, Scalar::of(result.index), 1);
  const bool index_first = order == ReduceOrder::ORDER_INDEX_VALUE;
  store_floats(dst + (index_first ? size : 0), type, &result.value, 1);
  if (order != ReduceOrder::ORDER_ONLY_VALUE)
    fill_span(dst + (index_first ? 0 : size), type, Scalar::of(result.index), 1);
}

void keep_result(Reduction reduction, DType type, const Result& result) {
  VectorResults& registers = current_core().results;
  store_floats(&(reduction == Reduction::sum ? registers.sum : registers.extreme).bits, type, &result.value, 1);
  if (reduction != Reduction::sum) registers.extreme_index = Scalar::of(result.index);
}

}  // namespace

void reduce_all(const Call& call, Reduction reduction, const LocalRef& dst, const Strided& src, const LocalRef& work,
                const Extent& extent, bool with_index) {
  const DType type = dst.type;
  Lanes lanes(call, extent, type, max_reduce_repeats);
  if (lanes.empty()) return;
  const ReduceOrder order = with_index ? ReduceOrder::ORDER_VALUE_INDEX : ReduceOrder::ORDER_ONLY_VALUE;
  const Operand in = bind_source(call, lanes, src);
  uint8_t* const out = vector_output(call, "dst", dst, result_bytes(order, type), size_of(type));
  const bool is_sum = reduction == Reduction::sum;
  if (!is_sum || extent.form != Extent::Form::count) {
    vector_bytes(call, "the work tensor", work, lanes.repeats() * (is_sum ? 1 : 2) * size_of(type));
  }

  float* const partials = scratch_floats(lanes.repeats());
  Result total{identity_of(reduction)};
  for (int64_t repeat = 0; repeat < lanes.repeats(); ++repeat) {
    const Result part =
        reduce_floats(reduction, Repeat(reduction, lanes, in, type, repeat).values, lanes.per_repeat(), type);
    partials[repeat] = part.value;
    if (is_sum) {
      total.value += part.value;
      if (type == DType::half) total.value = half(total.value);
    } else if (beats(reduction, part.value, total.value)) {
      total = {part.value, repeat * lanes.per_repeat() + part.index};
    }
  }
  // Only the count form adds its repeats in order.
  if (is_sum && extent.form != Extent::Form::count) total.value = pairwise_sum(partials, lanes.repeats(), type);
  store_record(out, type, order, total);
  keep_result(reduction, type, total);
  // That form fetches its sum with the scalar unit.
  if (is_sum && extent.form == Extent::Form::count) vector_results();
}

void reduce_repeats(const Call& call, Reduction reduction, const LocalRef& dst, int64_t dst_stride, const Strided& src,
                    const Extent& extent, ReduceOrder order) {
  Lanes lanes(call, extent, dst.type);
  if (lanes.empty()) return;
  if (dst_stride < 0) fault(call, "got a negative stride for dst");
  const int64_t record = result_bytes(order, dst.type);
  const Operand in = bind_source(call, lanes, src);
  uint8_t* const out = vector_output(call, "dst", dst, {record, dst_stride * record, lanes.repeats()}, record);
  Result total{identity_of(reduction)};
  for (int64_t repeat = 0; repeat < lanes.repeats(); ++repeat) {
    Repeat loaded(reduction, lanes, in, dst.type, repeat);
    const Result part = reduce_floats(reduction, loaded.values, lanes.per_repeat(), dst.type);
    store_record(out + repeat * dst_stride * record, dst.type, order, part);
    if (reduction == Reduction::sum) {
      total.value += part.value;
    } else if (beats(reduction, part.value, total.value)) {
      total = {part.value, repeat * lanes.per_repeat() + part.index};
    }
  }
  keep_result(reduction, dst.type, total);
}

void reduce_pairs(const Call& call, const LocalRef& dst, int64_t dst_stride, const Strided& src, const Extent& extent) {
  Lanes lanes(call, extent, dst.type);
  if (lanes.empty()) return;
  if (dst_stride < 0) fault(call, "got a negative stride for dst");
  constexpr int64_t result_bytes = repeat_bytes / 2;
  const Operand in = bind_source(call, lanes, src);
  const int64_t pairs_in_last = divide_up(lanes.span() - (lanes.repeats() - 1) * lanes.per_repeat(), 2);
  const int64_t last_offset = (lanes.repeats() - 1) * dst_stride * result_bytes;
  const int64_t last_bytes = pairs_in_last * size_of(dst.type);
  uint8_t* const out = vector_bytes(call, "dst", dst, last_offset + last_bytes);
  if (lanes.repeats() > 1)
    record_use(call, "dst", dst, Pipe::vector, Use::write,
               {result_bytes, dst_stride * result_bytes, lanes.repeats() - 1});
  record_use(call, "dst", dst + last_offset, Pipe::vector, Use::write, last_bytes);
  time_vector_operand(call, dst, Use::write, lanes.repeats());
  for (int64_t repeat = 0; repeat < lanes.repeats(); ++repeat) {
    const Repeat loaded(Reduction::sum, lanes, in, dst.type, repeat);
    for (int64_t lane = 0; lane < lanes.per_repeat(); lane += 2) {
      if (!loaded.active[lane] && !loaded.active[lane + 1]) continue;
      const float sum = loaded.values[lane] + loaded.values[lane + 1];
      store_floats(out + repeat * dst_stride * result_bytes + lane / 2 * size_of(dst.type), dst.type, &sum, 1);
    }
  }
}

void reduce_blocks(const Call& call, Reduction reduction, const LocalRef& dst, int64_t dst_stride, const Strided& src,
                   const Extent& extent) {
  Lanes lanes(call, extent, dst.type);
  if (lanes.empty()) return;
  if (dst_stride < 0) fault(call, "got a negative stride for dst");
  constexpr int64_t blocks = repeat_bytes / block_bytes;
  const int64_t size = size_of(dst.type);
  const int64_t per_block = block_bytes / size;
  const Operand in = bind_source(call, lanes, src);
  uint8_t* const out =
      vector_output(call, "dst", dst, {blocks * size, dst_stride * blocks * size, lanes.repeats()}, blocks * size);
  for (int64_t repeat = 0; repeat < lanes.repeats(); ++repeat) {
    Repeat loaded(reduction, lanes, in, dst.type, repeat);
    for (int64_t block = 0; block < blocks; ++block) {
      if ((loaded.active >> block * per_block << (max_lanes - per_block)).none()) continue;
      const Result result = reduce_floats(reduction, loaded.values + block * per_block, per_block, dst.type);
      store_floats(out + (repeat * dst_stride * blocks + block) * size, dst.type, &result.value, 1);
    }
  }
}

void reduce_axis(const Call& call, Reduction reduction, const LocalRef& dst, const LocalRef& src, Shape shape, int axis,
                 int64_t row_length) {
  if (!current_core().has(Memory::ub) || shape.rows == 0 || shape.columns == 0) return;
  const int64_t size = size_of(src.type);
  const int64_t row_bytes = row_length * size;
  if (row_bytes % block_bytes != 0 || row_length < shape.columns) {
    fault(call, "got rows of ", row_bytes, " bytes for ", shape.columns,
          " elements; on A2 they must be padded to a multiple of 32, with srcInnerPad true where it has that");
  }
  const int64_t results = axis == 1 ? shape.rows : shape.columns;
  const int64_t length = axis == 1 ? shape.columns : shape.rows;
  const uint8_t* const in = vector_input(call, "src", src, shape.rows * row_bytes);
  uint8_t* const out = vector_output(call, "dst", dst, results * size);
  charge(call, results * length * (axis == 0 ? work_of::run : work_of::element));
  float* const values = scratch_floats(length);
  for (int64_t index = 0; index < results; ++index) {
    if (axis == 1) load_floats(values, in + index * row_bytes, src.type, length);
    for (int64_t row = 0; axis == 0 && row < length; ++row)
      load_floats(values + row, in + row * row_bytes + index * size, src.type, 1);
    const Result result = reduce_floats(reduction, values, length, src.type);
    store_floats(out + index * size, dst.type, &result.value, 1);
  }
}

void accumulate(const Call& call, const LocalRef& dst, const LocalRef* last_row, const LocalRef& src, Shape shape,
                int axis) {
  if (!current_core().has(Memory::ub) || shape.rows == 0 || shape.columns == 0) return;
  const int64_t row_bytes = shape.columns * size_of(src.type);
  if (row_bytes % block_bytes != 0) fault(call, "got rows of ", row_bytes, " bytes; they must be a multiple of 32");
  const uint8_t* const in = vector_input(call, "src", src, shape.rows * row_bytes);
  uint8_t* const out = vector_output(call, "dst", dst, shape.rows * row_bytes);
  const int64_t count = shape.rows * shape.columns;
  charge(call, 2 * count * work_of::element);
  float* const values = scratch_floats(count);
  load_floats(values, in, src.type, count);
  const int64_t back = axis == 1 ? 1 : shape.columns;
  for (int64_t i = back; i < count; ++i) {
    if (axis == 0 || i % shape.columns != 0) values[i] += values[i - back];
  }
  store_floats(out, dst.type, values, count);
  if (last_row == nullptr) return;
  store_floats(vector_output(call, "the last row", *last_row, row_bytes), dst.type, values + count - shape.columns,
               shape.columns);
}

}  // namespace opsmith::emulator
