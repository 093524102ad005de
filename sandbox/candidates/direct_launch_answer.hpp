#pragma once

#include "base/json.hpp"
#include "sandbox/candidates/candidate.hpp"

namespace opsmith::sandbox {

/// Moves the sources of MultiKernelBench's `ascendc_direct_launch` answer into the pybind layout. Throws an Error that
/// names what is wrong.
Candidate direct_launch_candidate(const Json& answer);

}  // namespace opsmith::sandbox
