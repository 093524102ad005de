#pragma once

#include <atomic>
#include <functional>
#include <thread>

#include "daemon/service/campaign_registry.hpp"

namespace opsmith::daemon {

/// Holds the number of a runner's connection to the daemon.
inline constexpr const char* kCoordinatorVariable = "OPSMITH_HUB";
/// Holds the digest that its endpoints and keys must have.
inline constexpr const char* kExpectedKeysVariable = "OPSMITH_EXPECTED_KEYS";
/// Starts each line that a runner writes to standard error.
inline constexpr std::string_view kErrorPrefix = "opsmith: ";

/// An `opsmith run` that the daemon started. Each campaign has a process of its own, and so its own keys, variables and
/// working directory, and cannot take the others down. It ends at once when its connection to the daemon does.
class Runner {
 public:
  /// Both are called on another thread.
  struct Events {
    std::function<void(const std::string&)> on_line;
    std::function<void(const sandbox::Outcome&)> on_exit;
  };

  Runner(const fs::path& program, const Invocation& invocation, base::Fd connection, Events events);

  void signal(int number) const;
  /// Not above 0 unless it runs.
  int pid() const { return pid_; }

 private:
  std::atomic<int> pid_ = 0;
  std::jthread watching_;
};

}  // namespace opsmith::daemon
