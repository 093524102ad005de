#include "sandbox/judge/timing.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "sandbox/judge/worker_run.hpp"

namespace opsmith::sandbox {
namespace {

constexpr size_t kLeastSamples = 5;
/// File times advance by the kernel's tick, which is 10 ms at the coarsest.
constexpr double kClockTick = 10'000;
/// What a binding may spend on the host, on top of what the reference does, for each call.
constexpr double kHostAllowance = 20'000;

double change_time(const fs::path& folder, const std::string& name) {
  struct stat status = {};
  if (::fstat(base::open_beneath(folder, name).get(), &status) != 0) base::throw_errno("read", name);
  return static_cast<double>(status.st_ctim.tv_sec) * 1e6 + static_cast<double>(status.st_ctim.tv_nsec) / 1e3;
}

std::vector<double> positive_numbers(const Json& list) {
  std::vector<double> numbers;
  for (const Json& item : list) {
    if (!item.is_number() || !(item.get<double>() > 0)) return {};
    numbers.push_back(item.get<double>());
  }
  return numbers.size() >= kLeastSamples ? numbers : std::vector<double>();
}

double quantile(std::vector<double> values, double share) {
  std::sort(values.begin(), values.end());
  const double at = share * static_cast<double>(values.size() - 1);
  return std::lerp(values[static_cast<size_t>(at)], values[static_cast<size_t>(std::ceil(at))], at - std::floor(at));
}

Latency summarise(const std::vector<double>& values) {
  const double median = quantile(values, 0.5);
  return {median, (quantile(values, 0.75) - quantile(values, 0.25)) / median};
}

double sum(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

}  // namespace

Samples read_samples(const fs::path& folder, size_t case_count) {
  Samples samples;
  for (size_t index = 0; index < case_count; ++index) {
    try {
      const Json record = read_record(folder, std::to_string(index)).value_or(Json());
      CaseSamples found{
          positive_numbers(base::array_member(record, "profiler")),
          positive_numbers(base::array_member(record, "events")),
          change_time(folder, fmt::format("{}.end", index)) - change_time(folder, fmt::format("{}.begin", index))};
      if (!found.events.empty()) samples[index] = std::move(found);
    } catch (const base::Error&) {
      continue;  // That case was not timed.
    }
  }
  return samples;
}

void add_timing(const Samples& reference, const Samples& candidate, Verdict& verdict) {
  const auto has_profile = [&](const auto& entry) {
    const auto other = candidate.find(entry.first);
    return !entry.second.profiler.empty() && other != candidate.end() && !other->second.profiler.empty();
  };
  // One method for both sides and all cases, or the ratios would mean nothing.
  const bool by_profiler = std::all_of(reference.begin(), reference.end(), has_profile);
  Timing timing{by_profiler ? "profiler" : "events", {}};
  double log_sum = 0;
  for (const auto& [index, of_reference] : reference) {
    const auto found = candidate.find(index);
    if (found == candidate.end()) {
      return verdict.notes.push_back(fmt::format("no speed-up: the candidate was not timed on case {}", index + 1));
    }
    const CaseSamples& of_candidate = found->second;
    const std::vector<double>& theirs = by_profiler ? of_reference.profiler : of_reference.events;
    const std::vector<double>& ours = by_profiler ? of_candidate.profiler : of_candidate.events;

    // Both sides prepare their calls alike, so time that the candidate's numbers do not explain is hidden work.
    const double unexplained = of_candidate.outside_total - sum(ours);
    const double expected =
        2 * (of_reference.outside_total - sum(theirs)) + kHostAllowance * static_cast<double>(theirs.size());
    if (unexplained < -kClockTick || unexplained > expected + kClockTick) {
      return verdict.notes.push_back(fmt::format(
          "no speed-up: on case {} the candidate reported {:.1f} ms in all, but a clock outside it saw {:.1f} ms",
          index + 1, sum(ours) / 1e3, of_candidate.outside_total / 1e3));
    }
    const CaseTiming& row =
        timing.cases.emplace_back(CaseTiming{static_cast<int>(index + 1), summarise(theirs), summarise(ours)});
    log_sum += std::log(row.reference.median_us / row.candidate.median_us);
  }
  if (timing.cases.empty()) return verdict.notes.push_back("no speed-up: the reference could not be timed on the card");
  verdict.speedup = std::exp(log_sum / static_cast<double>(timing.cases.size()));
  verdict.timing = std::move(timing);
}

}  // namespace opsmith::sandbox
