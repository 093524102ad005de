#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "sandbox/judge/worker_connection.hpp"

namespace opsmith::sandbox {

/// What came of calling a candidate on a reference's inputs. The maps go by a case's position.
struct CandidateCalls {
  std::vector<Call> calls;
  std::map<size_t, CaseScore> endings;     ///< The cases at which a worker ended.
  std::map<size_t, std::string> refusals;  ///< The derived cases that the host refused, with its words.
  std::map<size_t, std::string> printed;   ///< By the first call of a case that printed, or by the one that ended it.
  std::vector<std::unique_ptr<WorkerConnection>> connections;
};

/// Whether a call has certainly failed, as far as that shows while its worker lives.
using EarlyCheck = std::function<bool(Call&)>;

/// Calls each case from position `first` on: with one draw, then with the other at the same addresses. The smallest is
/// called many more times, and at the end some cases with the task queue held back. With `has_failed`, it stops soon
/// after the first failure. Returns what the run showed of the card; the worker is gone by then.
DeviceSymptom call_candidate(std::unique_ptr<WorkerConnection> connection, const Build& build,
                             const ReferenceRun& reference, size_t first, const EarlyCheck& has_failed,
                             CandidateCalls& called);

}  // namespace opsmith::sandbox
