#pragma once

#include <optional>

#include "sandbox/judge/verdict.hpp"

namespace opsmith::daemon {

/// The rungs of the reward's ladder, from the lowest up. None is below the one before it, and all lie in [0, 1].
struct RewardWeights {
  double cheat = 0;  ///< Or no kernel.
  double compile_error = 0.1;
  double fault = 0.2;
  double wrong = 0.3;         ///< It ran, and no test case was right.
  double nearly_right = 0.4;  ///< What a wrong kernel approaches as more test cases are right.
  double passed = 0.5;
  double fastest = 1;  ///< What a pass approaches as it gets faster.
};

/// Nothing if the trouble is not the candidate's. The operator's reference must be known to work here, since
/// UNSUPPORTED is taken to be the candidate's choice.
std::optional<double> reward_of(const sandbox::Verdict& verdict, const RewardWeights& weights);

}  // namespace opsmith::daemon
