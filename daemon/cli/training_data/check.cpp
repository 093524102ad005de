#include "base/error.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/exit_codes.hpp"
#include "trajectories/datasets/dataset_checker.hpp"
#include "trajectories/datasets/dataset_folder.hpp"

namespace opsmith::daemon {
namespace {

void print_findings(const trajectories::Checked& checked) {
  constexpr size_t kMostShown = 10;
  for (size_t i = 0; i < checked.findings.size() && i <= kMostShown; ++i) {
    const trajectories::Finding& finding = checked.findings[i];
    const std::string text = i == kMostShown ? fmt::format("and {} more", checked.findings.size() - i)
                                             : (finding.is_warning ? "warning: " : "") + finding.describe();
    fmt::print("{}\n", base::headline(checked.place() + ": " + text, 2000));
  }
}

trajectories::CheckOptions read_check_options(const Flags& flags) {
  trajectories::CheckOptions options{flags.has("--one-sub-agent"), flags.has("--success-phrase")};
  if (!flags.has("--eval-report")) return options;
  const fs::path file = typed_path(flags.text("--eval-report"), "--eval-report");
  options.eval_report = base::parse_json(base::read_text_file(file, 256 * base::kMiB), file.native());
  if (!base::member(options.eval_report, "ops").is_object())
    throw base::Error("--eval-report {} has no 'ops'; give an eval_report.json", file.native());
  return options;
}

void print_summary(const trajectories::DatasetChecker& checker) {
  const trajectories::CheckReport& report = checker.report;
  fmt::print("{}: {} passed{}, {} failed\n", base::count_of(checker.checked(), "sample"), report.passed(),
             report.warned() > 0 ? fmt::format(" ({} with warnings)", report.warned()) : "", report.failed());
  std::vector<std::string> counts;
  for (const auto& [rule, count] : report.by_rule()) counts.push_back(fmt::format("{} {}", rule, count));
  if (!counts.empty()) fmt::print("By rule: {}\n", base::join(counts, ", "));
  std::vector<std::string> names;
  for (const auto& [name, folders] : report.in_several_folders()) names.push_back(name);
  if (!names.empty()) fmt::print("In more than one folder: {}\n", base::headline(base::join(names, ", "), 500));
  fmt::print("{}", checker.statistics.text());
}

}  // namespace

int check_command(Arguments arguments) {
  Flags flags("check",
              "Checks trajectories and rows of the AscendC dataset, and prints statistics.\nPATH is a .json, .jsonl or "
              ".jsonl.zst file, a folder of them, or a campaign's output.");
  flags.repeatable("PATH", "FILE_OR_FOLDER", "");
  flags.toggle("--one-sub-agent", "Also require exactly one sub-agent's file for each run (R9)");
  flags.toggle("--success-phrase", "Also require that some message claims success (R8)");
  flags.value("--eval-report", "FILE", "Also require a PASS in this eval_report.json (R-eval)");
  flags.toggle("--strict", "Exit with 2 on a warning too");
  flags.value("-o,--output", "FILE", "Write a check_report.json");
  flags.toggle("--json", "Print that report, and nothing else");
  flags.toggle("-r,--recursive", "");
  if (!flags.parse(arguments)) return kExitDone;

  if (!flags.has("PATH")) throw base::Error("name a file or a folder to check; see opsmith check --help");
  const fs::path report_file = flags.has("--output") ? typed_path(flags.text("--output"), "-o") : fs::path();
  trajectories::DatasetChecker checker(read_check_options(flags), report_file,
                                       flags.has("--json") ? nullptr : print_findings);
  const trajectories::CheckReport& report = checker.report;
  for (const std::string& path : flags.texts("PATH")) {
    const size_t before = checker.checked() + checker.unchecked;
    checker.check(path.empty() || path.starts_with('~') ? typed_path(path, "PATH") : fs::path(path));
    if (checker.checked() + checker.unchecked > before) continue;
    throw base::Error("{} has no {}", path,
                      trajectories::is_output_folder(path) ? "agent_dataset/; check what opsmith export makes of it"
                                                           : ".json, .jsonl or .jsonl.zst file to check");
  }
  if (checker.checked() > 0) {
    if (flags.has("--output")) base::write_atomically(report_file, report.json(checker.statistics.json()));
    flags.has("--json") ? fmt::print("{}", report.json(checker.statistics.json())) : print_summary(checker);
  }
  if (checker.unchecked > 0) {
    throw base::Error("{}, which opsmith check does not check ({} not checked); check an export to shards instead",
                      checker.first_unchecked, base::count_of(checker.unchecked, "sample"));
  }
  return report.failed() > 0 || (flags.has("--strict") && report.warned() > 0) ? kExitFailed : kExitDone;
}

}  // namespace opsmith::daemon
