#include "sandbox/execution/build_pool.hpp"

#include "base/time.hpp"

namespace opsmith::sandbox {
namespace {

/// About what a compiler takes for PyTorch's headers.
constexpr size_t kMemoryForABuild = 2 * base::kGiB;

}  // namespace

BuildPool::Place BuildPool::take(const std::stop_token& stop) {
  base::Slots::Slot turn = turns_.take(stop);
  // Whoever waits holds this, so that a process with many builds cannot take back each place that it frees.
  const base::FileLock next_in_line = base::FileLock::acquire(folder_ / "queue", stop);
  do {
    const size_t open = free_memory_() < kMemoryForABuild ? 1 : size_;
    for (size_t place = 0; place < open; ++place) {
      if (auto lock = base::FileLock::try_acquire(folder_ / std::to_string(place)))
        return {std::move(turn), std::move(*lock)};
    }
  } while (base::sleep_for(std::chrono::milliseconds(20), stop));
  throw base::Stopped();
}

}  // namespace opsmith::sandbox
