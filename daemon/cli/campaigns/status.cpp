#include "base/error.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "daemon/cli/campaigns/status_text.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/exit_codes.hpp"
#include "daemon/reports/estimates.hpp"
#include "daemon/reports/results_file.hpp"
#include "daemon/service/running_coordinators.hpp"
#include "daemon/store/read_status.hpp"
#include "daemon/store/status_json.hpp"

namespace opsmith::daemon {
namespace {

using Listed = RunningCoordinators::Listed;

Json listings_json(const std::vector<Listed>& campaigns) {
  return std::vector<CampaignListing>(campaigns.begin(), campaigns.end());
}

std::string status_of_all(const RunningCoordinators& coordinators, bool as_json) {
  const ServiceStatus* daemon = nullptr;
  std::vector<DeviceStatus> devices;
  for (const RunningCoordinators::Member& member : coordinators.members()) {
    if (member.is_daemon) daemon = &member.status;
    devices.insert(devices.end(), member.status.devices.begin(), member.status.devices.end());
  }
  const std::vector<Listed> campaigns = coordinators.campaigns();
  if (as_json) {
    const Json about = daemon != nullptr ? Json{{"pid", daemon->pid}, {"page", text_or_null(daemon->page)}} : Json();
    return base::dump(Json{{"daemon", about}, {"campaigns", listings_json(campaigns)}, {"devices", devices}}) + '\n';
  }
  std::string text = daemon == nullptr ? "No daemon is running.\n" : fmt::format("Daemon: process {}\n", daemon->pid);
  if (daemon != nullptr && !daemon->page.empty()) text += "Status page: " + daemon->page + '\n';
  for (const Listed& campaign : campaigns) text += campaign_text(campaign);
  if (campaigns.empty()) text += "No campaign is running. For an earlier one, give its output folder.\n";
  return text + devices_text(devices);
}

std::string remarks_on(const OperatorRow& row) {
  std::vector<std::string> remarks{row.result ? base::headline(row.result->verdict.message, 120) : "",
                                   estimate_and_floor_text(row.verdict()),
                                   row.given_fate() == GivenFate::kept ? "as given" : ""};
  std::erase(remarks, "");
  return base::join(remarks, "; ");
}

std::string operators_text(const CampaignStatus& status) {
  std::string text;
  for (const OperatorRow& row : status.operators) {
    if (row.status() == "PENDING") continue;
    const std::string line = fmt::format("{:28} {:20} {:>7}  {}", base::headline(row.name), row.status(),
                                         base::clock_time(row.seconds()), remarks_on(row));
    text.append(base::trim(line)).push_back('\n');
  }
  return text;
}

std::string status_of_one(const RunningCoordinators& coordinators, const std::string& name, bool as_json) {
  constexpr int kMostListed = 1000;
  const fs::path typed = typed_path(name, "OUTPUT");
  const std::vector<Listed> campaigns = coordinators.named(name, typed);
  const fs::path output = campaigns.empty() ? typed : campaigns.front().output;
  if (campaigns.empty() && !is_campaign_folder(output))
    throw base::Error("{} is neither a campaign's number nor its output folder; see opsmith status", name);

  std::string of_campaigns;
  int live_operators = 0;
  for (const Listed& each : campaigns) {
    of_campaigns += campaign_text(each);
    if (each.is_live() && each.progress) live_operators += each.progress->totals.total;
  }
  // Nobody reads thousands of lines.
  if (!as_json && live_operators > kMostListed) return of_campaigns + "For each operator, add --json.\n";

  const CampaignStatus status = is_campaign_folder(output) ? read_status(output) : CampaignStatus{.output = output};
  if (as_json) {
    return results_line(
        status,
        {{"output", output.native()}, {"state", name_of(status.state)}, {"campaigns", listings_json(campaigns)}});
  }
  const Totals totals = status.totals();
  return operators_text(status) + (campaigns.empty() ? run_text(status.run, totals, "") : of_campaigns) +
         fmt::format("{}: {}; {} (backend: {})\n", base::headline(output.native(), 1000), name_of(status.state),
                     totals_text(totals), base::headline(status.run.origin.backend));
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
  fmt::print("{}", is_for_one ? status_of_one(coordinators, name, as_json) : status_of_all(coordinators, as_json));
  return kExitDone;
}

}  // namespace opsmith::daemon
