#pragma once

#include <vector>

#include "skills/diagnosis/library.hpp"
#include "skills/diagnosis/triage.hpp"

namespace opsmith::skills {

struct Match {
  KnownFailure entry;
  double score = 0;  ///< Up to 1.
};

/// The cases that fit, best first. One that names its phases fits only in those.
std::vector<Match> rank_cases(const Findings& findings, const Library& library);

}  // namespace opsmith::skills
