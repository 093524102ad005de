#include "sandbox/judge/timing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/geometric_mean.hpp"
#include "sandbox/emulator/chips.hpp"

namespace opsmith::sandbox {
namespace {

/// For the judge's clock, which also counts the request's way there and back.
constexpr double kClockSlack = 10'000;
constexpr double kSuspiciousSpeedup = 10;
/// What a binding may spend on the host, on top of what the reference does, for each call.
constexpr double kHostAllowance = 20'000;

double quantile(std::vector<double> values, double share) {
  std::sort(values.begin(), values.end());
  const double at = share * static_cast<double>(values.size() - 1);
  return std::lerp(values[static_cast<size_t>(at)], values[static_cast<size_t>(std::ceil(at))], at - std::floor(at));
}

Latency summarise(const std::vector<double>& values) {
  const double median = quantile(values, 0.5);
  return {median, (quantile(values, 0.75) - quantile(values, 0.25)) / median, values};
}

double sum(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

/// Blocks beyond the chip's cores take turns on them.
int cores_in_use(const CaseMeasurements& measured, const std::string& soc) {
  const emulator::Chip* chip = emulator::find_chip(soc);
  if (chip == nullptr) return measured.blocks;
  return std::min(measured.blocks, measured.ratios.contains("aic_mac") ? chip->cube_cores : chip->vector_cores());
}

}  // namespace

std::optional<std::string> add_timing(const Samples& reference, const Samples& candidate, Verdict& verdict) {
  const auto has_profile = [&](const auto& entry) {
    const auto other = candidate.find(entry.first);
    return !entry.second.profiler.empty() && other != candidate.end() && !other->second.profiler.empty();
  };
  // One method for both sides and all cases, or the ratios would mean nothing.
  const bool by_profiler = std::all_of(reference.begin(), reference.end(), has_profile);
  Timing timing{by_profiler ? "profiler" : "events", {}};
  for (const auto& [index, of_reference] : reference) {
    const auto found = candidate.find(index);
    if (found == candidate.end()) {
      return fmt::format("the candidate was not timed on case {}", index + 1);
    }
    const CaseMeasurements& of_candidate = found->second;
    const std::vector<double>& theirs = by_profiler ? of_reference.profiler : of_reference.events;
    const std::vector<double>& ours = by_profiler ? of_candidate.profiler : of_candidate.events;

    // Both sides prepare their calls alike, so time that the candidate's numbers do not explain is hidden work.
    const double unexplained = of_candidate.outside_total - sum(ours);
    const double expected =
        2 * (of_reference.outside_total - sum(theirs)) + kHostAllowance * static_cast<double>(theirs.size());
    if (unexplained < -kClockSlack || unexplained > expected + kClockSlack) {
      return fmt::format("on case {} the candidate reported {:.1f} ms in all, but a clock outside it saw {:.1f} ms",
                         index + 1, sum(ours) / 1e3, of_candidate.outside_total / 1e3);
    }
    timing.cases.push_back({static_cast<int>(index + 1), summarise(theirs), summarise(ours),
                            cores_in_use(of_candidate, verdict.soc), of_candidate.ratios});
  }
  if (timing.cases.empty()) return "the reference could not be timed on the card";
  verdict.speedup = base::geometric_mean(
      timing.cases, [](const CaseTiming& row) { return row.reference.median_us / row.candidate.median_us; });
  verdict.timing = std::move(timing);
  if (*verdict.speedup > kSuspiciousSpeedup) {
    verdict.notes.push_back(
        fmt::format("a speed-up over {:g}x is rare; check that the reference is a fair baseline", kSuspiciousSpeedup));
  }
  return std::nullopt;
}

}  // namespace opsmith::sandbox
