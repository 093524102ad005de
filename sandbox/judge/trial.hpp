#pragma once

#include <map>
#include <memory>
#include <vector>

#include "sandbox/judge/session.hpp"

namespace opsmith::sandbox {

/// What came of calling a candidate on a reference's inputs.
struct Trial {
  std::vector<Call> calls;
  std::map<size_t, CaseScore> endings;    ///< By position: the cases at which a worker ended.
  std::map<size_t, std::string> too_big;  ///< By position: the cases that the emulator gave up, and why.
  std::vector<std::unique_ptr<Session>> sessions;
};

/// Calls each case from position `first` on: with one draw, then with the other at the same addresses. The smallest is
/// then called many more times, and some cases with the task queue held back. Returns what the run showed of the card;
/// the worker is gone by then.
CardSign run_trial(std::unique_ptr<Session> session, const Build& build, const ReferenceRun& reference, size_t first,
                   bool is_emulated, Trial& trial);

}  // namespace opsmith::sandbox
