// Writes the cost model's results as JSON.
#pragma once

#include "sandbox/emulator/cost/launch_timing.hpp"

#pragma GCC visibility push(hidden)
namespace opsmith::emulator {

// As sandbox/speed/task_times.cpp reads it.
std::string tasks_json(const std::map<std::string, TaskTime>& tasks, double floor_microseconds);
// In Chrome's trace format, with the vendor's simulator's names for cores and pipes.
std::string trace_json(const std::vector<CoreTrace>& cores);

}  // namespace opsmith::emulator
#pragma GCC visibility pop
