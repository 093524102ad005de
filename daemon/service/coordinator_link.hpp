#pragma once

#include <memory>
#include <optional>
#include <thread>

#include "daemon/service/coordinator.hpp"
#include "daemon/service/coordinator_client.hpp"

namespace opsmith::daemon {

/// The connection that the daemon gave this process, or null if no daemon started it. The process ends with it.
std::unique_ptr<CoordinatorClient> inherited_coordinator_link();

/// The coordinator of a campaign that runs without the daemon, on a thread of its own.
class EmbeddedCoordinator {
 public:
  /// `opsmith status` and the commands reach it if it `listens`.
  EmbeddedCoordinator(bool listens, std::function<void(const std::string&)> warn);
  ~EmbeddedCoordinator();

  CoordinatorClient& link() { return *link_; }

 private:
  EventLoop loop_;
  Coordinator coordinator_;
  std::optional<CoordinatorClient> link_;
  std::jthread running_;
};

}  // namespace opsmith::daemon
