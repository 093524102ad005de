// The runtime's half of the profiler. Its times are those that this machine took.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace opsmith::virtual_card {

using Clock = std::chrono::steady_clock;

// Does nothing unless the profiler is on. `blocks` is 0 for a built-in operator.
void profile_task(const std::string& name, const std::string& input_shapes, int64_t blocks, Clock::time_point start,
                  Clock::time_point end);

}  // namespace opsmith::virtual_card
