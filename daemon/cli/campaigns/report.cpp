#include "base/text.hpp"
#include "daemon/cli/campaigns/status_text.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/console.hpp"
#include "daemon/exit_codes.hpp"
#include "daemon/reports/comparison.hpp"
#include "daemon/reports/report_files.hpp"
#include "daemon/store/read_status.hpp"
#include "daemon/web/page.hpp"

namespace opsmith::daemon {
namespace {

std::string outcome_line(const CampaignStatus& status) {
  const Origin& origin = status.run.origin;
  const std::string given = describe_given_kernels(status.totals());
  return fmt::format("{}: {} (backend: {}{}){}", status.output.native(), totals_text(status.totals()), origin.backend,
                     origin.model.empty() ? "" : ", model: " + origin.model, given.empty() ? "" : "; " + given);
}

void print_comparison(const CampaignStatus& baseline, const CampaignStatus& other, const Comparison& comparison) {
  Console console;
  console.print("Baseline " + outcome_line(baseline));
  console.print("Compared " + outcome_line(other));
  for (const auto& [name, kind, before, after] : comparison.changes)
    console.print(fmt::format("{:10} {:28} {}{}", kind, name, before, after.empty() ? "" : " -> " + after));
  console.print(fmt::format("{} among the {} that both have", base::count_of(comparison.regressions(), "regression"),
                            base::count_of(comparison.compared, "operator")));
}

int compare(const Flags& flags, const std::string& baseline_name, const std::string& name) {
  const CampaignStatus baseline = read_status(typed_path(baseline_name, "the baseline"));
  const CampaignStatus other = read_status(typed_path(name, "the campaign"));
  const Comparison comparison(baseline, other, flags.number("--tolerance", 5, 0, 100) / 100.0);
  if (comparison.compared == 0) throw base::Error("{} and {} have no operator in common", baseline_name, name);
  if (baseline.run.origin.backend != other.run.origin.backend)
    print_warning("their verdicts are from different backends");
  if (baseline.run.checks != other.run.checks)
    print_warning(
        fmt::format("the baseline's checks are {}, and the other's {}", baseline.run.checks, other.run.checks));
  if (flags.has("--html"))
    base::write_atomically(typed_path(flags.text("--html"), "--html"), report_page(other, comparison.json()));
  flags.has("--json") ? fmt::print("{}\n", base::dump(comparison.json()))
                      : print_comparison(baseline, other, comparison);
  return comparison.regressions() > 0 ? kExitFailed : comparison.count("undecided") > 0 ? kExitUndecided : kExitDone;
}

}  // namespace

int report_command(Arguments arguments) {
  Flags flags("report",
              "Writes a campaign's report.html. Given two, compares B with A, and exits with 2 on a regression.");
  flags.value("A", "", "An output folder, or its results.json");
  flags.value("B", "", "Another");
  flags.value("--baseline", "PATH", "What to compare A with");
  flags.value("--tolerance", "PERCENT", "How far a speed-up may fall (5)");
  flags.value("--html", "FILE", "Where the report goes (report.html beside the results; none for a comparison)");
  flags.toggle("--json", "Print a comparison as JSON");
  if (!flags.parse(arguments)) return kExitDone;
  if (!flags.has("A")) throw base::Error("name a campaign's output folder, or two to compare");
  if (flags.has("B") && flags.has("--baseline"))
    throw base::Error("--baseline goes with one campaign; drop it, or the second");
  if (flags.has("B")) return compare(flags, flags.text("A"), flags.text("B"));
  if (flags.has("--baseline")) return compare(flags, flags.text("--baseline"), flags.text("A"));
  if (flags.has("--json")) throw base::Error("--json is for a comparison; for one campaign, use opsmith status --json");

  const fs::path place = typed_path(flags.text("A"), "the campaign");
  const CampaignStatus status = read_status(place);
  const fs::path file = flags.has("--html") ? typed_path(flags.text("--html"), "--html")
                                            : (fs::is_directory(place) ? place : place.parent_path()) / kReportFile;
  base::write_atomically(file, report_page(status));
  Console().print(outcome_line(status) + ". See " + file.native());
  return kExitDone;
}

}  // namespace opsmith::daemon
