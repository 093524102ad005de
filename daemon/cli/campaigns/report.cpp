#include "base/text.hpp"
#include "daemon/cli/campaigns/status_text.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/console.hpp"
#include "daemon/exit_codes.hpp"
#include "daemon/reports/reports.hpp"
#include "daemon/reports/results_file.hpp"
#include "daemon/web/comparison.hpp"
#include "daemon/web/page.hpp"

namespace opsmith::daemon {
namespace {

std::string standing_line(const Json& results) {
  const std::string model = base::text_member(results, "model");
  return fmt::format("{}: {} (backend: {}{})", base::text_member(results, "output"),
                     summary_text(results.at("summary")), base::text_member(results, "backend"),
                     model.empty() ? "" : ", model: " + model);
}

void print_comparison(const Json& baseline, const Json& results, const Json& comparison) {
  Console console;
  console.print("Baseline " + standing_line(baseline));
  console.print("Compared " + standing_line(results));
  for (const Json& change : comparison.at("changes")) {
    const auto said = [&](const char* key) { return base::text_member(change, key); };
    console.print(fmt::format("{:10} {:28} {}{}", said("kind"), said("name"), said("before"),
                              said("after").empty() ? "" : " -> " + said("after")));
  }
  console.print(fmt::format("{} among the {} that both have",
                            base::count_of(comparison.at("regressions"), "regression"),
                            base::count_of(comparison.at("compared"), "operator")));
}

int compare(const Flags& flags, const std::string& baseline_name, const std::string& name) {
  const Json baseline = read_results(typed_path(baseline_name, "the baseline"));
  const Json results = read_results(typed_path(name, "the campaign"));
  const Json comparison = compare_results(baseline, results, flags.number("--tolerance", 5, 0, 100) / 100.0);
  if (comparison.at("compared") == 0) throw base::Error("{} and {} have no operator in common", baseline_name, name);
  if (base::member(baseline, "backend") != base::member(results, "backend"))
    print_error("warning: their verdicts are from different backends");
  if (baseline.at("checks") != results.at("checks"))
    print_error(fmt::format("warning: the baseline's checks are {}, and the other's {}",
                            base::text_member(baseline, "checks"), base::text_member(results, "checks")));
  if (flags.has("--html"))
    base::write_atomically(typed_path(flags.text("--html"), "--html"), report_page(results, comparison));
  flags.has("--json") ? fmt::print("{}\n", base::dump(comparison)) : print_comparison(baseline, results, comparison);
  if (comparison.at("regressions") != 0) return kExitFailed;
  const auto is_undecided = [](const Json& change) { return change.at("kind") == "undecided"; };
  return std::ranges::any_of(comparison.at("changes"), is_undecided) ? kExitUndecided : kExitDone;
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
  const Json results = read_results(place);
  const fs::path file = flags.has("--html") ? typed_path(flags.text("--html"), "--html")
                                            : (fs::is_directory(place) ? place : place.parent_path()) / kReportFile;
  base::write_atomically(file, report_page(results));
  Console().print(standing_line(results) + ". See " + file.native());
  return kExitDone;
}

}  // namespace opsmith::daemon
