#include <cstdio>

#include "base/error.hpp"
#include "base/text.hpp"
#include "daemon/cli/campaigns/status_text.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/exit_codes.hpp"
#include "daemon/reports/results_file.hpp"
#include "daemon/service/running_coordinators.hpp"

namespace opsmith::daemon {
namespace {

Json overview(const RunningCoordinators& coordinators) {
  Json all{{"daemon", nullptr}, {"campaigns", Json::array()}, {"devices", Json::array()}};
  for (const RunningCoordinators::Member& coordinator : coordinators.members()) {
    if (coordinator.is_daemon)
      all["daemon"] = {{"pid", coordinator.status.at("pid")}, {"page", coordinator.status.at("page")}};
    for (const char* list : {"campaigns", "devices"})
      all[list].insert(all[list].end(), coordinator.status.at(list).begin(), coordinator.status.at(list).end());
  }
  return all;
}

std::string overview_text(const Json& all) {
  const Json& daemon = all.at("daemon");
  std::string text = daemon.is_null() ? "No daemon is running.\n" : "Daemon: process " + daemon.at("pid").dump() + '\n';
  if (const std::string page = base::text_member(daemon, "page"); !page.empty()) text += "Status page: " + page + '\n';
  for (const Json& campaign : all.at("campaigns")) text += campaign_text(campaign);
  if (all.at("campaigns").empty()) text += "No campaign is running. For an earlier one, give its output folder.\n";
  return text + devices_text(all.at("devices"));
}

std::string folder_text(const Json& results) {
  std::string text;
  for (const Json& op : base::array_member(results, "operators")) {
    if (base::member(op, "status") == "PENDING") continue;
    const std::string line = fmt::format(
        "{:28} {:20} {:>7}  {}", base::headline(base::text_member(op, "name")),
        base::headline(base::text_member(op, "status")), base::clock_time(base::integer_member(op, "seconds")),
        base::headline(base::text_member(base::member(op, "verdict"), "message"), 120));
    text.append(base::trim(line)).push_back('\n');
  }
  for (const Json& campaign : results.at("campaigns")) text += campaign_text(campaign);
  if (results.at("campaigns").empty()) text += checks_and_trouble_text(results, "");
  return text + fmt::format("{}: {}; {} (backend: {})\n", base::headline(base::text_member(results, "output"), 1000),
                            base::text_member(results, "state"), summary_text(base::member(results, "summary")),
                            base::headline(base::text_member(results, "backend")));
}

std::string folder_status(const RunningCoordinators& coordinators, const std::string& name, bool as_json) {
  fs::path output = typed_path(name, "OUTPUT");
  const std::vector<RunningCoordinators::Listed> campaigns = coordinators.named(name, output);
  if (!campaigns.empty()) output = campaigns.front().campaign.at("output").get<std::string>();
  if (campaigns.empty() && !has_results(output))
    throw base::Error("{} is neither a campaign's number nor its output folder; see opsmith status", name);

  Json listed{{"campaigns", Json::array()}};
  for (const RunningCoordinators::Listed& each : campaigns) listed["campaigns"].push_back(each.campaign);
  if (as_json && has_results(output)) return dump_results(output, listed) + '\n';
  Json results = has_results(output) ? read_results(output) : Json{{"output", output.native()}, {"state", "starting"}};
  results.update(listed);
  return as_json ? base::dump(results) + '\n' : folder_text(results);
}

// Nobody reads thousands of lines, and their file is slow to parse.
bool print_if_large(const RunningCoordinators& coordinators, const std::string& name) {
  constexpr int64_t kMostListed = 1000;
  std::string text;
  int64_t operators = 0;
  for (const RunningCoordinators::Listed& each : coordinators.named(name, typed_path(name, "OUTPUT"))) {
    text += campaign_text(each.campaign);
    if (each.is_live()) operators += base::integer_member(base::member(each.campaign, "summary"), "total");
  }
  if (operators > kMostListed) fmt::print("{}For each operator, add --json.\n", text);
  return operators > kMostListed;
}

}  // namespace

int status_command(Arguments arguments) {
  Flags flags("status", "Shows your campaigns and their cards, or the operators of one campaign.");
  flags.value("OUTPUT", "", "A campaign's output folder, or its number");
  flags.value("--output", "DIR", "");
  flags.toggle("--json", "Print it as JSON");
  if (!flags.parse(arguments)) return kExitDone;
  const RunningCoordinators coordinators;
  const bool is_for_one = flags.has("OUTPUT") || flags.has("--output");
  const std::string name = flags.text("--output", flags.text("OUTPUT"));
  const bool as_json = flags.has("--json");
  if (is_for_one && !as_json && print_if_large(coordinators, name)) return kExitDone;
  const std::string text = is_for_one ? folder_status(coordinators, name, as_json)
                           : as_json  ? base::dump(overview(coordinators)) + '\n'
                                      : overview_text(overview(coordinators));
  // fmt would first copy it, and it may have megabytes.
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) base::throw_errno("write", "the status");
  return kExitDone;
}

}  // namespace opsmith::daemon
