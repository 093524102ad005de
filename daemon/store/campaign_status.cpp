#include "daemon/store/campaign_status.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "base/time.hpp"

namespace opsmith::daemon {
namespace {

constexpr std::array<std::string_view, 8> kStateNames{"starting", "running",   "paused",      "finished",
                                                      "stopped",  "cancelled", "interrupted", "failed"};

}  // namespace

std::string name_of(CampaignState state) {
  return std::string(kStateNames.at(static_cast<size_t>(state)));
}

CampaignState parse_campaign_state(const std::string& name) {
  const auto* const found = std::ranges::find(kStateNames, name);
  if (found == kStateNames.end()) throw base::Error("'{}' is not a state of a campaign", base::headline(name));
  return static_cast<CampaignState>(found - kStateNames.begin());
}

bool OperatorRow::passed_benchmark_checks() const {
  return std::ranges::any_of(samples, &StoredSample::passed_benchmark_checks);
}

std::string OperatorRow::status() const {
  return has_verdict() ? name_of(result->verdict.status)
         : running > 0 ? "RUNNING"
         : cancelled   ? "CANCELLED"
                       : "PENDING";
}

int64_t OperatorRow::seconds() const {
  return (has_verdict() ? result->length_ms() : running > 0 ? base::now_ms() - running_since_ms : 0) / 1000;
}

Totals CampaignStatus::totals(bool selected_only) const {
  Totals totals;
  for (const OperatorRow& row : operators) {
    totals.spend += row.spend;
    if (selected_only && !row.selected) continue;
    ++totals.total;
    for (const StoredSample& sample : row.samples) totals.samples_left += sample.due && !sample.cancelled ? 1 : 0;
    if (row.has_verdict()) {
      ++(row.result->verdict.passed() ? totals.passed : totals.failed);
      totals.passed_benchmark_checks += row.passed_benchmark_checks() ? 1 : 0;
      if (!row.result->verdict.passed()) continue;
      totals.passed_from_given += row.given_fate() != GivenFate::none_given ? 1 : 0;
      totals.passed_as_given += row.given_fate() == GivenFate::kept ? 1 : 0;
    } else {
      ++(row.running > 0 ? totals.running : row.cancelled ? totals.cancelled : totals.pending);
    }
  }
  return totals;
}

CampaignState CampaignStatus::state_at_rest() const {
  if (!run.halt.empty()) return run.halt == kHaltOfCancel ? CampaignState::cancelled : CampaignState::stopped;
  return totals().has_work_left() ? CampaignState::interrupted : CampaignState::finished;
}

std::string describe_given_kernels(const Totals& totals) {
  if (totals.passed_from_given == 0) return "";
  return fmt::format("{} of the passes started from a given kernel; an agent improved {} of those",
                     totals.passed_from_given, totals.passed_from_given - totals.passed_as_given);
}

std::string describe(const agents::Spend& spend) {
  const auto tokens = static_cast<double>(spend.usage.total());
  return fmt::format("{}, {}{} tokens{}", base::count_of(spend.turns, "turn"), spend.usage.estimated ? "about " : "",
                     tokens >= 1e6 ? fmt::format("{:.1f}M", tokens / 1e6) : std::to_string(spend.usage.total()),
                     spend.cost > 0 ? fmt::format(", cost {:.{}f}", spend.cost, spend.cost < 1 ? 4 : 2) : "");
}

}  // namespace opsmith::daemon
