#pragma once

#include "daemon/campaign/plan.hpp"

namespace opsmith::daemon {

/// Gives the plan's operators their kernels from `--start-from`: a candidate, or a folder with one for each operator.
/// Returns warnings. Throws if it has none for any, or if it is not clear whose one is.
std::vector<std::string> plan_given_kernels(const fs::path& folder, Plan& plan);

}  // namespace opsmith::daemon
