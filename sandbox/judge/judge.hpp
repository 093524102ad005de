#pragma once

#include <chrono>
#include <optional>

#include "sandbox/judge/backend.hpp"
#include "sandbox/judge/reference.hpp"
#include "sandbox/judge/verdict.hpp"

namespace opsmith::sandbox {

/// Decides whether a candidate is right, from its sources alone. Called from many threads.
/// Every failure comes back as a verdict; only Stopped is thrown.
class Judge {
 public:
  /// A candidate that `precheck`, a judge on the emulator, proves wrong gets its verdict and takes no card.
  Judge(const Workshop& workshop, Backend& backend, const fs::path& scratch, std::chrono::seconds run_time_limit,
        const Judge* precheck = nullptr);

  struct Judgement {
    Candidate candidate;  ///< The sources that the verdict is about.
    Verdict verdict;
  };

  /// Copies the sources out of `folder`, builds them, and holds a lease only while they run.
  /// On real cards, a pass with a fresh seed is also timed.
  Judgement judge(const Operator& op, const fs::path& folder, Seed seed, const LeaseSource& leases,
                  const std::stop_token& stop) const;

  /// The verdict that any candidate would get, if the operator's reference does not work here.
  std::optional<Verdict> check_reference(const Operator& op, const LeaseSource& leases,
                                         const std::stop_token& stop) const;

  /// A verdict that was reached without running any case.
  Verdict verdict(Status status, const std::string& message) const;

 private:
  std::optional<Verdict> run_precheck(const Operator& op, const Candidate& candidate,
                                      const std::stop_token& stop) const;
  Verdict build_and_run(const Operator& op, const Candidate& candidate, Seed seed, const LeaseSource& leases,
                        const std::stop_token& stop) const;
  void measure_speed(const Operator& op, const ReferenceRun& reference, const fs::path& tree, const LeaseSource& leases,
                     const std::stop_token& stop, Verdict& verdict) const;
  Verdict catching(const std::function<Verdict()>& steps) const;

  const Workshop& workshop_;
  Backend& backend_;
  fs::path scratch_;
  std::chrono::seconds run_time_limit_;
  const Judge* precheck_;
  References references_;
};

}  // namespace opsmith::sandbox
