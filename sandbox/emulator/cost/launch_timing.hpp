// Turns the timelines of a launch's cores into the launch's time: blocks run in waves, and share the memory.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "sandbox/emulator/cost/memory_traffic.hpp"

#pragma GCC visibility push(hidden)
namespace opsmith::emulator {

struct Core;

// Times are microseconds, on a core of average load.
struct LineTime {
  double calls = 0;  // by all cores
  double bytes = 0;
  double time = 0;
  double work = 0;
  double waste = 0;
};

// A launch or a copy, or all those from one place. Times are microseconds.
struct TaskTime {
  double count = 1;
  double time = 0;
  double launch = 0;    // before and after the cores' work
  double memory = 0;    // what HBM and L2 need, at the least
  double balanced = 0;  // what the cores would need if the best number of them shared the work evenly
  int64_t blocks = 0;
  int64_t cores = 0;
  int64_t most_blocks = 0;                                                      // that the chip runs at once
  std::map<std::string, double> pipes;                                          // by msprof's name
  std::map<std::tuple<std::string, std::string, std::string>, LineTime> lines;  // by line, call and pipe

  void add(const TaskTime& other);
};

// What one core did, in microseconds from the start of its launch.
struct CoreTrace {
  struct Event {
    std::string line, call;
    Pipe pipe;
    double start, time;
  };

  std::string core;
  std::vector<Event> events;
};

class LaunchTiming {
 public:
  // With `samples`, only a few of the blocks are run, and each stands for its neighbours.
  LaunchTiming(int64_t blocks, TaskType type, const Chip& chip, bool samples);

  const std::vector<int64_t>& blocks_to_run() const { return blocks_to_run_; }
  int64_t cores_at_once() const;

  // The order does not matter, since the sums are whole numbers.
  void add(const Core& finished);
  TaskTime finish(L2Cache& cache, std::vector<CoreTrace>& traces);

 private:
  struct Block {
    int64_t stands_for = 0;
    int64_t cycles = 0;
    int64_t product_cycles = 0;
    double start = 0;
  };
  struct LineSums {
    int64_t calls = 0, bytes = 0, cycles = 0, work = 0, waste = 0;
  };
  struct TracedCore {
    size_t block;
    CoreIdentity identity;
    std::vector<TraceEvent> events;
  };

  size_t stand_in_for(int64_t block) const;
  double schedule_blocks();
  double balanced_microseconds(int64_t block_cycles, double memory) const;
  void add_pipes(double microseconds_per_cycle, MemoryTime memory, double stall, TaskTime& task) const;

  int64_t block_count_;
  TaskType type_;
  const Chip& chip_;
  int64_t most_blocks_;
  std::vector<int64_t> blocks_to_run_;
  std::vector<Block> blocks_;                              // those that are run
  std::array<std::array<int64_t, pipe_count>, 2> busy_{};  // of vector cores, and of cube cores
  std::map<std::tuple<const char*, int, const char*, Pipe, bool>, LineSums> lines_;  // the last: on a cube core
  std::map<uintptr_t, Traffic> traffic_;
  std::map<size_t, TracedCore> traced_;  // by rank
};

// As in "kernel/add.cpp:27".
std::string line_name(const char* file, int line);

}  // namespace opsmith::emulator
#pragma GCC visibility pop
