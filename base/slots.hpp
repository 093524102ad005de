#pragma once

#include <condition_variable>
#include <cstddef>
#include <memory>
#include <mutex>
#include <stop_token>

#include "base/error.hpp"

namespace opsmith::base {

/// A semaphore whose wait can be stopped.
class Slots {
  struct Release {
    void operator()(Slots* slots) const {
      const std::scoped_lock lock(slots->mutex_);
      ++slots->free_;
      slots->released_.notify_all();
    }
  };

 public:
  using Slot = std::unique_ptr<Slots, Release>;

  explicit Slots(size_t count) : free_(count) {}

  [[nodiscard]] Slot take(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    released_.wait(lock, stop, [this] { return free_ > 0; });
    if (stop.stop_requested()) throw Stopped();
    --free_;
    return Slot(this);
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any released_;
  size_t free_;
};

}  // namespace opsmith::base
