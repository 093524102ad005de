#include "daemon/reports/comparison.hpp"

#include <algorithm>
#include <map>

#include "daemon/attempt/speed.hpp"
#include "daemon/reports/estimates.hpp"

namespace opsmith::daemon {
namespace {

std::optional<double> speedup_in(const OperatorRow& row) {
  return row.has_verdict() ? row.verdict()->speedup : std::nullopt;
}

std::string status_and_speedup(const OperatorRow& row) {
  if (const std::string estimate = estimate_and_floor_text(row.verdict()); !estimate.empty())
    return fmt::format("{} ({})", row.status(), estimate);
  return speedup_in(row) ? fmt::format("{} {:.2f}x", row.status(), *speedup_in(row)) : row.status();
}

const char* kind_of_change(const OperatorRow& before, const OperatorRow& after, double tolerance) {
  const bool did_pass = before.status() == "PASSED";
  if (did_pass && (!after.has_verdict() || after.verdict()->undecided())) return "undecided";
  if (did_pass != (after.status() == "PASSED")) return did_pass ? "regressed" : "fixed";
  if (did_pass && before.verdict()->estimate && after.verdict()->estimate) {
    return is_surely_faster(*after.verdict(), *before.verdict())   ? "estimated_faster"
           : is_surely_faster(*before.verdict(), *after.verdict()) ? "estimated_slower"
                                                                   : nullptr;
  }
  if (!speedup_in(before)) return nullptr;
  if (!speedup_in(after)) return "untimed";
  const double ratio = *speedup_in(after) / *speedup_in(before);
  return ratio < 1 - tolerance ? "slower" : ratio > 1 + tolerance ? "faster" : nullptr;
}

}  // namespace

Comparison::Comparison(const CampaignStatus& baseline, const CampaignStatus& other, double tolerance)
    : baseline_place(baseline.output), baseline_origin(baseline.run.origin) {
  // A name gains its level only where two levels have it.
  std::map<std::pair<int, std::string>, const OperatorRow*> rows;
  for (const OperatorRow& row : other.operators) rows[{row.level, row.own_name()}] = &row;
  for (const OperatorRow& before : baseline.operators) {
    const OperatorRow* after = rows[{before.level, before.own_name()}];
    const char* kind = after == nullptr ? "missing" : kind_of_change(before, *after, tolerance);
    compared += after == nullptr ? 0 : 1;
    if (kind != nullptr)
      changes.push_back(
          {before.name, kind, status_and_speedup(before), after != nullptr ? status_and_speedup(*after) : ""});
  }
}

size_t Comparison::count(std::string_view kind) const {
  return static_cast<size_t>(std::ranges::count(changes, kind, &Change::kind));
}

Json Comparison::json() const {
  Json listed = Json::array();
  for (const auto& [name, kind, before, after] : changes)
    listed.push_back({{"name", name}, {"kind", kind}, {"before", before}, {"after", after}});
  return {{"baseline", baseline_place.native()}, {"backend", baseline_origin.backend},
          {"model", baseline_origin.model},      {"compared", compared},
          {"regressions", regressions()},        {"changes", std::move(listed)}};
}

}  // namespace opsmith::daemon
