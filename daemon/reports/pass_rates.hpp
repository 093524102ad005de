#pragma once

#include <map>
#include <string>
#include <vector>

#include "daemon/store/campaign_status.hpp"

namespace opsmith::daemon {

/// Over the samples that have a verdict. An INFRA_ERROR is none.
struct PassRates {
  struct Share {
    double of_operators = 0;  ///< With some sample that is so fast.
    double of_samples = 0;    ///< The mean, over operators, of the share of their samples.
  };

  /// By k: the chance that k samples hold a pass, over the operators that have k.
  std::map<int, double> pass_at;
  /// The same, where a sample counts if any of its rounds passed benchmark checks.
  std::map<int, double> benchmark_pass_at;
  /// By speed-up. Empty if nothing was timed.
  std::map<double, Share> as_fast_as;

  static PassRates of(const std::vector<OperatorRow>& operators);
  /// For example "pass@1 50.0%, pass@4 75.0%". Beside thorough checks' rates, it gives benchmark checks'.
  std::string describe(std::string_view checks) const;
};

/// For example "thorough; 2 of 3 pass benchmark checks".
std::string describe_checks(std::string_view checks, const Totals& totals);

/// The unbiased estimate from `passed` of `samples`: 1 - C(samples - passed, k) / C(samples, k).
double pass_at_k(int samples, int passed, int k);

}  // namespace opsmith::daemon
