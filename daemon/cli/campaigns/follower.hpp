#pragma once

#include <optional>

#include "daemon/cli/campaigns/run_flags.hpp"
#include "daemon/cli/console.hpp"
#include "daemon/event_loop.hpp"
#include "daemon/service/coordinator_client.hpp"

namespace opsmith::daemon {

/// Prints what one of the daemon's campaigns says. It must exist before the request that starts the campaign.
class Follower {
 public:
  explicit Follower(CoordinatorClient& daemon);
  ~Follower() { daemon_.listen({}); }

  /// Nothing once the campaign has passed its checks; the exit status if it ends before.
  std::optional<int> await_acceptance();
  /// Ctrl-C interrupts the campaign if it `is_ours`, and otherwise only the following.
  int await_end(int campaign, bool is_ours);

 private:
  void handle(const Message& message);

  CoordinatorClient& daemon_;
  EventLoop loop_;
  Console console_;
  bool stops_at_acceptance_ = false;
  std::optional<int> exit_code_;
};

/// Hands a command line of `run` to the daemon, and follows it unless it is to detach. Returns the exit status.
int submit_campaign(CoordinatorClient& daemon, const RunFlags& run, Arguments arguments);

}  // namespace opsmith::daemon
