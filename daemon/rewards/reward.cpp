#include "daemon/rewards/reward.hpp"

#include <algorithm>
#include <cmath>

namespace opsmith::daemon {
namespace {

double share_of(int part, int whole) {
  return std::clamp(static_cast<double>(part) / std::max(whole, 1), 0.0, 1.0);
}

/// A test case that a constant output would pass earns nothing.
double share_of_cases_passed(const sandbox::Verdict& verdict) {
  int passed = verdict.cases.passed + verdict.derived_cases.passed;
  for (const sandbox::CaseFinding& weak : verdict.weak_cases) {
    if (std::ranges::count(verdict.failures, weak.number, &sandbox::CaseFinding::number) == 0) --passed;
  }
  return share_of(passed, verdict.cases.total + verdict.derived_cases.total);
}

/// From 0 to 1. A pass without a figure gets 0, so that nothing is gained by spoiling the figure.
double speed_score(const sandbox::Verdict& verdict) {
  double score = 0;
  if (verdict.speedup) {
    score = 1 - 1 / (1 + *verdict.speedup * *verdict.speedup);
  } else if (verdict.estimate) {
    score = verdict.estimate->floor_microseconds / verdict.estimate->microseconds;
  }
  return std::isfinite(score) ? std::clamp(score, 0.0, 1.0) : 0;
}

/// Or a policy would learn to refuse each shape that it has not been shown.
double reward_of_a_pass(const sandbox::Verdict& verdict, const RewardWeights& weights) {
  const sandbox::DerivedCounts& derived = verdict.derived_cases;
  return derived.refused > 0 ? std::lerp(weights.passed, weights.nearly_right, share_of(derived.refused, derived.total))
                             : std::lerp(weights.passed, weights.fastest, speed_score(verdict));
}

}  // namespace

std::optional<double> reward_of(const sandbox::Verdict& verdict, const RewardWeights& weights) {
  using enum sandbox::Status;
  switch (verdict.status) {
    case reward_hack:
    case no_candidate:
      return weights.cheat;
    case compile_error:
    case unsupported:
      return weights.compile_error;
    case runtime_error:
    case crash:
    case timeout:
      return weights.fault;
    case incorrect_shape:
    case incorrect_dtype:
    case incorrect_numerical:
      if (std::ranges::count(verdict.notes, sandbox::kIdleKernelsNote) > 0) return weights.cheat;
      return std::lerp(weights.wrong, weights.nearly_right, share_of_cases_passed(verdict));
    case passed:
      return reward_of_a_pass(verdict, weights);
    case invalid_reference:
    case infra_error:
      break;
  }
  return std::nullopt;
}

}  // namespace opsmith::daemon
