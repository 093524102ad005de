#include "sandbox/emulator/runtime/lanes.hpp"

#include "sandbox/emulator/cost/call_timing.hpp"
#include "sandbox/emulator/runtime/core.hpp"
#include "sandbox/emulator/runtime/reports.hpp"

namespace opsmith::emulator {

Lanes::Lanes(const Call& call, const Extent& extent, DType widest, int64_t repeat_limit)
    : call_(call), has_strides_(extent.form != Extent::Form::count), per_repeat_(repeat_bytes / size_of(widest)) {
  Core& core = current_core();
  if (!core.has(Memory::ub)) return;
  if (extent.amount < 0) fault(call, "got a negative ", has_strides_ ? "repeat count: " : "count: ", extent.amount);
  if (!has_strides_) {
    core.mask_counts_elements = false;
    core.mask = repeat_bytes;
    cover(extent.amount);
    return;
  }
  if (extent.form == Extent::Form::given_mask) core.mask = extent.mask;
  if (core.mask_counts_elements) {
    cover(static_cast<uint32_t>(core.mask.low));
    return;
  }
  full_ = last_ = masked_lanes(core.mask);
  repeats_ = full_.end == 0 ? 0 : extent.amount % (repeat_limit + 1);
  if (extent.amount > repeat_limit) {
    note(call, "got ", extent.amount, " repeats, which wrapped to ", repeats_, "; the limit is ", repeat_limit);
  }
}

Lanes::Active Lanes::first_lanes(int64_t count) {
  return {~std::bitset<max_lanes>() >> (max_lanes - count), count, true};
}

Lanes::Active Lanes::masked_lanes(const Mask& mask) const {
  if (!mask.is_bitwise) return first_lanes(static_cast<int64_t>(std::min<uint64_t>(mask.low, per_repeat_)));
  Active active;
  active.bits =
      (std::bitset<max_lanes>(mask.high) << 64 | std::bitset<max_lanes>(mask.low)) & first_lanes(per_repeat_).bits;
  active.end = per_repeat_;
  while (active.end > 0 && !active.bits[active.end - 1]) --active.end;
  active.is_prefix = static_cast<int64_t>(active.bits.count()) == active.end;
  return active;
}

void Lanes::cover(int64_t count) {
  if (count == 0) return;
  repeats_ = divide_up(count, per_repeat_);
  full_ = first_lanes(per_repeat_);
  last_ = first_lanes(count - (repeats_ - 1) * per_repeat_);
}

Operand Lanes::bind(const char* role, const Strided& strided, Use use) {
  const int64_t element_bytes = size_of(strided.tensor.type);
  const int64_t dense_step = per_repeat_ * element_bytes;
  Operand operand{nullptr, element_bytes, block_bytes, dense_step};
  if (has_strides_) {
    if (strided.block_stride < 0 || strided.repeat_stride < 0) fault(call_, "got a negative stride for ", role);
    operand.block_step = strided.block_stride * block_bytes;
    operand.repeat_step = strided.repeat_stride * block_bytes;
  }
  blocks_adjoin_ = blocks_adjoin_ && operand.block_step == block_bytes;
  repeats_adjoin_ = repeats_adjoin_ && operand.repeat_step == dense_step;

  int64_t farthest = operand.offset_of({repeats_ - 1, last_.end - 1});
  if (repeats_ > 1) farthest = std::max(farthest, operand.offset_of({repeats_ - 2, full_.end - 1}));
  operand.data = vector_bytes(call_, role, strided.tensor, farthest + element_bytes);
  time_vector_operand(call_, strided.tensor, use, repeats_, operand.block_step / block_bytes);
  if (operand.is_dense(per_repeat_) && full_.end == per_repeat_) {
    record_use(call_, role, strided.tensor, Pipe::vector, use, farthest + element_bytes);
    return operand;
  }
  // The repeats are followed one by one or, where their blocks lie apart, block by block.
  const int64_t whole_repeats = last_.end == full_.end ? repeats_ : repeats_ - 1;
  const auto record = [&](int64_t first_repeat, int64_t count, int64_t lanes) {
    const int64_t bytes = lanes * element_bytes;
    const int64_t step = operand.block_step == block_bytes ? bytes : block_bytes;
    for (int64_t byte = 0; count > 0 && byte < bytes; byte += step) {
      LocalRef part = strided.tensor;
      part.offset += operand.offset_of({first_repeat, byte / element_bytes});
      record_use(call_, role, part, Pipe::vector, use, {std::min(step, bytes - byte), operand.repeat_step, count});
    }
  };
  record(0, whole_repeats, full_.end);
  record(whole_repeats, repeats_ - whole_repeats, last_.end);
  return operand;
}

const VectorResults& vector_results() {
  Core& core = current_core();
  core.storage->pipeline.order(Pipe::vector, Pipe::scalar);
  return core.results;
}

void set_mask_counts_elements(bool counts) {
  current_core().mask_counts_elements = counts;
}

void set_vector_mask(Mask mask) {
  current_core().mask = mask;
}

void reset_vector_mask() {
  current_core().mask = repeat_bytes;
}

}  // namespace opsmith::emulator
