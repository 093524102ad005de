// SetValue on global memory goes to a cache of the core's own, which is written back in whole lines. So when two cores
// hold one line, the later write-back undoes the other's stores. Here stores go straight to memory, and those that the
// chip would lose are undone when the launch ends.
#pragma once

#include <array>
#include <bitset>
#include <string>
#include <vector>

#include "opsmith/operands.hpp"

#pragma GCC visibility push(hidden)
namespace opsmith::emulator {

// A line as a core wrote it back.
struct WrittenLine {
  DirtyLine line{};
  std::array<uint8_t, cache_line_bytes> before{};
  Site site = Site::here();
  size_t rank = 0;
  uint32_t waits = 0;  // how often the core had waited for others; lines held on either side of a wait do not meet
};

class ScalarCache {
 public:
  void reset();
  void load(Site site, uintptr_t address);
  // The line at `address`, or all if that is 0. Evicted lines are left out: other cores are unlikely to hold them then.
  void flush(uintptr_t address);
  // Called at each checkpoint. A line does not outlast two: by then the core has gone through more than the cache
  // holds.
  void age();
  const std::vector<WrittenLine>& flushed() const { return flushed_; }

  ScalarUnit unit{};

 private:
  std::array<WrittenLine, dirty_line_count> loaded_;
  std::vector<WrittenLine> flushed_;
  std::bitset<dirty_line_count> is_recent_;
  bool is_clean_ = true;
};

// `lines` come from cores that ran at the same time. `describe` names one by its rank.
void lose_shared_lines(std::vector<WrittenLine>& lines, std::string (*describe)(size_t rank));

}  // namespace opsmith::emulator
#pragma GCC visibility pop
