#pragma once

#include <atomic>
#include <functional>
#include <thread>

#include "daemon/service/campaign_registry.hpp"

namespace opsmith::daemon {

/// Holds the number of a campaign's connection to the daemon.
inline constexpr const char* kCoordinatorVariable = "OPSMITH_COORDINATOR_FD";
/// Holds the digest that its endpoints and keys must have.
inline constexpr const char* kExpectedKeysVariable = "OPSMITH_EXPECTED_KEYS";

/// An `opsmith run` that the daemon started. Each campaign has a process of its own, and so its own keys, variables and
/// working directory, and cannot take the others down. It ends at once when its connection to the daemon does.
class CampaignProcess {
 public:
  /// `on_exit` is called on another thread. All that the campaign means to say goes over `connection`, so the
  /// outcome's output has only such things as why it could not start, or a crash's last words.
  CampaignProcess(const fs::path& program, const Invocation& invocation, base::Fd connection,
                  std::function<void(const sandbox::Outcome&)> on_exit);

  void signal(int number) const;
  /// Not above 0 unless it runs.
  int pid() const { return pid_; }

 private:
  std::atomic<int> pid_ = 0;
  std::jthread watching_;
};

}  // namespace opsmith::daemon
