// What one core did to global memory, kept so that races between blocks can be looked for when the launch is over.
// It is a sample, of bounded size, which depends only on the core's own calls.
#pragma once

#include <algorithm>
#include <array>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "opsmith/copy_calls.hpp"
#include "sandbox/emulator/runtime/pipeline.hpp"

#pragma GCC visibility push(hidden)
namespace opsmith::emulator {

struct Core;

// Offsets in an allocation.
struct ByteRange {
  int64_t begin = 0;
  int64_t end = 0;

  int64_t size() const { return end - begin; }
  ByteRange within(const ByteRange& other) const { return {std::max(begin, other.begin), std::min(end, other.end)}; }
  bool overlaps(const ByteRange& other) const { return within(other).size() > 0; }
  bool operator==(const ByteRange&) const = default;
};

// Some of the bytes that a store wrote: both of its ends, and words on a grid that overlapping stores share.
class StoredBytes {
 public:
  static constexpr int64_t edge = 64;
  static constexpr int64_t word_bytes = 4;

  void reset(const ByteRange& range);
  // `data` holds the bytes of `part`.
  void keep(const ByteRange& part, const uint8_t* data);
  std::optional<uint8_t> at(int64_t offset) const;
  bool is_same_as(const StoredBytes& other) const;
  int64_t grid_step() const { return int64_t{1} << grid_shift_; }

 private:
  static constexpr int64_t grid_words = 32;

  ByteRange head() const { return {range_.begin, std::min(range_.end, range_.begin + edge)}; }
  ByteRange tail() const { return {std::max(head().end, range_.end - edge), range_.end}; }

  ByteRange range_;
  int grid_shift_ = 0;
  uint32_t known_words_ = 0;
  std::array<uint8_t, edge> head_{};
  std::array<uint8_t, edge> tail_{};
  std::array<std::array<uint8_t, word_bytes>, grid_words> words_{};
};

// A load from its first byte to its last, or one run of a store.
struct LoggedAccess {
  ByteRange range;
  uint64_t number = 0;  // among the core's accesses, from 1
  uint64_t phase = 0;   // the barriers that the core had passed
  Atomic atomic = Atomic::none;
  bool may_be_flag = false;
};

// The first and the latest accesses that one line of the kernel made to one allocation.
struct LineLog {
  static constexpr size_t kept_at_each_end = 8;

  Call call{"", Site::here()};
  uintptr_t allocation = 0;
  bool is_store = false;
  bool began_unwritten = false;  // of the allocation
  ByteRange extent;              // of all accesses, kept or not
  bool has_gaps = false;         // whether some were not kept
  size_t latest = 0;
  std::vector<LoggedAccess> accesses;
  std::vector<StoredBytes> stored;  // for each of `accesses`
};

// When a core first did something, and when last, as the count of its accesses until then.
struct EventPositions {
  uint64_t first = std::numeric_limits<uint64_t>::max();
  uint64_t last = 0;

  void add(uint64_t accesses) { *this = {std::min(first, accesses), std::max(last, accesses)}; }
  bool any() const { return first <= last; }
  bool any_before(const LoggedAccess& access) const { return first < access.number; }
  bool any_after(const LoggedAccess& access) const { return last >= access.number; }
};

class AccessLog {
 public:
  // What may be part of synchronising with another core.
  struct Events {
    EventPositions flag_sets;
    EventPositions flag_waits;
    EventPositions flag_stores;    // copies that are small enough to be flags
    EventPositions global_scalar;  // GetValue, SetValue and cache flushes
    EventPositions local_scalar;   // reads of what a call has put in local memory
    bool has_met_other_blocks = false;
  };

  void reset(const Core& core);
  void add(const Core& core, const Access& access, const GlobalRef& tensor);
  // Takes the bytes of the latest store, piece by piece. They cannot be read back, since another core may store there.
  void add_bytes(const uint8_t* dst, const uint8_t* src, int64_t bytes, Atomic atomic) {
    if (dst < skipped_begin_ || dst >= skipped_end_) keep_bytes(dst, src, bytes, atomic);
  }
  void end_store() { open_count_ = 0; }
  void add_barrier(const Core& core, bool vector_cores_only);
  void add_event(EventPositions Events::* kind) { (events.*kind).add(count_); }
  // The scalar unit may read through it at any later time.
  void add_local_pointer() {
    add_event(&Events::local_scalar);
    events.local_scalar.last = std::numeric_limits<uint64_t>::max();
  }
  // GetValue and SetValue are inline, and show only in what they count down. Call this once more as the core ends.
  void notice_scalar_accesses(const Core& core);

  std::span<const LineLog> lines() const { return {lines_.data(), line_count_}; }

  CoreIdentity identity{};
  Events events;
  bool has_too_many_lines = false;

 private:
  static constexpr size_t max_lines = 64;
  static constexpr int64_t runs_at_each_end = 2;

  LineLog* line_for(const Call& call, const GlobalRef& tensor, bool is_store);
  void keep_bytes(const uint8_t* dst, const uint8_t* src, int64_t bytes, Atomic atomic);

  std::vector<LineLog> lines_;  // those past the count keep their memory for the next launch
  size_t line_count_ = 0;
  uint64_t count_ = 0;
  uint64_t phase_ = 0;
  int32_t scalar_accesses_left_ = 0;

  // The runs of the latest store that are kept, and the addresses of those between them.
  LineLog* storing_ = nullptr;
  std::array<size_t, 2 * runs_at_each_end> open_runs_{};
  size_t open_count_ = 0;
  const uint8_t* skipped_begin_ = nullptr;
  const uint8_t* skipped_end_ = nullptr;
};

// Adds to the running core's log, if it has one.
void log_event(EventPositions AccessLog::Events::* kind);

}  // namespace opsmith::emulator
#pragma GCC visibility pop
