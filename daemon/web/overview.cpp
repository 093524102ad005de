#include "daemon/web/overview.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <map>

#include "base/hash.hpp"
#include "base/json_object.hpp"
#include "base/time.hpp"
#include "daemon/reports/estimates.hpp"
#include "daemon/reports/results_file.hpp"
#include "daemon/store/status_json.hpp"

namespace opsmith::daemon {
namespace {

constexpr int64_t kFewestAlike = 5;

Json row_json(const OperatorRow& row) {
  const sandbox::Verdict* verdict = row.verdict();
  const sandbox::CaseCounts cases = verdict != nullptr ? verdict->cases : sandbox::CaseCounts();
  return base::json_object<Json>(
      {{"name", row.name},
       {"id", row.id},
       {"level", row.level},
       {"status", row.status()},
       {"gist", verdict != nullptr ? sandbox::gist(*verdict) : ""},
       {"passed", cases.passed},
       {"total", cases.total},
       {"rounds", row.rounds()},
       {"seconds", row.seconds()},
       {"speedup", verdict != nullptr && verdict->speedup ? Json(*verdict->speedup) : Json()},
       {"estimate", Json(estimate_and_floor_json(verdict))},
       {"given_kernel", Json(text_or_null(name_of(row.given_fate())))},
       {"ended_ms", verdict != nullptr ? Json(row.result->ended_ms) : Json()}});
}

// Wrong numbers read alike whatever their cause, so they are left out.
std::string find_common_error(const std::vector<OperatorRow>& rows, int64_t finished) {
  static const RE2 kParticulars(R"(\S*[/\d]\S*)");
  std::map<std::string, std::pair<int64_t, const sandbox::Verdict*>> alike;
  for (const OperatorRow& row : rows) {
    const sandbox::Verdict* verdict = row.verdict();
    if (verdict == nullptr || verdict->passed() || verdict->status == sandbox::Status::incorrect_numerical) continue;
    std::string kind = sandbox::gist(*verdict);
    if (kind.empty()) continue;
    RE2::GlobalReplace(&kind, kParticulars, "");
    auto& [count, example] = alike[kind];
    ++count;
    example = verdict;
  }
  const auto most = std::ranges::max_element(alike, {}, [](const auto& each) { return each.second.first; });
  if (most == alike.end() || most->second.first < std::max(kFewestAlike, finished / 4)) return "";
  const auto& [count, example] = most->second;
  return fmt::format("{} × {}: {}", count, name_of(example->status), sandbox::gist(*example));
}

// Null where the mean says nothing: before the first verdict, during a pause, and when only overdue attempts are left.
Json seconds_left(const CampaignProgress& progress, double mean_seconds) {
  if (progress.attempts_running == 0 || progress.running.empty() || !progress.run.pause.empty()) return nullptr;
  const int64_t now_ms = base::now_ms();
  double work = mean_seconds * progress.attempts_queued;
  double longest = work > 0 ? mean_seconds : 0;
  for (const RunningOperator& op : progress.running) {
    const double rest = mean_seconds - static_cast<double>(now_ms - op.since_ms) / 1000;
    work += std::max(0.0, rest);
    longest = std::max(longest, rest);
  }
  if (work == 0) return nullptr;
  const auto seconds = static_cast<int64_t>(std::max(work / progress.attempts_running, longest));
  const int64_t until_ms = progress.until_ms > 0 ? progress.until_ms : INT64_MAX;
  return std::max<int64_t>(0, std::min(seconds, (until_ms - now_ms) / 1000));
}

Json alerts_of(const CampaignListing& listing, const RunInfo& run, const std::vector<DeviceStatus>& devices,
               const std::string& common_error) {
  Json alerts = Json::array();
  const auto add = [&](const char* kind, const std::string& text) {
    if (!text.empty()) alerts.push_back({{"kind", kind}, {"text", text}});
  };
  add("failed", listing.error);
  add("stopped", run.halt);
  add("unwritten", run.unwritten);
  if (listing.state == CampaignState::stopped && alerts.empty())
    add("stopped", "some attempts got no verdict, because of the machine or a provider");
  if (listing.state == CampaignState::interrupted && alerts.empty()) add("interrupted", "the same command resumes it");
  if (listing.state == CampaignState::running || listing.state == CampaignState::paused) {
    add("paused", run.pause);
    add("waiting", listing.waits_because);
    for (const agents::EndpointStatus& endpoint : run.endpoints) {
      if (!endpoint.fault.empty()) add("provider", endpoint.name + ": " + endpoint.fault);
    }
    for (const DeviceStatus& device : devices) {
      if (device.health_problem && device.backend == run.origin.backend)
        add("card", fmt::format("NPU {}: {}", device.id, *device.health_problem));
    }
  }
  add("common_error", common_error);
  return alerts;
}

}  // namespace

Overview::Overview(const CampaignStatus& status)
    : output(status.output),
      state(status.state),
      run(status.run),
      started_ms(status.started_ms),
      summary(summary_json(status)) {
  int64_t finished = 0;
  std::string changes = name_of(state);
  for (const OperatorRow& row : status.operators) {
    rows.push_back(row_json(row));
    changes += fmt::format("{} {} {} {}\n", row.name, row.status(), row.rounds(), row.attempts);
    if (row.has_verdict())
      mean_seconds += (static_cast<double>(row.seconds()) - mean_seconds) / static_cast<double>(++finished);
  }
  revision = base::digest({changes});
  common_error = find_common_error(status.operators, finished);
}

Json Overview::campaign(const CampaignListing* listing, const std::vector<DeviceStatus>& devices) const {
  const CampaignListing listed = listing != nullptr ? *listing : CampaignListing{.id = 1, .state = state};
  const CampaignProgress progress = listed.progress.value_or(CampaignProgress{.run = run});
  Json campaign = run_json(progress.run);
  campaign.update({{"id", listed.id},
                   {"output", output.native()},
                   {"benchmark", run.benchmark.native()},
                   {"state", name_of(listed.state)},
                   {"started_ms", started_ms},
                   {"revision", revision},
                   {"summary", summary},
                   {"running", progress.running},
                   {"complaint", text_or_null(listed.error)},
                   {"waits_because", text_or_null(listed.waits_because)},
                   {"until_ms", progress.until_ms > 0 ? Json(progress.until_ms) : Json()},
                   {"takes_orders", listing != nullptr},
                   {"seconds_left", seconds_left(progress, mean_seconds)},
                   {"alerts", alerts_of(listed, progress.run, devices, common_error)}});
  if (listed.progress) {
    campaign["own_summary"] = totals_json(progress.totals);
    campaign["own_summary"].erase("spend");
  }
  // A large store is read less often than the model replies, but only it has what other runs in the folder spend.
  if (!progress.running.empty() &&
      progress.totals.spend.usage.total() > base::integer_member(summary.at("spend"), "tokens"))
    campaign["summary"]["spend"] = spend_json(progress.totals.spend);
  return campaign;
}

}  // namespace opsmith::daemon
