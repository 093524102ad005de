#pragma once

#include "base/json.hpp"
#include "daemon/store/campaign_status.hpp"

// How reports show an estimate: always beside its floor, and never among measurements.
namespace opsmith::daemon {

/// Null if there is no verdict, or it has no estimate.
OrderedJson estimate_and_floor_json(const sandbox::Verdict* verdict);
/// For example "estimate 41.2 us, floor 33.0 us". Empty likewise.
std::string estimate_and_floor_text(const sandbox::Verdict* verdict);

/// Over the operators that have an estimate.
struct EstimateSummary {
  int operators = 0;
  double times_floor = 0;  ///< The geometric mean.

  static EstimateSummary of(const std::vector<OperatorRow>& rows);
  /// Null, or empty, if none has.
  OrderedJson json() const;
  std::string describe() const;
};

}  // namespace opsmith::daemon
