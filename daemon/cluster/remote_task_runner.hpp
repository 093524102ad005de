#pragma once

#include <atomic>
#include <thread>

#include "daemon/cluster/node.hpp"
#include "daemon/cluster/socket_relay.hpp"
#include "sandbox/execution/backend.hpp"

namespace opsmith::daemon {

/// A worker's side of a cluster: it does the coordinator's tasks on its one card, one at a time.
class RemoteTaskRunner {
 public:
  struct Callbacks {
    /// From any thread.
    std::function<void(const Message&)> send_to_coordinator;
    /// Throws if this node cannot be set up so.
    std::function<sandbox::Backend&(const messages::WorkerSetup&)> backend_for;
  };

  RemoteTaskRunner(Node node, int card, Callbacks callbacks)
      : node_(std::move(node)), card_(card), callbacks_(std::move(callbacks)) {}

  /// Never waits for a task. A new one breaks off the one before.
  void handle(const Message& message);

 private:
  struct RemoteTask;

  void run_task(RemoteTask& task, const std::stop_token& stop);
  messages::RemoteResult do_beside_relay(sandbox::Backend& backend, RemoteTask& task,
                                         const std::stop_token& stop) const;

  Node node_;
  int card_;
  Callbacks callbacks_;
  std::shared_ptr<RemoteTask> remote_task_;
  std::jthread doing_;
};

}  // namespace opsmith::daemon
