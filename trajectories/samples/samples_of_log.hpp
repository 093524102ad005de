#pragma once

#include <functional>

#include "trajectories/recording/recording.hpp"
#include "trajectories/samples/sample.hpp"

namespace opsmith::trajectories {

/// One thread's samples.
using Segments = std::vector<TrainingSample>;

/// One sample for each segment of each thread, with suffixes that differ. `edit` may first change each thread, or
/// empty it.
std::vector<TrainingSample> samples_of(const ExchangeLog& log, const std::function<void(Segments&)>& edit = {});

}  // namespace opsmith::trajectories
