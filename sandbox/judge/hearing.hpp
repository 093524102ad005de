#pragma once

#include "sandbox/judge/judge.hpp"
#include "sandbox/judge/scoring.hpp"
#include "sandbox/judge/timed_run.hpp"

namespace opsmith::sandbox {

/// A short limit for candidates must not make a slow reference look faulty.
inline constexpr std::chrono::seconds kLeastTimeForReference(1800);

/// The steps from one candidate's sources to its verdict.
class Judge::Hearing {
 public:
  Hearing(const Judge& judge, const Operator& op, const Solution& solution, const Options& options,
          const LeaseSource& leases, std::stop_token stop);

  /// Throws a Rejection from a step that settles the verdict before any case has run.
  Judgement hold();

 private:
  void build();
  void build_and_draw();
  void leave_out_held_out_cases();
  Trial call_cases(std::shared_ptr<void> expectation);
  void measure_speed(const Scorer& scorer, bool may_repeat);
  void check_timed_calls(const Scorer& scorer, const TimedRun& run);

  const Judge& judge_;
  Backend& backend_;
  const Operator& op_;
  const Solution& solution_;
  const Options& options_;
  const LeaseSource& leases_;
  std::stop_token stop_;
  base::ScratchDir scratch_;
  Build build_;
  ReferenceRun reference_;
  std::vector<CaseScore> scores_;
  Verdict verdict_;
};

}  // namespace opsmith::sandbox
