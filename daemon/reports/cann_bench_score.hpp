#pragma once

#include <map>
#include <string>

#include "base/json.hpp"
#include "daemon/campaign/plan.hpp"
#include "daemon/store/campaign_status.hpp"

namespace opsmith::daemon {

inline constexpr const char* kCannBenchScoreFile = "cann_bench_score.json";

/// What an output folder's kernels earn by CANN Bench's formula. Only a pass that a card has timed earns anything.
struct CannBenchScore {
  double points = 0;
  int scored = 0;
  std::map<int, double> by_level;
  OrderedJson operators = OrderedJson::array();  ///< Those that a card has passed, each with its points or why not.

  static CannBenchScore of(const Plan& plan, const CampaignStatus& status);
  OrderedJson json() const;
  /// Empty if a card has passed none of that benchmark's operators.
  std::string describe() const;
};

}  // namespace opsmith::daemon
