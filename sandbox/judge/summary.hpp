#pragma once

#include <string>
#include <vector>

#include "sandbox/judge/candidate_calls.hpp"

namespace opsmith::sandbox {

/// What the worker noted in the calls of cases that failed, and its warnings on any.
std::vector<std::string> notes_to_show(const CandidateCalls& called, const std::vector<CaseScore>& scores);

/// What the emulator found in a call that a card may get wrong.
std::vector<std::string> hazards_of(const Call& call);
/// Lists the hazards in the verdict. Under thorough checks, they also fail the case.
void record_hazards(const std::vector<std::string>& hazards, CaseScore& score, Verdict& verdict);

/// The prints of a few cases: those that failed, if any of them printed.
std::vector<CaseFinding> choose_prints(const ReferenceRun& reference, const CandidateCalls& called,
                                       const std::vector<CaseScore>& scores);

/// Fills in the status, message, counts and findings.
void summarise(const ReferenceRun& reference, const std::vector<CaseScore>& scores, Verdict& verdict);

}  // namespace opsmith::sandbox
