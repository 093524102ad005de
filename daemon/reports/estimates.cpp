#include "daemon/reports/estimates.hpp"

#include <cmath>

#include "base/geometric_mean.hpp"
#include "base/text.hpp"

namespace opsmith::daemon {

OrderedJson estimate_and_floor_json(const sandbox::Verdict* verdict) {
  if (verdict == nullptr || !verdict->estimate) return nullptr;
  return {{"microseconds", verdict->estimate->microseconds},
          {"floor_microseconds", verdict->estimate->floor_microseconds}};
}

std::string estimate_and_floor_text(const sandbox::Verdict* verdict) {
  if (verdict == nullptr || !verdict->estimate) return "";
  return fmt::format("estimate {:.1f} us, floor {:.1f} us", verdict->estimate->microseconds,
                     verdict->estimate->floor_microseconds);
}

EstimateSummary EstimateSummary::of(const std::vector<OperatorRow>& rows) {
  std::vector<double> ratios;
  for (const OperatorRow& row : rows) {
    const sandbox::Verdict* verdict = row.verdict();
    if (verdict == nullptr || !verdict->estimate || verdict->estimate->floor_microseconds <= 0) continue;
    ratios.push_back(verdict->estimate->microseconds / verdict->estimate->floor_microseconds);
  }
  return {static_cast<int>(ratios.size()), ratios.empty() ? 0 : base::geometric_mean(ratios)};
}

OrderedJson EstimateSummary::json() const {
  if (operators == 0) return nullptr;
  return {{"operators", operators}, {"times_floor", std::round(1000 * times_floor) / 1000}};
}

std::string EstimateSummary::describe() const {
  if (operators == 0) return "";
  return fmt::format("{:.1f} times the floor, over {}; no card has measured this", times_floor,
                     base::count_of(operators, "operator"));
}

}  // namespace opsmith::daemon
