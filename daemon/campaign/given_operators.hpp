#pragma once

#include <vector>

#include "daemon/campaign/plan.hpp"

namespace opsmith::daemon {

/// Of operators that lie in no benchmark's level.
inline constexpr int kNoLevel = 0;

/// Fills in the plan's operators, and its benchmark if they have one. Each path is an operator's file, a definition's
/// folder, a folder of operators, a level or a benchmark. Throws if one has no operator, or if two have one name.
void plan_given_operators(const std::vector<fs::path>& paths, Plan& plan);

/// What holds the plan's references and cases, and nothing else of the user's.
std::vector<fs::path> reference_files(const Plan& plan);

}  // namespace opsmith::daemon
