#pragma once

#include <string>
#include <vector>

#include "daemon/store/claims.hpp"
#include "daemon/store/store.hpp"

namespace opsmith::daemon {

/// What is left to do of a plan, given what the output folder already holds.
struct Remaining {
  std::vector<Task> to_run;
  std::vector<std::string> warnings;
};

/// An operator keeps the key that it has in the folder. A new one gets its name, unless another level has taken that.
void assign_keys(Plan& plan, const std::vector<StoredOperator>& stored, const std::vector<Claim>& claims = {});

/// Throws if the plan would mix its results with those of another agent, model or backend, or let a result stand
/// that was judged by other criteria.
Remaining find_remaining(const Plan& plan, const std::vector<StoredOperator>& stored);

}  // namespace opsmith::daemon
