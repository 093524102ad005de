#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "sandbox/jail/process.hpp"
#include "sandbox/judge/reference.hpp"
#include "sandbox/judge/verdict.hpp"

namespace opsmith::sandbox {

/// What a candidate's worker left. None of it is trusted.
struct CandidateRun {
  fs::path results;
  Outcome outcome;
  std::chrono::seconds time_limit;
};

struct CaseScore {
  Status status = Status::passed;
  std::string message;
  std::string skip;  ///< When not empty, the case was not judged, for this reason.
  std::vector<std::string> notes;
  /// Whether a float64 reference might yet show the case to be right.
  bool disputable = false;
};

std::vector<CaseScore> score_cases(const ReferenceRun& reference, const CandidateRun& run, const std::stop_token& stop);

/// Whether each output of a case matches, or is as close as the reference's to the one in the folder `exact`.
bool passes_against_float64(const ReferenceRun& reference, const CandidateRun& run, size_t index,
                            const fs::path& exact);

/// Fills in the status, message, counts and findings.
void summarise(const ReferenceRun& reference, const std::vector<CaseScore>& scores, Verdict& verdict);

}  // namespace opsmith::sandbox
