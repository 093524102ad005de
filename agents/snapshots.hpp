#pragma once

#include "agents/gateway/gateway.hpp"

namespace opsmith::agents {

/// Records the operator as it was handed out, and makes `hooks` record the sources of each try that fails.
void record_snapshots(trajectories::Recording& recording, GatewayHooks& hooks,
                      const std::map<std::string, std::string>& handout, const fs::path& workspace);

}  // namespace opsmith::agents
