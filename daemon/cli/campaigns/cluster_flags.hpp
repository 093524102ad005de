#pragma once

#include <optional>

#include "daemon/cli/flags.hpp"
#include "daemon/cluster/cluster.hpp"

namespace opsmith::daemon {

void declare_cluster_flags(Flags& flags);
/// Nothing without `--cluster`. The backend is left for the caller to fill in.
std::optional<Cluster> read_cluster_flags(const Flags& flags);
/// Those that were given, as the daemon offers them to a campaign that names no cards.
std::vector<std::string> cluster_arguments(const Flags& flags);

}  // namespace opsmith::daemon
