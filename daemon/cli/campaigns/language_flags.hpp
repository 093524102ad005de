#pragma once

#include "daemon/cli/campaigns/run_flags.hpp"

namespace opsmith::daemon {

/// Applies `--language` to a run whose other flags have been read.
void read_language(const Flags& flags, RunFlags& run);

}  // namespace opsmith::daemon
