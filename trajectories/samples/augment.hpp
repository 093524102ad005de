#pragma once

#include "trajectories/samples/sample.hpp"

namespace opsmith::trajectories {

/// The same run as if it had been in other folders and on another device: every sample, argument and result changes
/// alike. `number` is from 1, and decides the variant together with the operator's name.
std::vector<TrainingSample> variant_of(const AgentRun& run, int number);

}  // namespace opsmith::trajectories
