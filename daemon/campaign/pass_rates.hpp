#pragma once

#include <map>
#include <string>
#include <vector>

#include "daemon/campaign/board.hpp"

namespace opsmith::daemon {

/// Over the samples that have a verdict. An INFRA_ERROR is none.
struct PassRates {
  struct Share {
    double of_operators = 0;  ///< With some sample that is so fast.
    double of_samples = 0;    ///< The mean, over operators, of the share of their samples.
  };

  /// By k: the chance that k samples hold a pass, over the operators that have k.
  std::map<int, double> pass_at;
  /// By speed-up. Empty if nothing was timed.
  std::map<double, Share> as_fast_as;

  static PassRates of(const std::vector<OperatorRow>& operators);
  /// For example "pass@1 50.0%, pass@4 75.0%".
  std::string describe() const;
};

/// The unbiased estimate from `passed` of `samples`: 1 - C(samples - passed, k) / C(samples, k).
double pass_at_k(int samples, int passed, int k);

}  // namespace opsmith::daemon
