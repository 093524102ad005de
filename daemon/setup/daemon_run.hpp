#pragma once

#include "daemon/api/access.hpp"
#include "daemon/service/coordinator.hpp"
#include "daemon/setup/reward_resources.hpp"

namespace opsmith::daemon {

/// Puts the daemon together in this process, and returns when it has stopped. `on_ready` gets the address of its status
/// page, or nothing. Throws if one is running already.
void run_daemon(const Coordinator::Settings& settings, const std::optional<HttpAccess>& http,
                const std::optional<RewardOptions>& reward_options,
                const std::function<void(const std::string& page)>& on_ready);
void require_no_daemon();
/// Waits until it has stopped. Returns false if none was running.
bool stop_daemon();

}  // namespace opsmith::daemon
