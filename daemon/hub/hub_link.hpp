#pragma once

#include <memory>
#include <optional>
#include <thread>

#include "daemon/hub/hub.hpp"
#include "daemon/hub/hub_client.hpp"

namespace opsmith::daemon {

/// The connection that the daemon gave this process, or null if no daemon started it. The process ends with it.
std::unique_ptr<HubClient> inherited_hub_link();

/// The hub of a campaign that runs without the daemon, on a thread of its own.
class OwnHub {
 public:
  /// `opsmith status` and the orders reach it if it `listens`.
  OwnHub(bool listens, std::function<void(const std::string&)> log);
  ~OwnHub();

  HubClient& link() { return *link_; }

 private:
  EventLoop loop_;
  Hub hub_;
  std::optional<HubClient> link_;
  std::jthread running_;
};

}  // namespace opsmith::daemon
