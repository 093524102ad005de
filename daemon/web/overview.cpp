#include "daemon/web/overview.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <map>

#include "base/text.hpp"
#include "base/time.hpp"
#include "sandbox/judge/verdict.hpp"

namespace opsmith::daemon {
namespace {

using base::integer_member;
using base::member;
using base::text_member;

constexpr int64_t kFewestAlike = 5;

Json row_of(const Json& op) {
  const std::optional<sandbox::Status> status = sandbox::parse_status(text_member(op, "status"));
  static const Json kNone;
  const Json& verdict = status ? member(op, "verdict") : kNone;  // One that waits for a rerun still has its old one.
  const Json& speedup = member(verdict, "speedup");
  return {{"name", op.at("name")},
          {"id", integer_member(op, "id")},
          {"level", integer_member(op, "level")},
          {"status", op.at("status")},
          {"gist", status ? sandbox::gist({.status = *status, .message = text_member(verdict, "message")}) : ""},
          {"passed", integer_member(member(verdict, "cases"), "passed")},
          {"total", integer_member(member(verdict, "cases"), "total")},
          {"rounds", integer_member(op, "rounds")},
          {"seconds", integer_member(op, "seconds")},
          {"speedup", speedup.is_number() ? speedup : Json()},
          {"ended_ms", member(op, "ended_ms").is_number() ? op.at("ended_ms") : Json()}};
}

// Wrong numbers read alike whatever their cause, so they are left out.
std::string find_common_error(const Json& rows, int64_t finished) {
  static const RE2 kParticulars(R"(\S*[/\d]\S*)");
  std::map<std::string, std::pair<int64_t, const Json*>> alike;
  for (const Json& row : rows) {
    std::string kind = row.at("gist");
    if (kind.empty() || row.at("status") == "PASSED" || row.at("status") == "INCORRECT_NUMERICAL") continue;
    RE2::GlobalReplace(&kind, kParticulars, "");
    auto& [count, example] = alike[kind];
    ++count;
    example = &row;
  }
  const auto most = std::ranges::max_element(alike, {}, [](const auto& each) { return each.second.first; });
  if (most == alike.end() || most->second.first < std::max(kFewestAlike, finished / 4)) return "";
  const auto& [count, example] = most->second;
  return fmt::format("{} × {}: {}", count, text_member(*example, "status"), text_member(*example, "gist"));
}

// Null where the mean says nothing: before the first verdict, and when only overdue attempts are left.
Json seconds_left(const Json& in_coordinator, double mean_seconds) {
  const int64_t at_once = integer_member(in_coordinator, "attempts_running");
  if (at_once == 0) return nullptr;
  const int64_t now_ms = base::now_ms();
  double work = mean_seconds * static_cast<double>(integer_member(in_coordinator, "attempts_queued"));
  double longest = work > 0 ? mean_seconds : 0;
  for (const Json& row : base::array_member(in_coordinator, "running")) {
    const double rest = mean_seconds - static_cast<double>(now_ms - integer_member(row, "since_ms")) / 1000;
    work += std::max(0.0, rest);
    longest = std::max(longest, rest);
  }
  if (work == 0) return nullptr;
  const auto seconds = static_cast<int64_t>(std::max(work / static_cast<double>(at_once), longest));
  const int64_t until_ms = integer_member(in_coordinator, "until_ms", INT64_MAX);
  return std::max<int64_t>(0, std::min(seconds, (until_ms - now_ms) / 1000));
}

Json alerts_of(const Json& campaign, const Json& devices, const std::string& common_error) {
  Json alerts = Json::array();
  const auto add = [&](const char* kind, const std::string& text) {
    if (!text.empty()) alerts.push_back({{"kind", kind}, {"text", text}});
  };
  const std::string state = campaign.at("state");
  add("failed", text_member(campaign, "complaint"));
  add("stopped", text_member(campaign, "stopped"));
  add("unwritten", text_member(campaign, "unwritten"));
  if (state == "interrupted" && alerts.empty()) add("interrupted", "the same command resumes it");
  if (state == "running" || state == "paused") {
    add("paused", text_member(campaign, "paused"));
    add("waiting", text_member(campaign, "waits_because"));
    for (const Json& endpoint : campaign.at("endpoints")) {
      if (const std::string fault = text_member(endpoint, "fault"); !fault.empty())
        add("provider", text_member(endpoint, "name") + ": " + fault);
    }
    for (const Json& device : devices) {
      if (device.at("state") == "quarantined" && device.at("backend") == campaign.at("backend"))
        add("card", fmt::format("NPU {}: {}", integer_member(device, "id"), text_member(device, "ailment")));
    }
  }
  add("common_error", common_error);
  return alerts;
}

}  // namespace

Overview::Overview(const Json& results) {
  int64_t finished = 0;
  for (const Json& op : base::array_member(results, "operators")) {
    rows.push_back(row_of(op));
    if (rows.back().at("ended_ms").is_null()) continue;
    mean_seconds += (rows.back().at("seconds").get<double>() - mean_seconds) / static_cast<double>(++finished);
  }
  common_error = find_common_error(rows, finished);

  head = {{"id", 1}, {"revision", ""}, {"takes_orders", false}, {"running", Json::array()}};
  for (const char* key : {"output", "benchmark", "state", "backend", "agent", "model", "checks"})
    head[key] = text_member(results, key);
  for (const char* key : {"paused", "stopped", "unwritten", "summary"}) head[key] = member(results, key);
  for (const char* key : {"total", "passed", "failed", "running", "pending", "cancelled"})
    head["summary"][key] = integer_member(head["summary"], key);
  head["started_ms"] = integer_member(results, "started_ms");
  head["endpoints"] = base::array_member(results, "endpoints");
}

Json Overview::campaign(const Json& in_coordinator, const Json& devices) const {
  Json campaign = head;
  for (const char* key : {"id", "output", "state", "backend", "agent", "model", "checks", "paused", "stopped",
                          "unwritten", "running", "endpoints", "complaint", "waits_because", "until_ms"}) {
    if (in_coordinator.contains(key)) campaign[key] = in_coordinator.at(key);
  }
  // The file is not rewritten for each reply of the model.
  if (!campaign.at("running").empty()) campaign["summary"]["spend"] = in_coordinator.at("summary").at("spend");
  campaign["takes_orders"] = !in_coordinator.is_null();
  campaign["seconds_left"] = seconds_left(campaign.at("running").empty() ? Json() : in_coordinator, mean_seconds);
  campaign["alerts"] = alerts_of(campaign, devices, common_error);
  return campaign;
}

}  // namespace opsmith::daemon
