#include "daemon/cli/campaigns/status_text.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "base/time.hpp"
#include "daemon/cli/console.hpp"
#include "daemon/reports/pass_rates.hpp"

namespace opsmith::daemon {

std::string summary_text(const Json& summary) {
  std::string text =
      fmt::format("{} of {} passed", base::integer_member(summary, "passed"), base::integer_member(summary, "total"));
  for (const char* kind : {"failed", "running", "pending", "cancelled"}) {
    if (const int64_t count = base::integer_member(summary, kind); count > 0)
      text += fmt::format(", {} {}", count, kind);
  }
  return text;
}

std::string checks_and_trouble_text(const Json& campaign, const char* indent) {
  const Json& summary = base::member(campaign, "summary");
  const std::string checks = base::headline(base::text_member(campaign, "checks"));
  const std::string unwritten = base::headline(base::text_member(campaign, "unwritten"), 1000);
  std::string text;
  if (!checks.empty()) {
    text = fmt::format("{}checks: {}\n", indent,
                       describe_checks(checks, base::integer_member(summary, "passed_benchmark_checks"),
                                       base::integer_member(summary, "total")));
  }
  return unwritten.empty() ? text : text + fmt::format("{}unwritten: {}\n", indent, unwritten);
}

std::string campaign_text(const Json& campaign) {
  constexpr size_t kMostRunningShown = 20;
  const auto said = [&](const char* key) { return base::headline(base::text_member(campaign, key), 1000); };
  std::string text = fmt::format("Campaign {}, {}: {}\n", campaign.at("id").get<int>(), said("state"), said("output"));
  if (campaign.contains("summary")) {
    text += fmt::format("  {} (backend: {}){}\n", summary_text(campaign.at("summary")), said("backend"),
                        said("spent").empty() ? "" : "; " + said("spent"));
  }
  text += checks_and_trouble_text(campaign, "  ");
  if (const int64_t until_ms = base::integer_member(campaign, "until_ms"); until_ms > 0)
    text += "  until: " + base::local_time(until_ms) + '\n';
  for (const auto& [key, label] :
       {std::pair{"paused", "paused"}, {"stopped", "stopped"}, {"waits_because", "waiting"}, {"complaint", "error"}}) {
    if (!said(key).empty()) text += fmt::format("  {}: {}\n", label, said(key));
  }
  const Json& running = base::array_member(campaign, "running");
  for (size_t index = 0; index < std::min(running.size(), kMostRunningShown); ++index)
    text += running_line(running[index]) + '\n';
  if (running.size() > kMostRunningShown) text += fmt::format("  and {} more\n", running.size() - kMostRunningShown);
  return text;
}

std::string devices_text(const Json& devices) {
  std::string text;
  for (const Json& device : devices) {
    std::string state = device.at("state");
    if (!device.at("ailment").is_null()) state += ": " + base::text_member(device, "ailment");
    if (!device.at("holder").is_null())
      state += fmt::format(", to {} of campaign {}", base::text_member(device, "holder"), device.at("campaign").dump());
    std::string where = base::text_member(device, "backend");
    if (const std::string node = base::text_member(device, "node"); !node.empty())
      where += fmt::format(", on {} as job {}", node, base::text_member(device, "job"));
    text += fmt::format("NPU {} ({}): {}; {}, busy for {}\n", device.at("id").dump(), where, base::headline(state, 400),
                        base::count_of(device.at("leases"), "lease"), base::clock_time(device.at("busy_seconds")));
  }
  return text;
}

}  // namespace opsmith::daemon
