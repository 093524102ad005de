#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "sandbox/cann/cards.hpp"
#include "sandbox/cann/toolkit.hpp"
#include "sandbox/execution/execution_context.hpp"

namespace opsmith::sandbox {

/// What running the known-good kernel on a card showed.
struct CardHealth {
  std::optional<std::string> health_problem;
  std::string soc;
  bool has_kernel_time_limit = false;
  bool names_its_card = false;  ///< Whether the runtime could confirm that the jail got the card that was meant.
};

/// Puts the toolkit, and a card, into jails.
class CardAccess {
 public:
  /// `variables` are given to every jail besides the toolkit's.
  CardAccess(const ExecutionContext& execution, const Toolkit& toolkit, Environment variables = {})
      : execution_(execution), toolkit_(toolkit), variables_(std::move(variables)) {}

  /// The card's machine-wide lock, shared by all in this process who ask while it is held: leases keep those apart.
  std::shared_ptr<base::FileLock> lock_card(const Card& card, const std::stop_token& stop) const;

  /// Has `access` hold that lock. Returns the card's id inside the jail.
  int grant_device(const Card* card, Command& command, Access& access, const std::stop_token& stop) const;

  Outcome run_worker(const Card* card, const std::string& worker, const std::vector<std::string>& arguments,
                     Access access, std::chrono::seconds time_limit, const std::stop_token& stop) const;

  CardHealth examine(const Card& card, const std::stop_token& stop) const;

  /// The processes on a card at a moment when no opsmith is using it.
  std::vector<std::string> find_foreign_processes(const Card& card, const std::stop_token& stop) const;

 private:
  const ExecutionContext& execution_;
  const Toolkit& toolkit_;
  Environment variables_;
  mutable std::mutex mutex_;
  mutable std::map<int, std::weak_ptr<base::FileLock>> locks_;
};

}  // namespace opsmith::sandbox
