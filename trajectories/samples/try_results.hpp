#pragma once

#include <optional>

#include "trajectories/recording/recording.hpp"

namespace opsmith::trajectories {

/// For a recording that has no digests: the request that brought the model the last passing `opsmith try` since
/// `from_ms`, unless the sources may have changed in between. With `must_be_alone`, none if another try passed too.
std::optional<size_t> find_passing_try(const ExchangeLog& log, int64_t from_ms, bool must_be_alone);

}  // namespace opsmith::trajectories
