// Writes the cost model's results as JSON.
#pragma once

#include "sandbox/emulator/cost/launch_timing.hpp"

#pragma GCC visibility push(hidden)
namespace opsmith::emulator {

// Of each core of a timeline.
constexpr size_t most_calls_shown = 128;

// How one launch's first block begins. A core with more than `most_calls_shown` events has been cut short.
struct LaunchStart {
  std::string name;
  double time = 0;
  std::vector<CoreTrace> cores;
};

// As sandbox/speed/task_times.cpp reads it.
std::string tasks_json(const std::map<std::string, TaskTime>& tasks, double floor_microseconds,
                       const LaunchStart& longest);
// In Chrome's trace format, with the vendor's simulator's names for cores and pipes.
std::string trace_json(const std::vector<CoreTrace>& cores);

}  // namespace opsmith::emulator
#pragma GCC visibility pop
