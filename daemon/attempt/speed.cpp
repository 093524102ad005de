#include "daemon/attempt/speed.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/geometric_mean.hpp"
#include "sandbox/speed/measured_profile.hpp"

namespace opsmith::daemon {
namespace {

using sandbox::CaseTiming;
using sandbox::Verdict;

/// The standard error of the median of ten calls, in interquartile ranges.
constexpr double kErrorOfAMedian = 0.3;
/// For drift between runs, which the spread within one cannot show.
constexpr double kLeastNoise = 0.02;
/// An estimate moves a little with the inputs that were drawn, if the kernel branches on them.
constexpr double kLeastEstimatedGain = 0.03;
constexpr double kNearTheFloor = 1.1;
/// The floor leaves out the starting of many cores, which even the best kernel pays for.
constexpr double kNearTheFloorWithoutAdvice = 1.5;

// More cases do not make it smaller, since they all meet the card in one state.
double error_of_speedup(const Verdict& verdict) {
  double sum = 0;
  for (const CaseTiming& row : verdict.timing->cases) sum += std::hypot(row.reference.spread, row.candidate.spread);
  return kErrorOfAMedian * sum / static_cast<double>(verdict.timing->cases.size());
}

double mean_latency(const Verdict& verdict) {
  return base::geometric_mean(verdict.timing->cases, [](const CaseTiming& row) { return row.candidate.median_us; });
}

bool is_timed(const Verdict& verdict) {
  return verdict.speedup && verdict.timing && !verdict.timing->cases.empty();
}

bool have_comparable_estimates(const Verdict& one, const Verdict& other) {
  const auto numbers = [](const Verdict& verdict) {
    std::set<int> found;
    for (const sandbox::CaseEstimate& each : verdict.estimate->cases) found.insert(each.number);
    return found;
  };
  return one.estimate && other.estimate && !is_timed(one) && !is_timed(other) && one.backend == other.backend &&
         one.soc == other.soc && numbers(one) == numbers(other);
}

/// Why a pass is worth less than `best`, however fast it is. Empty if it is not.
std::string shortfall_against(const Verdict& pass, const Verdict& best) {
  if (pass.derived_cases.refused > best.derived_cases.refused) return "it refuses more shapes";
  if (pass.cases.passed < best.cases.passed) return "fewer of its cases were checked";
  return pass.hazards.size() > best.hazards.size() ? "it has more hazards" : "";
}

/// The share by which two timed verdicts' speeds must differ for that to be more than noise.
double noise_between(const Verdict& one, const Verdict& other) {
  return std::max(kLeastNoise, 2 * std::hypot(error_of_speedup(one), error_of_speedup(other)));
}

/// The slowest case against the reference comes first.
std::string timing_table(const Verdict& verdict) {
  constexpr size_t kMostRows = 64;
  if (!is_timed(verdict)) return "";
  const auto ratio = [](const CaseTiming& row) { return row.reference.median_us / row.candidate.median_us; };
  std::vector<CaseTiming> rows = verdict.timing->cases;
  std::stable_sort(rows.begin(), rows.end(),
                   [&](const CaseTiming& a, const CaseTiming& b) { return ratio(a) < ratio(b); });
  std::string text = fmt::format("Microseconds a call, by the {}; cases count from 1 in the operator's order:\n",
                                 verdict.timing->method);
  for (size_t i = 0; i < std::min(rows.size(), kMostRows); ++i) {
    text += fmt::format("case {}: yours {:.1f} (spread {:.0f}%), reference {:.1f}, {:.2f}x\n", rows[i].number,
                        rows[i].candidate.median_us, 100 * rows[i].candidate.spread, rows[i].reference.median_us,
                        ratio(rows[i]));
  }
  return rows.size() > kMostRows ? text + fmt::format("and {} faster cases\n", rows.size() - kMostRows) : text;
}

}  // namespace

bool improves_on(const Verdict& challenger, const Verdict& best) {
  if (!best.passed() || !challenger.passed()) return challenger.at_least_as_good_as(best);
  if (is_timed(challenger) && best.estimate && !is_timed(best)) return true;
  if (!shortfall_against(challenger, best).empty()) return false;
  if (have_comparable_estimates(challenger, best))
    return best.estimate->microseconds > (1 + kLeastEstimatedGain) * challenger.estimate->microseconds;
  if (!is_timed(challenger) || !is_timed(best)) return is_timed(challenger);
  // Events count the host's time too, so their ratios lie closer to 1 than the profiler's, and the two do not compare.
  if (are_timed_differently(challenger, best)) return false;
  // A reference that happened to run slowly is no gain, and nor is a card that happened to run fast.
  const double gain = std::min(*challenger.speedup / *best.speedup, mean_latency(best) / mean_latency(challenger));
  return gain > 1 + noise_between(challenger, best);
}

bool is_surely_faster(const Verdict& one, const Verdict& other) {
  if (!one.passed() || !other.passed() || !improves_on(one, other)) return false;
  if (have_comparable_estimates(one, other))
    return other.estimate->microseconds >= sandbox::kEstimateErrorFactor * one.estimate->microseconds;
  return is_timed(one) && is_timed(other) && one.soc == other.soc &&
         std::ranges::equal(one.timing->cases, other.timing->cases, {}, &CaseTiming::number, &CaseTiming::number);
}

bool is_at_its_floor(const Verdict& verdict) {
  if (!verdict.estimate || is_timed(verdict)) return false;
  const double most = verdict.estimate->advice.empty() ? kNearTheFloorWithoutAdvice : kNearTheFloor;
  return verdict.estimate->microseconds <= most * verdict.estimate->floor_microseconds;
}

bool are_timed_differently(const Verdict& one, const Verdict& other) {
  return one.passed() && other.passed() && is_timed(one) && is_timed(other) &&
         one.timing->method != other.timing->method;
}

void time_alike(const Retimable& one, const Retimable& other) {
  const bool one_has_profile = is_timed(one.verdict) && one.verdict.timing->method == "profiler";
  for (const Retimable* each : {one_has_profile ? &other : &one, one_has_profile ? &one : &other}) {
    if (!are_timed_differently(one.verdict, other.verdict)) return;
    const Verdict again = each->judge_again();
    if (!are_timed_differently(again, each->verdict)) continue;
    each->verdict.speedup = again.speedup;
    each->verdict.timing = again.timing;
  }
}

std::string timed_feedback(const Verdict& verdict) {
  return sandbox::feedback(verdict) + timing_table(verdict) + describe_measured_profile_briefly(verdict);
}

std::string speed_feedback(const Verdict& left, const Verdict& best, bool is_best_round) {
  std::string text = timed_feedback(left);
  const auto estimated = [](const Verdict& verdict) { return verdict.estimate ? verdict.estimate->microseconds : 0; };
  if (is_best_round && left.speedup == best.speedup && estimated(left) == estimated(best))
    return text + "That is your best so far.";
  if (const std::string shortfall = shortfall_against(left, best); left.passed() && !shortfall.empty()) {
    text += "That does not count, since " + shortfall + ". ";
  } else if (left.timing && best.timing) {
    text += fmt::format("That is no gain, where one must exceed {:.1f}% of noise. ", 100 * noise_between(left, best));
  } else if (left.estimate && best.estimate) {
    text += fmt::format("That is no gain, where one must exceed {:.0f}%. ", 100 * kLeastEstimatedGain);
  }
  if (best.estimate) text += fmt::format("Your best version stands, at an estimate of {:.1f} us.\n", estimated(best));
  if (best.speedup) text += fmt::format("Your best version stands, at {:.2f}x.\n", *best.speedup);
  return left.timing ? text : text + timing_table(best);
}

std::string describe_gain(const Verdict& after, const Verdict& before) {
  if (!after.passed()) return "it failed with " + name_of(after.status);
  if (std::string shortfall = shortfall_against(after, before); !shortfall.empty()) return shortfall;
  if (have_comparable_estimates(after, before)) {
    return fmt::format("the estimate went from {:.1f} us to {:.1f} us", before.estimate->microseconds,
                       after.estimate->microseconds);
  }
  if (!is_timed(after) || !is_timed(before) || are_timed_differently(after, before))
    return "its speed does not compare";
  return fmt::format("the speed-up went from {:.2f}x to {:.2f}x", *before.speedup, *after.speedup);
}

}  // namespace opsmith::daemon
