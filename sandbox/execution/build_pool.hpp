#pragma once

#include <functional>
#include <optional>

#include "base/files.hpp"
#include "base/headroom.hpp"
#include "base/slots.hpp"

namespace opsmith::sandbox {

/// Slots for compilers and references, so that a hundred agents cannot start a hundred of them. All processes with the
/// same `folder` share the slots.
class BuildPool {
 public:
  struct Slot {
    base::Slots::Slot in_this_process;
    base::FileLock on_this_machine;
  };

  explicit BuildPool(
      fs::path folder, size_t size = base::usable_cores(),
      std::function<size_t()> free_memory = [] { return base::available_memory(); })
      : folder_(std::move(folder)), size_(size), slots_(size), free_memory_(std::move(free_memory)) {}

  /// While memory is short, only the first slot is given out. Throws Stopped.
  [[nodiscard]] Slot take(const std::stop_token& stop);

 private:
  fs::path folder_;
  size_t size_;
  base::Slots slots_;
  std::function<size_t()> free_memory_;
};

}  // namespace opsmith::sandbox
