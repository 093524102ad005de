#pragma once

#include <string>
#include <vector>

#include "sandbox/judge/reference.hpp"
#include "sandbox/judge/verdict.hpp"
#include "sandbox/judge/worker_run.hpp"

namespace opsmith::sandbox {

struct CaseScore {
  Status status = Status::passed;
  std::string message;
  std::string skip;  ///< When not empty, the case was not judged, for this reason.
  std::vector<std::string> notes;
  /// Whether a float64 reference might yet show the case to be right.
  bool disputable = false;
};

/// The score of the case at which a run ended early.
CaseScore score_ending(const WorkerRun& run);

std::vector<CaseScore> score_cases(const ReferenceRun& reference, const WorkerRun& run, const std::stop_token& stop);

/// Whether each output of a case matches, or is as close as the reference's to the one in the folder `exact`.
bool passes_against_float64(const ReferenceRun& reference, const WorkerRun& run, size_t index, const fs::path& exact);

/// Fills in the status, message, counts and findings.
void summarise(const ReferenceRun& reference, const std::vector<CaseScore>& scores, Verdict& verdict);

}  // namespace opsmith::sandbox
