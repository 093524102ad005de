// Turns a vector call's count, or its mask, repeats and strides, into checked runs of contiguous elements.
#pragma once

#include <algorithm>
#include <bitset>

#include "opsmith/vector_calls.hpp"
#include "sandbox/emulator/runtime/access.hpp"
#include "sandbox/emulator/runtime/dtypes.hpp"

#pragma GCC visibility push(hidden)
namespace opsmith::emulator {

constexpr int64_t max_lanes = 128;
constexpr int64_t max_repeats = 255;

// An element of a call, before any operand's strides are applied.
struct Position {
  int64_t repeat;
  int64_t lane;
};

// An operand whose bounds and alignment have been checked.
struct Operand {
  uint8_t* data = nullptr;
  int64_t element_bytes = 0;
  int64_t block_step = 0;
  int64_t repeat_step = 0;

  int64_t offset_of(Position position) const {
    const int64_t byte = position.lane * element_bytes;
    return position.repeat * repeat_step + byte / block_bytes * block_step + byte % block_bytes;
  }
  bool is_dense(int64_t per_repeat) const {
    return block_step == block_bytes && repeat_step == per_repeat * element_bytes;
  }
  // Null for an operand that the call does not have.
  uint8_t* at(Position position) const { return data + offset_of(position); }
};

class Lanes {
 public:
  // A repeat holds 256 bytes of `widest`. Updates the core's mask register as the call would.
  Lanes(const Call& call, const Extent& extent, DType widest, int64_t repeat_limit = max_repeats);

  // True also on a cube core.
  bool empty() const { return repeats_ == 0; }
  bool has_strides() const { return has_strides_; }
  int64_t repeats() const { return repeats_; }
  int64_t per_repeat() const { return per_repeat_; }
  // One past the last active element, counting whole repeats before it.
  int64_t span() const { return (repeats_ - 1) * per_repeat_ + last_.end; }

  // Every operand must be bound before the first run is visited, and sources before the destination.
  Operand bind(const char* role, const Strided& operand, Use use = Use::read);

  // `visit(position, count)`; a run may cross repeats.
  template <typename Visit>
  void for_each_run(Visit visit) const {
    if (blocks_adjoin_ && repeats_adjoin_ && full_.is_prefix && full_.end == per_repeat_)
      return visit(Position{0, 0}, span());
    for (int64_t repeat = 0; repeat < repeats_; ++repeat) for_each_run_in(repeat, visit);
  }

  template <typename Visit>
  void for_each_run_in(int64_t repeat, Visit visit) const {
    const Active& active = repeat == repeats_ - 1 ? last_ : full_;
    if (blocks_adjoin_ && active.is_prefix) return visit(Position{repeat, 0}, active.end);
    const int64_t per_block = per_repeat_ / (repeat_bytes / block_bytes);
    for (int64_t lane = 0; lane < active.end; ++lane) {
      if (!active.bits[lane]) continue;
      const int64_t first = lane;
      while ((lane + 1) % per_block != 0 && active.bits[lane + 1]) ++lane;
      visit(Position{repeat, first}, lane + 1 - first);
    }
  }

 private:
  struct Active {
    std::bitset<max_lanes> bits;
    int64_t end = 0;
    bool is_prefix = true;
  };

  static Active first_lanes(int64_t count);
  Active masked_lanes(const Mask& mask) const;
  void cover(int64_t count);

  const Call& call_;
  bool has_strides_;
  int64_t per_repeat_;
  int64_t repeats_ = 0;
  Active full_;
  Active last_;
  bool blocks_adjoin_ = true;
  bool repeats_adjoin_ = true;
};

}  // namespace opsmith::emulator
#pragma GCC visibility pop
