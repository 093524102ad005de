// Calls run in program order here, but on the chip a vector core's pipes run side by side. This follows which calls
// are known to be over, with a vector clock for each pipe, and reports two that may use the same bytes at once.
#pragma once

#include <array>

#include "opsmith/core_calls.hpp"

namespace opsmith::emulator {

// `count` runs of `length` bytes that start `period` apart.
struct Footprint {
  const uint8_t* start;
  int64_t length;
  int64_t period = 0;
  int64_t count = 1;

  int64_t reach() const { return (count - 1) * period + length; }
};

class Pipeline {
 public:
  void reset();

  // `pipe` is the vector, copy-in or copy-out pipe.
  void use(const Call& call, const char* role, Pipe pipe, Use use, const Footprint& bytes);

  // The two halves of a flag.
  Clock signal(Pipe from) const;
  void wait(Pipe to, const Clock& clock);
  void order(Pipe from, Pipe to) { wait(to, signal(from)); }

  // What the device compiler adds by itself before the scalar unit uses these bytes.
  void let_scalar_unit_wait(const Footprint& bytes);

 private:
  struct Access {
    Footprint bytes{};
    bool writes = false;
    Call call{"", Site::here()};
  };

  static constexpr size_t lanes = 3;
  // Older accesses are forgotten, which bounds the cost of a call.
  static constexpr uint64_t remembered = 64;

  // The newest access by `lane` that overlaps `bytes` and is not over by `known`.
  const Access* find_conflict(size_t lane, const Clock& known, const Footprint& bytes, bool writes) const;

  std::array<std::array<Access, remembered>, lanes> recent_;
  std::array<Clock, lanes> clocks_;
  Clock scalar_clock_;  // It issues every call, so all pipes know what it knows.
};

}  // namespace opsmith::emulator
