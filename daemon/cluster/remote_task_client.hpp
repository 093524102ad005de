#pragma once

#include <map>
#include <stop_token>

#include "daemon/cluster/socket_relay.hpp"
#include "sandbox/execution/backend.hpp"

namespace opsmith::daemon {

/// A campaign's side of a cluster: it has the worker behind a leased device do one task at a time. Safe across threads.
class RemoteTaskClient {
 public:
  /// Call it before the first task.
  void connect(std::function<void(const Message&)> send_to_coordinator) {
    send_to_coordinator_ = std::move(send_to_coordinator);
  }
  /// Returns false for a message that is not about tasks.
  bool handle(const Message& message);

  /// Waits for the task's result, and relays `channel` meanwhile, unless that is -1. On `stop` the worker is asked to
  /// break off, and the result says how far it came. Throws DeviceLost, or an Error with the worker's words.
  messages::RemoteResult run(int device, const messages::RemoteWork& work, int channel, const std::stop_token& stop);

  /// Waits for a device from `leases`, but throws an Error once Slurm has refused every worker so far.
  std::shared_ptr<sandbox::Lease> lease_unless_refused(const sandbox::LeaseSource& leases, const std::stop_token& stop);

 private:
  struct RemoteTask {
    SocketRelay relay;
    std::stop_source ending;
    Message last_message;
  };

  std::function<void(const Message&)> send_to_coordinator_;
  std::mutex mutex_;
  std::map<std::string, std::weak_ptr<RemoteTask>> under_way_;
  std::stop_source refusal_;  ///< Renewed at each refusal, which ends only the waits of that time.
  std::string reason_for_refusal_;
};

}  // namespace opsmith::daemon
