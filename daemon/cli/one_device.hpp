#pragma once

#include <functional>
#include <stop_token>

#include "sandbox/execution/backend.hpp"

namespace opsmith::daemon {

/// For commands without a campaign: whichever of these devices is free, and an Error once all have been found
/// unhealthy.
sandbox::LeaseSource leases_of(const std::vector<int>& devices);

/// Does `work` until it ends, or throws Stopped on SIGINT or SIGTERM. Returns that signal, or 0.
int run_interruptibly(const std::function<void(const std::stop_token&)>& work);

}  // namespace opsmith::daemon
