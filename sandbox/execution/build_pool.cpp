#include "sandbox/execution/build_pool.hpp"

#include "base/time.hpp"

namespace opsmith::sandbox {
namespace {

/// About what a compiler takes for PyTorch's headers.
constexpr size_t kMemoryForABuild = 2 * base::kGiB;

}  // namespace

BuildPool::Slot BuildPool::take(const std::stop_token& stop) {
  base::Slots::Slot own = slots_.take(stop);
  // Whoever waits holds this, so that a process with many builds cannot take back each slot that it frees.
  const base::FileLock next_in_line = base::FileLock::acquire(folder_ / "queue", stop);
  do {
    const size_t open = free_memory_() < kMemoryForABuild ? 1 : size_;
    for (size_t number = 0; number < open; ++number) {
      if (auto lock = base::FileLock::try_acquire(folder_ / std::to_string(number)))
        return {std::move(own), std::move(*lock)};
    }
  } while (base::sleep_for(std::chrono::milliseconds(20), stop));
  throw base::Stopped();
}

}  // namespace opsmith::sandbox
