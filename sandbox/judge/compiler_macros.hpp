#pragma once

#include <string>
#include <vector>

#include "sandbox/candidates/candidate.hpp"

namespace opsmith::sandbox {

/// A hazard for each `#if` in a kernel's sources that may go one way for the emulator and another for a card. The
/// emulator would then check other code than the card runs.
std::vector<std::string> find_compiler_tests(const Candidate& candidate);

}  // namespace opsmith::sandbox
