#pragma once

#include <map>
#include <string>
#include <vector>

#include "daemon/campaign/plan.hpp"

namespace opsmith::daemon {

/// The operators that one living run has taken in an output folder. Several runs may share a folder, each with its own.
struct Claim {
  std::string run;
  Origin origin;
  std::map<std::string, int> levels;  ///< By operator's key.
  std::string checks;
};

/// Makes and reads claims, and rewrites reports, one process at a time.
base::FileLock lock_folder(const fs::path& store_folder);
/// Under that lock. The claims of dead runs are removed.
std::vector<Claim> living_claims(const fs::path& store_folder);
/// Under that lock. The claim holds until the result is dropped, or the process dies.
base::FileLock claim_operators(const Plan& plan);

/// Why the plan cannot run beside these claims, or empty.
std::string find_conflict(const Plan& plan, const std::vector<Claim>& claims);

}  // namespace opsmith::daemon
