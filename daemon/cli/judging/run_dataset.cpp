#include <future>

#include "base/text.hpp"
#include "daemon/campaign/selection.hpp"
#include "daemon/cli/campaigns/agent_flags.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/judging/trace_flags.hpp"
#include "daemon/cli/one_device.hpp"
#include "daemon/dataset/result_tables.hpp"
#include "daemon/exit_codes.hpp"

namespace opsmith::daemon {
namespace {

using sandbox::Status;

/// One builds while the other runs.
constexpr size_t kSubmissionsADevice = 2;

fs::path read_root(const Flags& flags) {
  fs::path root = typed_path(flags.required("ROOT"), "ROOT");
  fs::path scenario = root / flags.text("--scenario", "kernel_generator");
  if (fs::is_directory(scenario)) return scenario;
  if (flags.has("--scenario") && root.filename() != flags.text("--scenario"))
    throw base::Error("--scenario: there is no folder {}", scenario.native());
  return root;
}

std::vector<int> read_levels(const Flags& flags) {
  std::vector<int> levels;
  for (const char* name : {"--level", "LEVELS"}) {
    for (const std::string& words : flags.texts(name)) {
      for (const std::string& word : base::split(words, ',')) {
        if (const int level = parse_level(word); std::ranges::count(levels, level) == 0) levels.push_back(level);
      }
    }
  }
  return levels.empty() ? std::vector{1} : levels;
}

/// In npu-kernelbench's place for it, or in a campaign's output folder. Empty if there is none.
fs::path find_solution(const sandbox::Operator& op, const std::string& level, const fs::path& solutions) {
  std::vector<fs::path> folders{solutions / level / op.name, solutions / op.name};
  if (solutions.empty()) folders = {op.is_definition() ? op.file.parent_path() : op.file.parent_path() / op.name};
  for (const fs::path& folder : folders) {
    if (fs::exists(folder / sandbox::kModelFile) && !solutions.empty()) return folder;
    if (fs::exists(folder / "solution.json")) return folder / "solution.json";
  }
  return {};
}

std::vector<Submission> find_submissions(const Flags& flags, const fs::path& root) {
  const fs::path solutions =
      flags.has("--solution-dir") ? typed_path(flags.text("--solution-dir"), "--solution-dir") : fs::path();
  if (!solutions.empty() && !fs::is_directory(solutions))
    throw base::Error("--solution-dir {} is not a folder", solutions.native());
  std::vector<Submission> submissions;
  std::vector<std::string> left_out;
  std::set<std::string> names;
  for (const int level : read_levels(flags)) {
    const fs::path folder = find_level(root, level, "ROOT");
    for (const sandbox::Operator& op : sandbox::list_operators(folder)) {
      Submission submission{op, find_solution(op, folder.filename(), solutions), folder.filename()};
      if (submission.solution.empty() || (op.is_definition() && !fs::exists(op.case_file))) {
        left_out.push_back(fmt::format("{}/{} has no {}", submission.level, op.name,
                                       submission.solution.empty() ? "solution" : "workload.jsonl"));
      } else {
        // Traces know an operator by its name alone.
        if (!names.insert(definition_name(op)).second) submission.label = submission.level + '/' + op.name;
        submissions.push_back(std::move(submission));
      }
    }
  }
  if (submissions.empty()) {
    throw base::Error(
        "there is nothing to judge in {}: {}; --solution-dir names a folder with level<N>/<Operator>/solution.json",
        root.native(), left_out.empty() ? "it has no operator" : left_out[0]);
  }
  for (const std::string& reason : left_out) print_error("warning: " + reason + ", and is left out");
  return submissions;
}

// One operator's broken files must not cost the others their results.
Evaluation run_submission(const Evaluator& evaluator, const Submission& submission, const std::stop_token& stop) {
  Status blame = Status::no_candidate;
  try {
    const sandbox::Solution solution = open_solution(submission.solution);
    blame = Status::infra_error;
    return evaluator.run(submission, solution, stop);
  } catch (const base::Stopped&) {
    throw;
  } catch (const std::exception& failure) {
    return {submission, "", evaluator.judge.verdict(blame, failure.what())};
  }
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

void run_submissions(const Evaluator& evaluator, const std::vector<Submission>& submissions, size_t at_once,
                     std::vector<std::optional<Evaluation>>& results, const std::stop_token& stop) {
  std::atomic<size_t> next = 0;
  std::vector<std::future<void>> threads(at_once);
  for (std::future<void>& thread : threads) {
    thread = std::async(std::launch::async, [&] {
      for (size_t i = next++; i < submissions.size(); i = next++)
        print_result(results[i].emplace(run_submission(evaluator, submissions[i], stop)));
    });
  }
  for (std::future<void>& thread : threads) thread.get();
}

}  // namespace

int run_dataset_command(Arguments arguments) {
  Flags flags("run-dataset", "Judges the solution of each operator in some levels of a benchmark.");
  flags.value("ROOT", "data/kernel_generator", "The folder that holds level1/, level2/, ...");
  flags.repeatable("LEVELS", "LEVEL", "");
  flags.repeatable("-l,--level", "LEVEL", "Such as level1, the default; give it several, or several times");
  flags.value("--scenario", "NAME", "A folder of ROOT's: kernel_generator or ascendc_migration");
  flags.value("--solution-dir", "DIR", "Holds level<N>/<Operator>/solution.json, or is a campaign's output");
  TraceFlags::declare(flags);
  flags.toggle("--strict", "Exit with 2 unless every operator passes");
  if (!flags.parse(arguments)) return kExitDone;

  const fs::path root = read_root(flags);
  const TraceFlags tracing = TraceFlags::read(flags, true);
  const std::vector<Submission> submissions = find_submissions(flags, root);
  Machine::Site site{tracing.devices, files_with_keys()};
  site.secrets.push_back(root);
  Machine machine(tracing.judging, site);
  fmt::print("{}\n", tracing.judging.backend_notice);
  warn_about_sandbox(machine);
  const auto file = tracing.open_traces();

  std::vector<std::optional<Evaluation>> finished(submissions.size());
  const int interruption = run_interruptibly([&](const std::stop_token& stop) {
    run_submissions(tracing.evaluator(machine, file.get()), submissions, kSubmissionsADevice * tracing.devices.size(),
                    finished, stop);
  });
  std::vector<Evaluation> results;
  for (std::optional<Evaluation>& result : finished) {
    if (result) results.push_back(std::move(*result));
  }
  tracing.write_reports(results);
  fmt::print("{}. See {} and result.xlsx beside it\n", result_line(results), file->path().native());

  const auto any = [&](auto is) { return std::ranges::any_of(results, is, &Evaluation::verdict); };
  const bool spoiled = any([](const sandbox::Verdict& verdict) { return verdict.status == Status::infra_error; });
  if (interruption != 0 || spoiled) fmt::print("The same command with --resume judges what is left.\n");
  if (interruption != 0) return exit_code_for_signal(interruption);
  const bool failed = any([](const sandbox::Verdict& verdict) { return !verdict.passed(); });
  return spoiled ? kExitUndecided : failed && flags.has("--strict") ? kExitFailed : kExitDone;
}

}  // namespace opsmith::daemon
