#pragma once

#include <vector>

#include "sandbox/execution/backend.hpp"

namespace opsmith::daemon {

/// For commands without a campaign: the allocator in this process, with no coordinator between. Once all of these
/// devices have been found unhealthy, asking for one throws.
sandbox::LeaseSource local_leases(const std::vector<int>& devices);

}  // namespace opsmith::daemon
