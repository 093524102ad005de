#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "sandbox/judge/backend.hpp"
#include "sandbox/judge/cache.hpp"
#include "sandbox/judge/operator.hpp"
#include "sandbox/judge/tensor.hpp"

namespace opsmith::sandbox {

enum class Seed {
  fixed,  ///< The same values each time, from the cache: for an agent's own tries.
  fresh,  ///< Values that nobody has seen: for a verdict.
};

struct ExpectedCase {
  std::string inputs;  ///< Their dtypes, shapes and values, in words.
  std::string skip;    ///< Why the case cannot be run, or empty.
  bool quantises = false;
  std::vector<TensorSpec> outputs;
};

/// An operator's drawn inputs, and its reference's outputs for them, on disk for as long as this lives.
struct ReferenceRun {
  fs::path inputs;
  fs::path expected;
  std::vector<ExpectedCase> cases;
  std::shared_ptr<void> owner;
};

/// Runs references, each in a jail of its own: on the CPU, or under a lease if only a card can run them.
class References {
 public:
  References(const Workshop& workshop, Backend& backend, fs::path scratch, std::chrono::seconds time_limit);

  /// Throws a Rejection if the reference is faulty or needs a card.
  ReferenceRun run(const Operator& op, Seed seed, const LeaseSource& leases, const std::stop_token& stop) const;

  /// Repeats some cases of a run in float64, and saves in `folder` the outputs of those where that works.
  void repeat_in_float64(const Operator& op, const ReferenceRun& run, const std::vector<size_t>& cases,
                         const fs::path& folder, const std::stop_token& stop) const;

 private:
  void compute(const Operator& op, uint32_t seed, const fs::path& folder, const LeaseSource& leases,
               const std::stop_token& stop) const;

  const Workshop& workshop_;
  Backend& backend_;
  fs::path scratch_;
  std::chrono::seconds time_limit_;
  std::string identity_;  ///< Of Python, the workers and the backend.
  Cache cache_;
};

}  // namespace opsmith::sandbox
