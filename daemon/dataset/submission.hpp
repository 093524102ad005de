#pragma once

#include <optional>
#include <string>

#include "base/time.hpp"
#include "daemon/dataset/traces.hpp"
#include "sandbox/judge/judge.hpp"

namespace opsmith::daemon {

/// One solution to judge against one operator.
struct Submission {
  sandbox::Operator op;
  fs::path solution;  ///< A solution.json, an answer, or a candidate's folder.
  std::string level;
  std::string label;  ///< What the traces call the operator, if not by its own name.
};

struct Evaluation {
  Submission submission;
  std::string solution_name;
  sandbox::Verdict verdict;
  std::vector<WorkloadTrace> traces;
  size_t reused = 0;  ///< How many of those an earlier run left.
  int64_t started_ms = base::now_ms();
  int64_t ended_ms = started_ms;
};

struct Evaluator {
  const sandbox::Judge& judge;
  sandbox::LeaseSource leases;
  TraceEnvironment environment;
  std::optional<size_t> limit;  ///< Of workloads.
  /// With one, each workload gets a status of its own, and those that it already holds are not judged again.
  TraceFile* file = nullptr;
  bool shows_prints = false;

  Evaluation run(const Submission& submission, const sandbox::Solution& solution, const std::stop_token& stop) const;
};

/// Throws an Error that names what is wrong with a solution.json. A folder or an answer that cannot be read throws a
/// Rejection.
sandbox::Solution open_solution(const fs::path& path, const sandbox::Operator& op);

/// The indices of the first `limit` cases.
sandbox::CaseChoice first_cases(std::optional<size_t> limit);

}  // namespace opsmith::daemon
