#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <set>

#include "sandbox/candidates/solution.hpp"
#include "sandbox/reference/reference.hpp"

namespace opsmith::sandbox {

class SpareWorkers;

struct JudgeSettings {
  std::chrono::seconds run_time_limit{};
  Precision precision = Precision::standard;
  size_t max_case_bytes = 0;
  Checks checks = Checks::benchmark;
  bool precheck = false;  ///< A candidate that the emulator proves wrong gets its verdict, and takes no card.
  std::optional<Language> language;  ///< A campaign's. Without it, each candidate's files decide.
  bool forks_workers = false;  ///< Where workers need no lease to start, a jail serves one candidate after another.
};

class NoSuchCase : public base::Error {
 public:
  using base::Error::Error;
};

/// Decides whether a candidate is right, from its sources alone. Called from many threads.
/// Every failure comes back as a verdict; only Stopped and NoSuchCase are thrown.
class Judge {
 public:
  /// Beside real cards, `emulator` is a judge on the emulator: for the precheck, and since a card shows no hazards.
  Judge(const ExecutionContext& execution, Backend& backend, const fs::path& scratch, const JudgeSettings& settings,
        const Judge* emulator = nullptr);
  ~Judge();

  struct Options {
    /// With a fixed seed, held-out cases are left out. With a fresh one, a pass on real cards is also timed.
    Seed seed = Seed::fresh;
    CaseChoice only;
    /// Goes on in a new process after a fault, and times the cases that pass even if others fail.
    bool every_case = false;
    /// Cases that are left out because they have a result. They still count towards whether the reference is sound.
    std::set<size_t> settled;
    /// Variables that make the runtime say more. With any, an error also carries what the process printed.
    Environment logging;
    /// Runs that case alone, numbered as in a verdict. A number that is absent or held out throws NoSuchCase.
    std::optional<int> case_number;
    /// Puts what the candidate printed in the verdict. Not for an agent whose held-out cases run too.
    bool shows_prints = false;
    /// Goes from the smallest case up, and stops at the first failures.
    bool stops_early = false;
    /// On the emulator, also estimates the cases that are too large to compute, from a few of their blocks.
    bool estimates_large_cases = false;
    /// With that, also traces the largest case.
    bool traces = false;
    /// With a fresh seed: judgements that share this secret get the same inputs, which are drawn once.
    std::string shared_seed;
  };

  struct Judgement {
    Candidate candidate;  ///< The sources that the verdict is about.
    Verdict verdict;
    std::map<size_t, CaseScore> cases;  ///< By index; empty if none was reached.
    std::string trace;                  ///< The cost model's timeline, if it was asked for.
  };

  /// Copies the sources out of `folder`, builds them, and holds a lease only while they run.
  Judgement judge(const Operator& op, const fs::path& folder, const Options& options, const LeaseSource& leases,
                  const std::stop_token& stop) const;
  Judgement judge(const Operator& op, Solution solution, const Options& options, const LeaseSource& leases,
                  const std::stop_token& stop) const;

  /// The verdict that any candidate would get, if the operator's reference does not work here, or if a
  /// campaign's Triton is missing.
  std::optional<Verdict> check_reference(const Operator& op, const LeaseSource& leases,
                                         const std::stop_token& stop) const;
  /// The verdict that any Triton candidate would get, if Triton is missing here or fails on a known-good kernel.
  std::optional<Verdict> check_triton(const LeaseSource& leases, const std::stop_token& stop) const;
  /// The verdict that a right candidate would get, with the cases that would be skipped and those that are weak.
  Verdict survey_reference(const Operator& op, const Options& options, const LeaseSource& leases,
                           const std::stop_token& stop) const;

  /// A verdict that was reached without running any case. It names the backend, the rule, the checks and the chip.
  Verdict verdict(Status status, const std::string& message) const;

 private:
  class Pipeline;

  Judgement judge_on_both(const Operator& op, const Solution& solution, const Options& options,
                          const LeaseSource& leases, const std::stop_token& stop) const;
  Judgement emulate(const Operator& op, const Solution& solution, const Options& options, size_t largest_case,
                    const std::stop_token& stop) const;
  Verdict catching(const std::function<Verdict()>& steps) const;

  const ExecutionContext& execution_;
  Backend& backend_;
  fs::path scratch_;
  JudgeSettings settings_;
  const Judge* emulator_;
  References references_;
  std::unique_ptr<SpareWorkers> spares_;
  mutable std::atomic<bool> has_found_triton_ = false;
};

}  // namespace opsmith::sandbox
