// A clock for each pipe of one core. The scalar unit issues calls in order, each starts when its pipe is free, and a
// flag holds one pipe back until another has finished. Times are cycles since the core's block began.
#pragma once

#include <array>
#include <vector>

#include "opsmith/core_calls.hpp"

#pragma GCC visibility push(hidden)
namespace opsmith::emulator {

using PerPipe = std::array<double, pipe_count>;

constexpr double real(int64_t number) {
  return static_cast<double>(number);
}

struct CallCost {
  double work = 0;      // grows with the data
  double waste = 0;     // what bank conflicts or unaligned bursts add
  double overhead = 0;  // holds the pipe, whatever the size
  double latency = 0;   // delays the result, but not the pipe's next call
  double bytes = 0;
};

// All that one call in the source has cost its pipe.
struct LineCost {
  Call call;
  Pipe pipe;
  bool is_a_product = false;  // then the pipe is a cube core's, whichever core asked
  double calls = 0;
  double cycles = 0;
  double work = 0;
  double waste = 0;
  double bytes = 0;
};

struct TraceEvent {
  Call call;
  Pipe pipe;
  double start;
  double cycles;
};

class Timeline {
 public:
  explicit Timeline(ScalarUnit& unit) : unit_(unit) {}

  void reset(size_t most_events);

  // The scalar unit's own work on a flag or a queue.
  void issue(double cycles) {
    catch_up();
    now_ += cycles;
    busy_[0] += cycles;
  }
  void run(const Call& call, Pipe pipe, const CallCost& cost);

  // The two halves of a flag.
  double signal(Pipe from);
  void wait(Pipe to, double time);

  // GetValue and SetValue count themselves inline. Now and then one reports, and is charged for those before it.
  void sample_elements(const Call& call);
  // For one that is about to restart its count.
  void restart_element_counts();

  // A product of the Matmul object, which keeps several pipes of a cube core busy. Unless it `was_requested` with an
  // earlier one, it cannot start before now.
  void run_product(const Call& call, const PerPipe& busy, double cycles, bool was_requested);
  void wait_for_products() { wait(Pipe::scalar, products_done_); }

  // Waits for every pipe, and gives the block's time.
  double finish();

  const PerPipe& busy() const { return busy_; }
  const PerPipe& busy_with_products() const { return busy_with_products_; }
  double product_cycles() const { return product_cycles_; }
  const std::vector<LineCost>& lines() const { return lines_; }
  const std::vector<TraceEvent>& events() const { return events_; }

 private:
  // Adds what the kernel's own code has counted since the last call.
  void catch_up() {
    const auto& [integer, floating, division, branch] = unit_.code.operations;
    if ((integer | floating | division | branch | unit_.code.global_elements) != 0 ||
        unit_.local_accesses_left != local_accesses_left_ || unit_.global_accesses_left != global_accesses_left_) {
      add_scalar_code();
    }
  }
  void add_scalar_code();
  LineCost& line_of(const Call& call, Pipe pipe);
  void trace(const Call& call, Pipe pipe, double start, double cycles);

  ScalarUnit& unit_;
  double now_ = 0;  // of the scalar unit
  PerPipe free_{};  // when each can start a call
  PerPipe done_{};  // when its calls have all finished
  PerPipe busy_{};

  int32_t local_accesses_left_ = 0;
  int32_t global_accesses_left_ = 0;
  Call latest_element_{nullptr, Site::here()};
  double unsampled_cycles_ = 0;
  double unsampled_elements_ = 0;

  PerPipe busy_with_products_{};
  double product_cycles_ = 0;
  double products_done_ = 0;

  std::vector<LineCost> lines_;
  std::array<uint16_t, 256> recent_lines_{};  // by line number; an index into lines_, which may be stale
  std::vector<TraceEvent> events_;
  size_t most_events_ = 0;
};

}  // namespace opsmith::emulator
#pragma GCC visibility pop
