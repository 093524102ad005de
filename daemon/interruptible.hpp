#pragma once

#include <functional>
#include <stop_token>

namespace opsmith::daemon {

/// Does `work` until it ends, or throws Stopped on SIGINT or SIGTERM. Returns that signal, or 0.
int run_interruptibly(const std::function<void(const std::stop_token&)>& work);

}  // namespace opsmith::daemon
