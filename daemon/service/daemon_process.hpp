#pragma once

#include <memory>
#include <string>
#include <vector>

#include "daemon/service/coordinator_client.hpp"

namespace opsmith::daemon {

/// Made, private, if need be.
fs::path log_folder();
fs::path daemon_log();

/// Starts `opsmith serve` with these flags, apart from the terminal, and connects to it, or to the one that got there
/// first. Throws with its complaint.
std::unique_ptr<CoordinatorClient> start_daemon(const std::vector<std::string>& flags);
/// For the daemon so started: lets its starter go on.
void report_readiness();

/// Each agent takes about ten descriptors, and the usual soft limit is 1024.
void raise_descriptor_limit();

}  // namespace opsmith::daemon
