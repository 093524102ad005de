#pragma once

#include "trajectories/recording.hpp"
#include "trajectories/sample.hpp"

namespace opsmith::trajectories {

/// One sample for each segment of each thread, with suffixes that differ.
std::vector<Sample> samples_of(const Log& log);

}  // namespace opsmith::trajectories
