#include "daemon/store/campaign_status.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "base/time.hpp"

namespace opsmith::daemon {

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

Tally CampaignStatus::tally(bool selected_only) const {
  Tally tally;
  for (const OperatorRow& row : operators) {
    if (selected_only && !row.selected) continue;
    ++tally.total;
    for (const StoredSample& sample : row.samples) tally.samples_left += sample.due && !sample.cancelled ? 1 : 0;
    if (row.has_verdict()) {
      ++(row.result->verdict.passed() ? tally.passed : tally.failed);
      tally.passed_benchmark_checks += row.passed_benchmark_checks() ? 1 : 0;
    } else {
      ++(row.running > 0 ? tally.running : row.cancelled ? tally.cancelled : tally.pending);
    }
  }
  return tally;
}

agents::Spend CampaignStatus::spend() const {
  agents::Spend sum;
  for (const OperatorRow& row : operators) sum += row.spend;
  return sum;
}

std::string describe(const agents::Spend& spend) {
  const auto tokens = static_cast<double>(spend.usage.total());
  return fmt::format("{}, {}{} tokens{}", base::count_of(spend.turns, "turn"), spend.usage.estimated ? "about " : "",
                     tokens >= 1e6 ? fmt::format("{:.1f}M", tokens / 1e6) : std::to_string(spend.usage.total()),
                     spend.cost > 0 ? fmt::format(", cost {:.{}f}", spend.cost, spend.cost < 1 ? 4 : 2) : "");
}

}  // namespace opsmith::daemon
