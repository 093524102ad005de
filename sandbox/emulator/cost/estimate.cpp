#include "sandbox/emulator/cost/estimate.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "opsmith/device.hpp"
#include "sandbox/emulator/cost/estimate_json.hpp"
#include "sandbox/emulator/cost/figures.hpp"
#include "sandbox/emulator/runtime/core.hpp"

namespace opsmith::emulator {
namespace {

// Perfetto opens a trace of this many in seconds.
constexpr size_t most_trace_events = 200'000;

struct Estimate {
  std::mutex mutex;
  std::atomic<bool> samples_blocks = false;
  std::atomic<size_t> trace_events_left = 0;
  L2Cache cache;
  double microseconds = 0;
  std::map<std::string, TaskTime> tasks;  // by the line of the launch, or the name of the copy
  std::vector<CoreTrace> traces;
  LaunchStart longest;
  std::string json;

  void add(const std::string& name, const TaskTime& task, std::vector<CoreTrace> cores) {
    if (trace_events_left > 0) {
      cores.push_back({"tasks", {{name, name, Pipe::all, 0, task.time}}});
    } else {
      cores.clear();
    }
    for (CoreTrace& core : cores) {
      for (CoreTrace::Event& event : core.events) event.start += microseconds;
      trace_events_left -= std::min<size_t>(trace_events_left, core.events.size());
      traces.push_back(std::move(core));
    }
    microseconds += task.time;
    if (const auto [entry, is_new] = tasks.try_emplace(name, task); !is_new) entry->second.add(task);
  }
} estimate;

}  // namespace

void begin_estimate(bool samples_blocks, bool traces) {
  const std::lock_guard lock(estimate.mutex);
  estimate.samples_blocks = samples_blocks;
  estimate.trace_events_left = traces ? most_trace_events : 0;
  estimate.cache = {};
  estimate.microseconds = 0;
  estimate.tasks.clear();
  estimate.traces.clear();
  estimate.longest = {};
}

bool is_sampling_blocks() {
  return estimate.samples_blocks;
}

// A launch gets half of what is left, so that later ones show too.
size_t trace_events_for_core(size_t rank, size_t cores) {
  constexpr size_t most_cores = 256;
  constexpr size_t most_cores_of_a_block = 3;
  if (estimate.trace_events_left == 0) return rank < most_cores_of_a_block ? most_calls_shown + 1 : 0;
  return rank < most_cores ? estimate.trace_events_left / 2 / std::min(cores, most_cores) : 0;
}

const L2Cache& l2_cache() {
  return estimate.cache;
}

void add_launch(Site site, LaunchTiming& timing) {
  const std::lock_guard lock(estimate.mutex);
  std::vector<CoreTrace> cores;
  const TaskTime task = timing.finish(estimate.cache, cores);
  const std::string name = line_name(site.file(), site.line());
  if (task.time > estimate.longest.time) {
    estimate.longest = {name, task.time, {}};
    for (const CoreTrace& core : cores) {
      if (core.core == "core0.cubecore0" || core.core == "core0.veccore0") estimate.longest.cores.push_back(core);
    }
  }
  estimate.add(name, task, std::move(cores));
}

extern "C" void opsmith_device_time_copy(const char* name, uint64_t read, uint64_t written, bool is_with_the_host) {
  const auto from = static_cast<double>(read);
  const auto to = static_cast<double>(written);
  TaskTime task;
  if (is_with_the_host) {
    task.time = task.memory = std::max(from, to) / figures::host_link_bytes_per_microsecond;
  } else {
    // The vendor's operators are taken to reach the floor.
    task.time = floor_microseconds(from, to, chip());
    task.launch = figures::launch_microseconds;
    task.pipes[read > 0 ? "aiv_mte2" : "aiv_mte3"] = task.memory = task.time - task.launch;
  }
  const std::lock_guard lock(estimate.mutex);
  estimate.add(name, task, {});
}

extern "C" const char* opsmith_device_estimate(uint64_t input_bytes, uint64_t output_bytes) {
  const std::lock_guard lock(estimate.mutex);
  const double floor = floor_microseconds(static_cast<double>(input_bytes), static_cast<double>(output_bytes), chip());
  return (estimate.json = tasks_json(estimate.tasks, floor, estimate.longest)).c_str();
}

extern "C" const char* opsmith_device_trace() {
  const std::lock_guard lock(estimate.mutex);
  return (estimate.json = trace_json(estimate.traces)).c_str();
}

}  // namespace opsmith::emulator
