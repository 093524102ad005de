#pragma once

#include "sandbox/judge/judge.hpp"
#include "sandbox/judge/scoring.hpp"
#include "sandbox/judge/timed_run.hpp"
#include "sandbox/speed/task_times.hpp"

namespace opsmith::sandbox {

/// A short limit for candidates must not make a slow reference look faulty.
inline constexpr std::chrono::seconds kLeastTimeForReference(1800);

/// The steps from one candidate's sources to its verdict.
class Judge::Pipeline {
 public:
  Pipeline(const Judge& judge, const Operator& op, const Solution& solution, const Options& options,
           const LeaseSource& leases, std::stop_token stop);

  /// Throws a Rejection from a step that settles the verdict before any case has run.
  Judgement run();
  /// The same on the cases that can be computed, and then an estimate of them all.
  Judgement run_with_large_cases();
  /// Before `run`, for the emulator's run beside a card's: it uses the cached values, and no case with larger inputs.
  Pipeline& on_cached_cases(size_t largest_input_bytes);

 private:
  void build();
  void build_and_draw();
  void choose_cases();
  void leave_out_held_out_cases();
  void keep_only_case(int number);
  CandidateCalls call_cases(const Scorer& scorer, std::shared_ptr<void> expectation);
  bool passes_own_cases() const;
  std::map<size_t, CaseScore> scores_of_own_cases() const;
  void estimate_speed(const CandidateCalls& called);
  std::string call_unchecked(const ReferenceRun& reference, const std::vector<const ExpectedCase*>& cases);
  void measure_speed(const Scorer& scorer, bool may_repeat);
  void check_timed_calls(const Scorer& scorer, const TimedRun& run, const TimedRun& of_reference);

  const Judge& judge_;
  Backend& backend_;
  const Operator& op_;
  const Solution& solution_;
  const Options& options_;
  const LeaseSource& leases_;
  std::stop_token stop_;
  Seed seed_;
  CaseChoice only_;
  size_t largest_case_ = SIZE_MAX;
  bool runs_held_out_cases_ = false;  ///< In a try, which otherwise leaves them out.
  base::ScratchDir scratch_;
  Build build_;
  ReferenceRun reference_;
  std::vector<CaseScore> scores_;
  std::vector<CaseTimes> estimated_;
  Verdict verdict_;
};

}  // namespace opsmith::sandbox
