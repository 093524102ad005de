#pragma once

#include "daemon/cli/flags.hpp"
#include "daemon/setup/reward_resources.hpp"

namespace opsmith::daemon {

/// Those of `serve` that are for rewards, with the judge's.
void declare_reward_flags(Flags& flags);
/// Nothing without `--benchmark-dir`.
std::optional<RewardOptions> read_reward_flags(const Flags& flags);

}  // namespace opsmith::daemon
