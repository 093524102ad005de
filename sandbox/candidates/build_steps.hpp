#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "sandbox/candidates/candidate.hpp"
#include "sandbox/jail/process.hpp"

namespace opsmith::sandbox {

inline constexpr std::chrono::seconds kBuildTimeLimit(900);

inline std::vector<std::string> operator+(std::vector<std::string> first, const std::vector<std::string>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// For cache keys.
std::string digest_of(const Candidate& files);

/// Unless the tool that worked on `what` succeeded, throws a Rejection with its log's independent errors.
/// Paths in the log are shown relative to `folder`.
void reject_unless_built(const Outcome& outcome, const std::string& what, const fs::path& folder);
/// The same for a step that runs the candidate's own code, whose words and signals say nothing of the machine.
void reject_unless_ran(const Outcome& outcome, const std::string& what, const fs::path& folder);

}  // namespace opsmith::sandbox
