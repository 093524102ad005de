// Tells a launch that is too big for the emulator from one that hangs: the first keeps reaching new memory.
#pragma once

#include <chrono>

#include "opsmith/operands.hpp"

namespace opsmith::emulator {

class Progress {
 public:
  using Time = std::chrono::steady_clock;

  Time::duration elapsed() const { return Time::now() - start_; }
  void advance() { last_advance_ = Time::now(); }

  // Whether to give the launch up. If so, opsmith_device_too_big says why.
  bool is_too_slow(Site site, size_t finished_cores, size_t cores) const;

 private:
  Time::time_point start_ = Time::now();
  Time::time_point last_advance_ = start_;
};

}  // namespace opsmith::emulator
