#pragma once

#include <string>
#include <vector>

#include "base/json.hpp"
#include "trajectories/samples/token_sequences.hpp"

namespace opsmith::trajectories {

/// One line of the rollouts format: the members of `head`, which must have some, and then the `conversations`.
std::string rollout_row(const OrderedJson& head, const std::vector<Trace>& traces);

}  // namespace opsmith::trajectories
