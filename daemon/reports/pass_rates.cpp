#include "daemon/reports/pass_rates.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace opsmith::daemon {
namespace {

constexpr std::array kSpeedups{0.6, 0.8, 1.0};

std::vector<const sandbox::Verdict*> verdicts_of(const OperatorRow& row) {
  std::vector<const sandbox::Verdict*> verdicts;
  for (const StoredSample& sample : row.samples) {
    if (sample.is_finished()) verdicts.push_back(&sample.result->verdict);
  }
  return verdicts;
}

std::vector<std::string> first_and_last(const std::map<int, double>& pass_at) {
  std::vector<std::string> parts;
  for (const auto& [k, chance] : pass_at) {
    if (k == 1 || k == pass_at.rbegin()->first) parts.push_back(fmt::format("pass@{} {:.1f}%", k, 100 * chance));
  }
  return parts;
}

}  // namespace

std::string describe_checks(std::string_view checks, const Totals& totals) {
  if (checks != name_of(sandbox::Checks::thorough)) return std::string(checks);
  return fmt::format("{}; {} of {} pass benchmark checks", checks, totals.passed_benchmark_checks, totals.total);
}

double pass_at_k(int samples, int passed, int k) {
  double all_fail = 1;
  for (int drawn = 0; drawn < k && all_fail > 0; ++drawn)
    all_fail *= static_cast<double>(samples - passed - drawn) / (samples - drawn);
  return 1 - all_fail;
}

PassRates PassRates::of(const std::vector<OperatorRow>& operators) {
  PassRates rates;
  std::map<int, int> operators_with;
  bool any_is_timed = false;
  for (const OperatorRow& row : operators) {
    const auto verdicts = verdicts_of(row);
    const auto samples = static_cast<int>(verdicts.size());
    if (samples == 0) continue;
    const auto passed_benchmark = std::ranges::count_if(row.samples, &StoredSample::passed_benchmark_checks);
    for (int k = 1; k <= samples; ++k) {
      rates.pass_at[k] += pass_at_k(samples, row.passed_samples(), k);
      rates.benchmark_pass_at[k] += pass_at_k(samples, static_cast<int>(passed_benchmark), k);
      ++operators_with[k];
    }
    for (const double speedup : kSpeedups) {
      const auto fast = std::count_if(verdicts.begin(), verdicts.end(), [&](const auto* verdict) {
        return verdict->passed() && verdict->speedup.value_or(0) >= speedup;
      });
      rates.as_fast_as[speedup].of_operators += fast > 0 ? 1 : 0;
      rates.as_fast_as[speedup].of_samples += static_cast<double>(fast) / samples;
    }
    for (const sandbox::Verdict* verdict : verdicts) any_is_timed |= verdict->speedup.has_value();
  }
  for (auto& [k, sum] : rates.pass_at) sum /= operators_with[k];
  for (auto& [k, sum] : rates.benchmark_pass_at) sum /= operators_with[k];
  for (auto& [speedup, share] : rates.as_fast_as)
    share = {share.of_operators / operators_with[1], share.of_samples / operators_with[1]};
  if (!any_is_timed) rates.as_fast_as.clear();
  return rates;
}

std::string PassRates::describe(std::string_view checks) const {
  std::vector<std::string> parts = first_and_last(pass_at);
  parts.reserve(parts.size() + as_fast_as.size());
  for (const auto& [speedup, share] : as_fast_as) {
    parts.push_back(fmt::format("{:.1f}% of operators at {:g}x", 100 * share.of_operators, speedup));
  }
  if (parts.empty() || checks != name_of(sandbox::Checks::thorough)) return base::join(parts, ", ");
  return base::join(parts, ", ") + "; under benchmark checks, " + base::join(first_and_last(benchmark_pass_at), ", ");
}

}  // namespace opsmith::daemon
