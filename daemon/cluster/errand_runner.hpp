#pragma once

#include <atomic>
#include <thread>

#include "daemon/cluster/node.hpp"
#include "daemon/cluster/relay.hpp"
#include "sandbox/judge/backend.hpp"

namespace opsmith::daemon {

/// A worker's side of a cluster: it does the hub's errands on its one card, one at a time.
class ErrandRunner {
 public:
  struct Outlets {
    /// From any thread.
    std::function<void(const Json&)> tell_hub;
    /// Throws if this node cannot be set up so.
    std::function<sandbox::Backend&(const Json& setup)> backend_for;
  };

  ErrandRunner(Node node, int card, Outlets outlets)
      : node_(std::move(node)), card_(card), outlets_(std::move(outlets)) {}

  /// Never waits for an errand. A new one breaks off the one before.
  void hear(const Json& message);

 private:
  struct Errand;

  void see_through(Errand& errand, const Json& task, const std::stop_token& stop);
  Json do_beside_relay(sandbox::Backend& backend, Errand& errand, const Json& task, const std::stop_token& stop) const;

  Node node_;
  int card_;
  Outlets outlets_;
  std::shared_ptr<Errand> errand_;
  std::jthread doing_;
};

}  // namespace opsmith::daemon
