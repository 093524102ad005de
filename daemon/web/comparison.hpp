#pragma once

#include "base/json.hpp"

namespace opsmith::daemon {

/// How each operator of one results.json has fared against a baseline's:
/// `{"baseline", "backend", "model", "compared", "regressions", "changes": [{"name", "kind", "before", "after"}]}`.
/// A speed-up counts as changed when it has moved by more than `tolerance`, a share.
Json compare_results(const Json& baseline, const Json& results, double tolerance);

}  // namespace opsmith::daemon
