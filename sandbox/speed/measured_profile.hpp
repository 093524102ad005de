#pragma once

#include <string>
#include <vector>

#include "sandbox/judge/verdict.hpp"

namespace opsmith::sandbox {

/// What the pipe figures of a card's profiler say of a kernel. It knows no source lines.
struct MeasuredProfile {
  std::string bound;                ///< The pipe that is the busiest in the most cases, or "launch".
  std::vector<std::string> advice;  ///< That for the most cases comes first.
  std::string bottleneck;           ///< As in an Estimate.
};

/// All empty unless the profiler gave pipe figures.
MeasuredProfile read_measured_profile(const Verdict& verdict);

/// For `opsmith profile`: the bound, each case's time, cores and pipes, and the advice. Empty if not timed.
std::string describe_measured_profile(const Verdict& verdict);

/// For an agent: only the bound and the advice. Empty without pipe figures.
std::string describe_measured_profile_briefly(const Verdict& verdict);

}  // namespace opsmith::sandbox
