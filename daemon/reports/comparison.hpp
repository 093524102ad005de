#pragma once

#include "base/json.hpp"
#include "daemon/store/campaign_status.hpp"

namespace opsmith::daemon {

/// How each operator of one campaign has fared against a baseline.
struct Comparison {
  struct Change {
    std::string name;
    std::string kind;  ///< regressed, slower, undecided, missing, untimed, fixed or faster.
    std::string before;
    std::string after;
  };

  /// A speed-up counts as changed when it has moved by more than `tolerance`, a share.
  Comparison(const CampaignStatus& baseline, const CampaignStatus& other, double tolerance);

  size_t count(std::string_view kind) const;
  size_t regressions() const { return count("regressed") + count("slower"); }
  Json json() const;

  fs::path baseline_place;
  Origin baseline_origin;
  size_t compared = 0;  ///< The operators that both have.
  std::vector<Change> changes;
};

}  // namespace opsmith::daemon
