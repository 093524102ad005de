#pragma once

#include "sandbox/speed/estimate.hpp"
#include "sandbox/speed/task_times.hpp"

namespace opsmith::sandbox {

/// There must be at least one case. Each counts alike, however long it takes.
Estimate summarise_times(std::vector<CaseTimes> cases);

/// The whole report of `opsmith profile`.
std::string describe_profile(const Estimate& estimate);

}  // namespace opsmith::sandbox
