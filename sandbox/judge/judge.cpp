#include "sandbox/judge/judge.hpp"

#include "base/text.hpp"
#include "sandbox/judge/rtc_build.hpp"
#include "sandbox/judge/scoring.hpp"

namespace opsmith::sandbox {
namespace {

/// A short limit for candidates must not make a slow reference look faulty.
constexpr std::chrono::seconds kLeastTimeForReference(1800);
/// Below this, a failure to write is likelier the disk's than the candidate's.
constexpr size_t kLeastFreeDisk = 16 * base::kMiB;
/// Printed before any of the candidate's code runs, so the candidate cannot take it back and blame the machine.
constexpr std::string_view kWorkerStarted = "opsmith: worker started\n";

void settle_disputes(const References& references, const Operator& op, const ReferenceRun& reference,
                     const CandidateRun& run, std::vector<CaseScore>& scores, const fs::path& exact,
                     const std::stop_token& stop) {
  std::vector<size_t> disputed;
  for (size_t index = 0; index < scores.size(); ++index) {
    if (scores[index].disputable) disputed.push_back(index);
  }
  if (disputed.empty()) return;
  fs::create_directory(exact);
  references.repeat_in_float64(op, reference, disputed, exact, stop);
  for (const size_t index : disputed) {
    if (passes_against_float64(reference, run, index, exact)) scores[index] = {};
  }
}

}  // namespace

Judge::Judge(const Workshop& workshop, Backend& backend, const fs::path& scratch, std::chrono::seconds run_time_limit)
    : workshop_(workshop),
      backend_(backend),
      scratch_(scratch),
      run_time_limit_(run_time_limit),
      references_(workshop, scratch, std::max(run_time_limit, kLeastTimeForReference)) {}

Judge::Judgement Judge::judge(const Operator& op, const fs::path& folder, Seed seed, const LeaseSource& leases,
                              const std::stop_token& stop) const {
  Judgement judgement;
  judgement.verdict = catching([&] {
    judgement.candidate = read_candidate(folder);
    if (!judgement.candidate.contains(kModelFile)) {
      return verdict(Status::no_candidate, fmt::format("there is no {}", kModelFile));
    }
    add_rtc_launcher(judgement.candidate, workshop_.installation);
    return build_and_run(op, judgement.candidate, seed, leases, stop);
  });
  return judgement;
}

std::optional<Verdict> Judge::check_reference(const Operator& op, const std::stop_token& stop) const {
  Verdict outcome = catching([&] {
    references_.run(op, Seed::fixed, stop);
    return verdict(Status::passed, "");
  });
  return outcome.passed() ? std::nullopt : std::optional(std::move(outcome));
}

Verdict Judge::verdict(Status status, const std::string& message) const {
  return {.status = status,
          .backend = backend_.name(),
          .sandbox = workshop_.jail->name(),
          .message = base::printable(base::clip(base::trim(message), 6 * base::kKiB))};
}

Verdict Judge::build_and_run(const Operator& op, const Candidate& candidate, Seed seed, const LeaseSource& leases,
                             const std::stop_token& stop) const {
  const base::ScratchDir scratch(scratch_, "candidate-");
  const fs::path tree = scratch.path() / "tree";
  const fs::path results = scratch.path() / "results";
  backend_.build(candidate, tree, stop);
  const ReferenceRun reference = references_.run(op, seed, stop);

  fs::create_directory(results);
  CandidateRun run{results, {}, run_time_limit_};
  {
    const std::shared_ptr<Lease> lease = leases(stop);
    run.outcome =
        backend_.run_worker(lease->device(), "candidate", {tree, reference.inputs, results},
                            {.readable = {tree, reference.inputs}, .writable = {results}}, run_time_limit_, stop);
  }
  run.outcome.output = base::replace_all(run.outcome.output, tree.native() + '/', "");
  if (fs::space(scratch.path()).available < kLeastFreeDisk) throw base::Error("{} is full", scratch_.native());
  if (!base::contains(run.outcome.output, kWorkerStarted) && run.outcome.end != Outcome::End::timed_out) {
    throw base::Error("the worker {} before it reached the candidate:\n{}", run.outcome.describe_end(),
                      run.outcome.output);
  }
  run.outcome.output = base::replace_all(run.outcome.output, kWorkerStarted, "");

  std::vector<CaseScore> scores = score_cases(reference, run, stop);
  settle_disputes(references_, op, reference, run, scores, scratch.path() / "float64", stop);
  Verdict outcome = verdict(Status::passed, "");
  summarise(reference, scores, outcome);
  return outcome;
}

Verdict Judge::catching(const std::function<Verdict()>& steps) const {
  try {
    return steps();
  } catch (const base::Stopped&) {
    throw;
  } catch (const Rejection& rejection) {
    return verdict(rejection.status(), rejection.what());
  } catch (const std::exception& failure) {
    return verdict(Status::infra_error, failure.what());
  }
}

}  // namespace opsmith::sandbox
