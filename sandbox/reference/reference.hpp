#pragma once

#include <chrono>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "sandbox/execution/backend.hpp"
#include "sandbox/execution/cache.hpp"
#include "sandbox/operators/operator.hpp"
#include "sandbox/reference/expected.hpp"

namespace opsmith::sandbox {

enum class Seed {
  fixed,  ///< The same values each time, from the cache, and fewer large cases: for an agent's own tries.
  fresh,  ///< Values that nobody has seen: for a verdict.
};

/// The indices of some of an operator's cases, or nothing for all.
using CaseChoice = std::optional<std::vector<size_t>>;

/// Runs references, each in a jail of its own: on the CPU, or under a lease if only a card can run them.
class References {
 public:
  References(const ExecutionContext& execution, Backend& backend, fs::path scratch, std::chrono::seconds time_limit,
             size_t max_case_bytes, Precision precision = Precision::standard);

  /// Throws a Rejection if the reference is faulty or needs a card. Runs with a fresh seed and the same `shared_seed`
  /// have the same values.
  ReferenceRun run(const Operator& op, Seed seed, const CaseChoice& only, Checks checks, const LeaseSource& leases,
                   const std::stop_token& stop, const std::string& shared_seed = "") const;

  /// Lists the operator's cases without computing any, or lists none if that cannot be done. Those that are too large
  /// to compute have a `skip`, and a file of their inputs' shapes, named by their index.
  ReferenceRun find_large_cases(const Operator& op, const std::stop_token& stop) const;

  /// Has the reference's worker do a further `task` with a run's inputs, and leave its results in the new `folder`.
  void do_task(const Operator& op, const ReferenceRun& run, const std::string& task, const nlohmann::json& job,
               const std::vector<fs::path>& readable, const fs::path& folder, const std::stop_token& stop) const;

 private:
  void compute(const Operator& op, const nlohmann::json& job, const fs::path& folder, const LeaseSource& leases,
               const std::stop_token& stop) const;

  const ExecutionContext& execution_;
  Backend& backend_;
  fs::path scratch_;
  std::chrono::seconds time_limit_;
  size_t max_case_bytes_;
  Precision precision_;
  std::string identity_;  ///< Of Python, the workers and the backend.
  Cache cache_;
  Cache shared_runs_;  ///< Apart, since they are many and soon of no use.
};

}  // namespace opsmith::sandbox
