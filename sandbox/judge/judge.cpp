#include "sandbox/judge/judge.hpp"

#include "base/text.hpp"
#include "sandbox/judge/rtc_build.hpp"
#include "sandbox/judge/scoring.hpp"
#include "sandbox/judge/timing.hpp"

namespace opsmith::sandbox {
namespace {

/// A short limit for candidates must not make a slow reference look faulty.
constexpr std::chrono::seconds kLeastTimeForReference(1800);

// A compile error, a crash or a time-out may be the emulator's own shortcoming.
bool proves_wrong(const Verdict& verdict) {
  return verdict.status == Status::incorrect_numerical || verdict.status == Status::incorrect_shape ||
         verdict.status == Status::incorrect_dtype ||
         (verdict.status == Status::runtime_error && base::contains(verdict.message, "npu kernel fault"));
}

void settle_disputes(const References& references, const Operator& op, const ReferenceRun& reference,
                     const WorkerRun& run, std::vector<CaseScore>& scores, const fs::path& exact,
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

Judge::Judge(const Workshop& workshop, Backend& backend, const fs::path& scratch, std::chrono::seconds run_time_limit,
             const Judge* precheck)
    : workshop_(workshop),
      backend_(backend),
      scratch_(scratch),
      run_time_limit_(run_time_limit),
      precheck_(precheck),
      references_(workshop, backend, scratch, std::max(run_time_limit, kLeastTimeForReference)) {}

Judge::Judgement Judge::judge(const Operator& op, const fs::path& folder, Seed seed, const LeaseSource& leases,
                              const std::stop_token& stop) const {
  Judgement judgement;
  judgement.verdict = catching([&] {
    judgement.candidate = read_candidate(folder);
    if (!judgement.candidate.contains(kModelFile)) {
      return verdict(Status::no_candidate, fmt::format("there is no {}", kModelFile));
    }
    add_rtc_launcher(judgement.candidate, workshop_.installation);
    if (const auto proof = run_precheck(op, judgement.candidate, stop)) return *proof;
    return build_and_run(op, judgement.candidate, seed, leases, stop);
  });
  return judgement;
}

std::optional<Verdict> Judge::check_reference(const Operator& op, const LeaseSource& leases,
                                              const std::stop_token& stop) const {
  Verdict outcome = catching([&] {
    references_.run(op, Seed::fixed, leases, stop);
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
  const ReferenceRun reference = references_.run(op, seed, leases, stop);

  WorkerRun run;
  on_a_card(backend_, leases, stop, [&](int device) {
    const Access access{.readable = {tree, reference.inputs}, .writable = {emptied(results)}};
    run = {results,
           backend_.run_worker(device, "candidate", {tree, reference.inputs, results}, access, run_time_limit_, stop),
           run_time_limit_};
    return run.sign();
  });
  run.outcome.output = base::replace_all(run.outcome.output, tree.native() + '/', "");
  require_free_disk(results);
  // On the emulator, only a very short --eval-timeout ends a worker that early.
  if (!run.started && (backend_.has_real_cards() || run.outcome.end != Outcome::End::timed_out)) {
    throw base::Error("the worker did not reach the candidate: {}", run.failure().value_or(""));
  }

  std::vector<CaseScore> scores = score_cases(reference, run, stop);
  settle_disputes(references_, op, reference, run, scores, scratch.path() / "float64", stop);
  Verdict outcome = verdict(Status::passed, "");
  summarise(reference, scores, outcome);
  if (outcome.passed() && seed == Seed::fresh && backend_.has_real_cards())
    measure_speed(op, reference, tree, leases, stop, outcome);
  return outcome;
}

// Both sides run in one lease, so that they meet the same card in the same state.
void Judge::measure_speed(const Operator& op, const ReferenceRun& reference, const fs::path& tree,
                          const LeaseSource& leases, const std::stop_token& stop, Verdict& verdict) const {
  const base::ScratchDir scratch(scratch_, "timing-");
  WorkerRun of_reference;
  WorkerRun of_candidate;
  std::vector<std::string> strangers;
  on_a_card(backend_, leases, stop, [&](int device) {
    const auto time = [&](const fs::path& subject, std::vector<fs::path> readable, const fs::path& results) {
      readable.push_back(reference.inputs);
      const Access access{.readable = readable, .writable = {emptied(results)}};
      const std::chrono::seconds limit = std::max(run_time_limit_, kLeastTimeForReference);
      return WorkerRun(results,
                       backend_.run_worker(device, "timing", {subject, reference.inputs, results}, access, limit, stop),
                       limit);
    };
    strangers = backend_.find_strangers(device, stop);
    of_reference = time(op.file, op.sources(), scratch.path() / "reference");
    if (of_reference.sign() != CardSign::none) return of_reference.sign();
    of_candidate = time(tree, {tree}, scratch.path() / "candidate");
    return of_candidate.sign();
  });

  if (const auto failure = of_reference.failure()) {
    return verdict.notes.push_back("no speed-up: the reference could not be timed: " + base::headline(*failure, 400));
  }
  if (const auto failure = of_candidate.failure()) {
    // A kernel that faults only when it is called again is wrong; one that is merely too slow to time is not.
    if (of_candidate.started && base::contains(*failure, "device fault"))
      throw Rejection(Status::runtime_error, "on repeated calls: " + *failure);
    return verdict.notes.push_back("no speed-up: the candidate could not be timed: " + base::headline(*failure, 400));
  }
  const size_t count = reference.cases.size();
  add_timing(read_samples(of_reference.results, count), read_samples(of_candidate.results, count), verdict);
  if (!strangers.empty())
    verdict.notes.push_back("timed while others were using the card: " + base::join(strangers, ", "));
}

std::optional<Verdict> Judge::run_precheck(const Operator& op, const Candidate& candidate,
                                           const std::stop_token& stop) const {
  if (precheck_ == nullptr) return std::nullopt;
  const auto leases = [](const std::stop_token&) { return std::make_shared<Lease>(0); };
  Verdict emulated =
      precheck_->catching([&] { return precheck_->build_and_run(op, candidate, Seed::fixed, leases, stop); });
  if (!proves_wrong(emulated)) return std::nullopt;
  emulated.notes.emplace_back("found by --precheck; the candidate did not run on a card");
  return emulated;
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
