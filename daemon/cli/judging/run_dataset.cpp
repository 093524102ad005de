#include "base/text.hpp"
#include "daemon/campaign/selection.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/judging/trace_flags.hpp"
#include "daemon/dataset/dataset_run.hpp"
#include "daemon/dataset/result_tables.hpp"
#include "daemon/exit_codes.hpp"
#include "daemon/interruptible.hpp"
#include "daemon/setup/agent_options.hpp"

namespace opsmith::daemon {
namespace {

using sandbox::Status;

fs::path read_root(const Flags& flags) {
  fs::path root = typed_path(flags.required("ROOT"), "ROOT");
  fs::path scenario = root / flags.text("--scenario", "kernel_generator");
  if (fs::is_directory(scenario)) return scenario;
  if (flags.has("--scenario") && root.filename() != flags.text("--scenario"))
    throw base::Error("--scenario: there is no folder {}", scenario.native());
  return root;
}

std::vector<sandbox::ListedLevel> read_levels(const Flags& flags, const fs::path& root) {
  std::vector<std::string> words = flags.texts("--level");
  std::ranges::copy(flags.texts("LEVELS"), std::back_inserter(words));
  return choose_levels(root, words.empty() ? "1" : base::join(words, ","), "ROOT");
}

std::vector<Submission> read_submissions(const Flags& flags, const fs::path& root) {
  const fs::path solutions =
      flags.has("--solution-dir") ? typed_path(flags.text("--solution-dir"), "--solution-dir") : fs::path();
  if (!solutions.empty() && !fs::is_directory(solutions))
    throw base::Error("--solution-dir {} is not a folder", solutions.native());
  std::vector<std::string> left_out;
  std::vector<Submission> submissions = find_submissions(root, read_levels(flags, root), solutions, left_out);
  for (const std::string& reason : left_out) print_warning(reason);
  return submissions;
}

void print_result(const Evaluation& result) {
  const sandbox::Verdict& verdict = result.verdict;
  std::string line =
      fmt::format("{}/{}: {}", result.submission.level, result.submission.op.name, name_of(verdict.status));
  if (verdict.cases.total > 0) line += fmt::format(", {}/{} workloads", verdict.cases.passed, verdict.cases.total);
  if (verdict.speedup) line += fmt::format(", {:.2f}x", *verdict.speedup);
  if (result.reused > 0) line += fmt::format(" ({} from an earlier run)", result.reused);
  if (!verdict.message.empty()) line += ": " + sandbox::gist(verdict);
  fmt::print("{}\n", base::headline(line, 500));
  std::fflush(stdout);
}

}  // namespace

int run_dataset_command(Arguments arguments) {
  Flags flags("run-dataset", "Judges the solution of each operator in some levels of a benchmark.");
  flags.value("ROOT", "data/kernel_generator",
              "A benchmark's checkout, or the folder that holds level1/, level2/, ...");
  flags.repeatable("LEVELS", "LEVEL", "");
  flags.repeatable("-l,--level", "LEVEL",
                   "Such as level1, the default, a category, or all; give it several, or several times");
  flags.value("--scenario", "NAME", "A folder of ROOT's: kernel_generator or ascendc_migration");
  flags.value("--solution-dir", "DIR",
              "Holds level<N>/<Operator>/solution.json or <name>.txt, or is a campaign's output");
  TraceFlags::declare(flags);
  flags.toggle("--strict", "Exit with 2 unless every operator passes");
  if (!flags.parse(arguments)) return kExitDone;

  const fs::path root = read_root(flags);
  const TraceFlags tracing = TraceFlags::read(flags, true);
  const std::vector<Submission> submissions = read_submissions(flags, root);
  Machine::Site site{tracing.devices, files_with_keys()};
  site.secrets.push_back(root);
  Machine machine(tracing.judging, site);
  fmt::print("{}\n", tracing.judging.backend_notice);
  warn_about_sandbox(machine);
  const auto file = tracing.open_traces();

  std::vector<std::optional<Evaluation>> finished(submissions.size());
  const int interruption = run_interruptibly([&](const std::stop_token& stop) {
    run_submissions(tracing.evaluator(machine, file.get()), submissions, tracing.devices.size(), stop,
                    [&](size_t index, Evaluation result) { print_result(finished[index].emplace(std::move(result))); });
  });
  std::vector<Evaluation> results;
  std::vector<Submission> unjudged;
  for (size_t index = 0; index < finished.size(); ++index) {
    std::optional<Evaluation>& result = finished[index];
    result ? results.push_back(std::move(*result)) : unjudged.push_back(submissions[index]);
  }
  tracing.write_reports(results, unjudged);
  fmt::print("{}. See {} and result.xlsx beside it\n", result_line(results), file->path().native());

  const auto any = [&](auto is) { return std::ranges::any_of(results, is, &Evaluation::verdict); };
  const bool spoiled = any([](const sandbox::Verdict& verdict) { return verdict.status == Status::infra_error; });
  if (interruption != 0 || spoiled) fmt::print("The same command with --resume judges what is left.\n");
  if (interruption != 0) return exit_code_for_signal(interruption);
  const bool failed = any([](const sandbox::Verdict& verdict) { return !verdict.passed(); });
  return spoiled ? kExitUndecided : failed && flags.has("--strict") ? kExitFailed : kExitDone;
}

}  // namespace opsmith::daemon
