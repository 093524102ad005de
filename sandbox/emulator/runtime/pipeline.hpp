// Calls run in program order here, but on the chip a core's pipes run side by side. This follows which calls are known
// to be over, with a vector clock for each pipe, and reports two that may use the same bytes at once.
#pragma once

#include <array>
#include <iosfwd>

#include "opsmith/core_calls.hpp"
#include "sandbox/emulator/cost/timeline.hpp"

#pragma GCC visibility push(hidden)
namespace opsmith::emulator {

// `count` runs of `length` bytes that start `period` apart.
struct Footprint {
  const uint8_t* start;
  int64_t length;
  int64_t period = 0;
  int64_t count = 1;

  int64_t reach() const { return (count - 1) * period + length; }
  bool overlaps(const Footprint& other) const;
};

// One operand of a call.
struct Access {
  Call call{"", Site::here()};
  Pipe pipe = Pipe::vector;
  Use use = Use::read;
  Footprint bytes{};
  bool is_local = true;
};

// Prints as "the DataCopy at add.cpp:9".
std::ostream& operator<<(std::ostream& stream, const Access& access);
// As in the name of a HardEvent.
const char* name_of(Pipe pipe);

class Pipeline {
 public:
  // Whatever orders two pipes here also makes one wait in `timeline`.
  explicit Pipeline(Timeline& timeline) : timeline_(timeline) {}

  void reset();

  // Checks it against the other pipes' accesses, and remembers it. `role` names the operand in messages.
  void use(const Access& access, const char* role);
  // A pipe starts its calls in order, but may not finish them so.
  const Access* unfinished_write(Pipe pipe, const Footprint& bytes) const;

  // The two halves of a flag.
  Clock signal(Pipe from);
  void wait(Pipe to, const Clock& clock);
  void order(Pipe from, Pipe to) { wait(to, signal(from)); }

  // The number of a pipe's latest access, and whether a flag that `from` sets now comes after such a one.
  uint64_t latest(Pipe pipe) const;
  bool signal_follows(Pipe from, Pipe pipe, uint64_t number) const;

  // What this core tells another may come back with any flag that it then waits for.
  void signal_other_cores(Pipe from);
  void wait_for_other_cores() { wait(Pipe::scalar, told_other_cores_); }

  // What the device compiler adds by itself before the scalar unit uses these bytes.
  void let_scalar_unit_wait(const Footprint& bytes);

 private:
  struct Entry {
    Access access;
    uint64_t after_copy_in = 0;  // the last access of the copy-in pipe that this one is, or waits for
  };

  static constexpr size_t lanes = Clock::lanes;
  // Older accesses are forgotten, which bounds the cost of a call.
  static constexpr uint64_t remembered = 64;

  Clock finished_before_signal(Pipe from) const;
  // The newest access by `lane` that overlaps `bytes` and is not over by `known`.
  const Entry* find_conflict(size_t lane, const Clock& known, const Footprint& bytes, bool writes) const;

  Timeline& timeline_;
  std::array<std::array<Entry, remembered>, lanes> recent_;
  std::array<uint64_t, lanes> issued_{};
  std::array<Clock, lanes> clocks_;
  Clock scalar_clock_;  // It issues every call, so all pipes know what it knows.
  Clock told_other_cores_;
};

}  // namespace opsmith::emulator
#pragma GCC visibility pop
