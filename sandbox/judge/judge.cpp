#include "sandbox/judge/judge.hpp"

#include "base/text.hpp"
#include "sandbox/candidates/candidate_folder.hpp"
#include "sandbox/candidates/forbidden.hpp"
#include "sandbox/candidates/rtc_build.hpp"
#include "sandbox/candidates/triton_files.hpp"
#include "sandbox/execution/spare_workers.hpp"
#include "sandbox/judge/pipeline.hpp"
#include "sandbox/judge/summary.hpp"
#include "sandbox/operators/agent_task_files.hpp"

namespace opsmith::sandbox {
namespace {

/// A race shows at any size, and a card host's cores have other work.
constexpr size_t kLargestCaseForHazards = 4 * base::kMiB;

bool has_kernel_fault(const Verdict& verdict) {
  return verdict.status == Status::runtime_error && base::contains(verdict.message, "npu kernel fault");
}

// A compile error, a crash or a time-out may be the emulator's own shortcoming, and a mismatch a CPU version's.
bool proves_wrong(const Verdict& verdict) {
  const bool mismatches = verdict.status == Status::incorrect_numerical || verdict.status == Status::incorrect_shape ||
                          verdict.status == Status::incorrect_dtype;
  const auto names_cpu_versions = [](const std::string& note) { return note.starts_with(kCpuVersionsNote); };
  return (mismatches && std::ranges::none_of(verdict.notes, names_cpu_versions)) || has_kernel_fault(verdict) ||
         (verdict.checks == Checks::thorough && !verdict.hazards.empty());
}

/// Fails a pass from a card for the hazards or the fault that the emulator found, or says that it could not look.
void add_hazards(const Verdict& emulated, Judge::Judgement& judgement) {
  Verdict& verdict = judgement.verdict;
  if (emulated.hazards.empty() && !has_kernel_fault(emulated)) {
    if (!emulated.passed())
      verdict.notes.push_back(fmt::format("races were not ruled out, since the emulator gives {}: {}",
                                          name_of(emulated.status), gist(emulated)));
    return;
  }
  verdict.status = Status::runtime_error;
  verdict.message = "its results on the card were right, but the emulator finds this: " +
                    (emulated.hazards.empty() ? emulated.message : emulated.hazards[0]);
  verdict.hazards = emulated.hazards;
  verdict.fails_only_thorough_checks = true;
  std::tie(verdict.speedup, verdict.timing) = std::pair(std::nullopt, std::nullopt);
  for (auto& [index, score] : judgement.cases) {
    if (score.passed()) score = {verdict.status, verdict.message};
  }
}

/// Empty if an operator's file is broken, which the reference's run goes on to report by name and line.
Candidate task_if_readable(const Operator& op, const Candidate& candidate) try {
  return imported_task_files(op, candidate);
} catch (const std::exception&) {
  return {};
}

}  // namespace

Judge::Judge(const ExecutionContext& execution, Backend& backend, const fs::path& scratch,
             const JudgeSettings& settings, const Judge* emulator)
    : execution_(execution),
      backend_(backend),
      scratch_(scratch),
      settings_(settings),
      emulator_(emulator),
      references_(execution, backend, scratch, std::max(settings.run_time_limit, kLeastTimeForReference),
                  settings.max_case_bytes, settings.precision),
      spares_(std::make_unique<SpareWorkers>(backend, scratch, settings.forks_workers)) {}

Judge::~Judge() = default;

Judge::Judgement Judge::judge(const Operator& op, const fs::path& folder, const Options& options,
                              const LeaseSource& leases, const std::stop_token& stop) const {
  try {
    return judge(op, read_candidate_folder(folder), options, leases, stop);
  } catch (const Rejection& unreadable) {
    return {.verdict = verdict(unreadable.status(), unreadable.what())};
  }
}

Judge::Judgement Judge::judge(const Operator& op, Solution solution, const Options& options, const LeaseSource& leases,
                              const std::stop_token& stop) const {
  Judgement judgement;
  const bool has_model = !model_file_of(solution.files).empty();
  if (solution.language == Language::ascendc && !solution.needs_catlass)
    solution.language = language_of(solution.files);
  const Language language = settings_.language.value_or(solution.language);
  judgement.verdict = catching([&] {
    if (!has_model || solution.language != language) {
      const std::string file = language == Language::triton ? triton_file_for(op.name) : kModelFile;
      return verdict(Status::no_candidate,
                     has_model ? fmt::format("the files are in {}, and the task is in {}: leave {}, and no other model",
                                             name_of(solution.language), name_of(language), file)
                               : "there is no " + file);
    }
    Candidate task = task_if_readable(op, solution.files);
    reject_forbidden_names(solution.files, solution.language, task.contains("model.py") ? task.at("model.py") : "");
    if (solution.language == Language::ascendc) add_rtc_launcher(solution.files, execution_.installation);
    Solution whole = solution;  // The judge's copy of the task is not published, and yields to the candidate's own.
    whole.files.merge(task);
    const bool may_emulate = emulator_ != nullptr && (language == Language::ascendc || language == Language::triton) &&
                             options.logging.empty();
    if (may_emulate) {
      judgement = judge_on_both(op, whole, options, leases, stop);
    } else {
      Pipeline pipeline(*this, op, whole, options, leases, stop);
      const bool has_large_cases = options.estimates_large_cases && !backend_.has_real_cards();
      judgement = has_large_cases ? pipeline.run_with_large_cases() : pipeline.run();
    }
    // Triton reports a broken toolkit as it does a broken kernel.
    if (language == Language::triton && backend_.has_real_cards() &&
        judgement.verdict.status == Status::compile_error) {
      if (std::optional<Verdict> trouble = check_triton(leases, stop)) judgement = {.verdict = *std::move(trouble)};
    }
    return judgement.verdict;
  });
  judgement.verdict.notes.insert(judgement.verdict.notes.end(), solution.notes.begin(), solution.notes.end());
  judgement.verdict.language = name_of(language);
  judgement.candidate = std::move(solution.files);
  return judgement;
}

std::optional<Verdict> Judge::check_reference(const Operator& op, const LeaseSource& leases,
                                              const std::stop_token& stop) const {
  Verdict outcome = survey_reference(op, {Seed::fixed}, leases, stop);
  if (!outcome.passed()) return outcome;
  return settings_.language == Language::triton ? check_triton(leases, stop) : std::nullopt;
}

std::optional<Verdict> Judge::check_triton(const LeaseSource& leases, const std::stop_token& stop) const {
  if (has_found_triton_) return std::nullopt;
  const fs::path probes = execution_.installation.probes();
  const Verdict outcome = catching([&] {
    const Operator op = open_operator(probes / "0_Probe.py");
    Solution probe = read_candidate_folder(probes / "triton");
    probe.language = Language::triton;
    return Pipeline(*this, op, probe, {.seed = Seed::fixed, .only = std::vector<size_t>{0}}, leases, stop)
        .run()
        .verdict;
  });
  has_found_triton_ = outcome.passed();
  if (outcome.passed()) return std::nullopt;
  if (outcome.status == Status::unsupported || outcome.status == Status::infra_error)
    return verdict(outcome.status, outcome.message);
  return verdict(
      Status::infra_error,
      "a known-good Triton kernel fails here; check that triton-ascend goes with this CANN: " + outcome.message);
}

Verdict Judge::survey_reference(const Operator& op, const Options& options, const LeaseSource& leases,
                                const std::stop_token& stop) const {
  return catching([&] {
    const ReferenceRun reference =
        references_.run(op, options.seed, options.only, settings_.checks, leases, stop, options.shared_seed);
    std::vector<CaseScore> scores;
    scores.reserve(reference.cases.size());
    for (const ExpectedCase& each : reference.cases)
      scores.push_back({.message = each.skip, .skipped = !each.skip.empty()});
    Verdict outcome = verdict(Status::passed, "");
    summarise(reference, scores, outcome);
    return outcome;
  });
}

Verdict Judge::verdict(Status status, const std::string& message) const {
  return {.status = status,
          .backend = backend_.name(),
          .sandbox = execution_.jail->name(),
          .precision_rule = name_of(settings_.precision),
          .checks = settings_.checks,
          .soc = backend_.soc(),
          .language = name_of(settings_.language.value_or(Language::ascendc)),
          .message = base::printable(base::clip(base::trim(message), 6 * base::kKiB))};
}

Judge::Judgement Judge::judge_on_both(const Operator& op, const Solution& solution, const Options& options,
                                      const LeaseSource& leases, const std::stop_token& stop) const {
  std::optional<Judgement> emulated;
  if (settings_.precheck) {
    emulated = emulator_->emulate(op, solution, options, SIZE_MAX, stop);
    if (proves_wrong(emulated->verdict)) {
      emulated->verdict.notes.emplace_back("found by --precheck; the candidate did not run on a card");
      return *emulated;
    }
  }
  Judgement judgement = Pipeline(*this, op, solution, options, leases, stop).run();
  if (judgement.verdict.passed() && settings_.checks == Checks::thorough) {
    if (!emulated) emulated = emulator_->emulate(op, solution, options, kLargestCaseForHazards, stop);
    add_hazards(emulated->verdict, judgement);
  }
  return judgement;
}

Judge::Judgement Judge::emulate(const Operator& op, const Solution& solution, const Options& options,
                                size_t largest_case, const std::stop_token& stop) const {
  const LeaseSource leases = [](const std::stop_token&) { return std::make_shared<Lease>(0); };
  Judgement emulated;
  emulated.verdict = catching([&] {
    emulated = Pipeline(*this, op, solution, options, leases, stop).on_cached_cases(largest_case).run();
    return emulated.verdict;
  });
  return emulated;
}

Verdict Judge::catching(const std::function<Verdict()>& steps) const {
  try {
    return steps();
  } catch (const base::Stopped&) {
    throw;
  } catch (const NoSuchCase&) {
    throw;
  } catch (const Rejection& rejection) {
    return verdict(rejection.status(), rejection.what());
  } catch (const std::exception& failure) {
    return verdict(Status::infra_error, failure.what());
  }
}

}  // namespace opsmith::sandbox
