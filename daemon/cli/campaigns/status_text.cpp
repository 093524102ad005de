#include "daemon/cli/campaigns/status_text.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "base/time.hpp"
#include "daemon/cli/console.hpp"
#include "daemon/reports/pass_rates.hpp"

namespace opsmith::daemon {
namespace {

/// Empty if the text is.
std::string labelled_line(const char* indent, const char* label, const std::string& text) {
  return text.empty() ? "" : fmt::format("{}{}: {}\n", indent, label, base::headline(text, 1000));
}

}  // namespace

std::string totals_text(const Totals& totals) {
  std::string text = fmt::format("{} of {} passed", totals.passed, totals.total);
  for (const auto& [count, kind] : {std::pair{totals.failed, "failed"},
                                    {totals.running, "running"},
                                    {totals.pending, "pending"},
                                    {totals.cancelled, "cancelled"}}) {
    if (count > 0) text += fmt::format(", {} {}", count, kind);
  }
  return text;
}

std::string run_text(const RunInfo& run, const Totals& totals, const char* indent) {
  return labelled_line(indent, "checks", describe_checks(run.checks, totals)) +
         labelled_line(indent, "given", describe_given_kernels(totals)) +
         labelled_line(indent, "unwritten", run.unwritten) + labelled_line(indent, "stopped", run.halt);
}

std::string campaign_text(const CampaignListing& campaign) {
  constexpr size_t kMostRunningShown = 20;
  const CampaignProgress progress = campaign.progress.value_or(CampaignProgress());
  const Totals& totals = progress.totals;
  std::string text = fmt::format("Campaign {}, {}: {}\n", campaign.id, name_of(campaign.state),
                                 base::headline(campaign.output.native(), 1000));
  if (campaign.progress) {
    text += fmt::format("  {} (backend: {}){}\n", totals_text(totals), base::headline(progress.run.origin.backend),
                        totals.spend.turns > 0 ? "; " + describe(totals.spend) : "");
  }
  text += run_text(progress.run, totals, "  ");
  text += labelled_line("  ", "until", progress.until_ms > 0 ? base::local_time(progress.until_ms) : "");
  text += labelled_line("  ", "paused", progress.run.pause);
  text += labelled_line("  ", "waiting", campaign.waits_because) + labelled_line("  ", "error", campaign.error);
  const std::vector<RunningOperator>& running = progress.running;
  for (size_t index = 0; index < std::min(running.size(), kMostRunningShown); ++index)
    text += running_line(running[index]) + '\n';
  if (running.size() > kMostRunningShown) text += fmt::format("  and {} more\n", running.size() - kMostRunningShown);
  return text;
}

std::string devices_text(const std::vector<DeviceStatus>& devices) {
  std::string text;
  for (const DeviceStatus& device : devices) {
    std::string state = device.state;
    if (device.health_problem) state += ": " + *device.health_problem;
    if (device.holder) state += fmt::format(", to {} of campaign {}", *device.holder, device.campaign);
    const std::string node = device.node.empty() ? "" : fmt::format(", on {} as job {}", device.node, device.job);
    text += fmt::format("NPU {} ({}{}): {}; {}, busy for {}\n", device.id, device.backend, node,
                        base::headline(state, 400), base::count_of(device.leases, "lease"),
                        base::clock_time(static_cast<int64_t>(device.busy_seconds)));
  }
  return text;
}

}  // namespace opsmith::daemon
