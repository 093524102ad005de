// What copies cost the core that makes them, and the memory that all cores share.
#pragma once

#include <map>
#include <vector>

#include "sandbox/emulator/chips.hpp"
#include "sandbox/emulator/cost/timeline.hpp"

#pragma GCC visibility push(hidden)
namespace opsmith::emulator {

// `count` bursts of `length` bytes that start `period` apart, the first at the tensor's address.
struct Bursts {
  GlobalRef tensor;
  int64_t length;
  int64_t period = 0;
  int64_t count = 1;
};

// What was moved to and from one allocation.
struct Traffic {
  uintptr_t allocation = 0;
  int64_t size = 0;
  int64_t read = 0;  // like `written`, with the bytes that bursts wasted
  int64_t written = 0;
  int64_t wasted_in_reads = 0;
  bool bypasses_l2 = false;

  // A core's first read stands for all. It shows how often the core comes back, and whether cores read in step.
  uintptr_t first_read = 0;
  int64_t bytes_at_first_read = 0;  // that the core had moved, when it last read there
  int64_t distant_returns = 0;      // each after more traffic than L2 holds

  // Adds the traffic of so many cores like `core`.
  void add(const Traffic& core, int64_t cores);
};

struct MemoryTime {
  double reading = 0;  // microseconds
  double writing = 0;
};

// What the launches so far have left in L2. Each call of a model starts with nothing there.
class L2Cache {
 public:
  bool holds(uintptr_t allocation) const { return bytes_.contains(allocation); }
  // The time that memory needs to serve a launch, which then leaves its tensors here if they fit.
  MemoryTime serve(const std::vector<Traffic>& launch, const Chip& chip);

 private:
  std::map<uintptr_t, int64_t> bytes_;
};

class CoreTraffic {
 public:
  // `cores` run the launch at once.
  void reset(const L2Cache& cache, int64_t cores, const Chip& chip);

  // Where the tensor's bytes lie for the scalar unit's cache, less their address here, which differs on every run.
  uintptr_t cache_offset(const GlobalRef& tensor);
  // The same for a raw pointer. Zero unless it points into an allocation that this core has used.
  uintptr_t cache_offset(uintptr_t address) const;
  CallCost copy(const Bursts& bursts, Pipe pipe, bool is_on_a_cube_core);

  const std::vector<Traffic>& by_allocation() const { return by_allocation_; }

 private:
  Traffic& traffic_of(const GlobalRef& tensor);

  const L2Cache* cache_ = nullptr;
  int64_t cores_ = 1;
  int64_t share_of_l2_ = 0;
  int64_t bytes_moved_ = 0;
  std::vector<Traffic> by_allocation_;  // in the order of first use
};

// The least time in which any kernel reads and writes these bytes.
double floor_microseconds(double input_bytes, double output_bytes, const Chip& chip);

}  // namespace opsmith::emulator
#pragma GCC visibility pop
