#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "daemon/cluster/remote_backend.hpp"
#include "daemon/setup/judge_options.hpp"
#include "sandbox/cann/card_access.hpp"
#include "sandbox/execution/scratch.hpp"
#include "sandbox/judge/judge.hpp"

namespace opsmith::daemon {

/// The judge and all under it, fitted to this machine by probing. Throws with what the machine lacks.
class Machine {
 public:
  struct Site {
    std::vector<int> devices;
    std::vector<fs::path> secrets;  ///< Hidden from every jail.
    fs::path store;
    fs::path scratch;       ///< The judge's, in the store. Without a store it is in the cache.
    fs::path device_locks;  ///< Where processes take turns on emulated cards, unless empty.
    bool has_cluster = false;
    std::vector<fs::path> references;  ///< Operators' files, hidden from every jail but the reference's.
  };

  Machine(const JudgeOptions& options, const Site& site);
  /// On a cluster's node: one with the same jail and Python as the machine that `setup` came from.
  static std::unique_ptr<Machine> for_worker(const messages::WorkerSetup& setup);

  sandbox::ExecutionContext& execution() { return execution_; }
  sandbox::Backend& backend() { return *backend_; }
  /// The backend, if its cards are a cluster's.
  RemoteBackend* remote() { return dynamic_cast<RemoteBackend*>(backend_.get()); }
  const sandbox::Judge& judge() const { return *judge_; }

  /// The site's store or, if jails cannot reach that, the folder in which they work instead.
  const fs::path& workplace() const { return workplace_; }

  /// Which sandbox it is and, if that is not the strongest, why.
  const std::string& sandbox_choice() const { return sandbox_choice_; }
  /// What the sandbox leaves open.
  std::vector<std::string> warnings() const;
  /// Of the first card that worked; empty on the emulator.
  const sandbox::CardHealth& card_health() const { return health_; }
  /// Runs a known-good kernel on a real card.
  sandbox::CardHealth examine(const sandbox::Card& card, const std::stop_token& stop) const;

 private:
  messages::WorkerSetup setup_for_workers(const JudgeOptions& options, const Site& site) const;
  void choose_jail(const JudgeOptions& options, const Site& site);
  void stage_software();
  void require_a_working_card(const std::vector<int>& devices);

  sandbox::ExecutionContext execution_;
  std::optional<sandbox::Toolkit> toolkit_;
  std::optional<sandbox::ProcessScratch> scratch_;
  fs::path workplace_;
  std::string sandbox_choice_;
  sandbox::CardHealth health_;
  std::unique_ptr<sandbox::Backend> backend_;
  std::unique_ptr<sandbox::Backend> emulator_;
  std::optional<sandbox::Judge> emulator_judge_;
  std::optional<sandbox::Judge> judge_;
};

}  // namespace opsmith::daemon
