#pragma once

#include "agents/gateway/gateway.hpp"

namespace opsmith::agents {

/// How the recording names a version of an agent's sources. Never empty.
std::string digest_of_sources(std::map<std::string, std::string> sources);

/// Records the operator as it was handed out. Makes `hooks` record the sources of each try that fails, and which
/// sources the workspace holds at each request.
void record_snapshots(trajectories::Recording& recording, GatewayHooks& hooks,
                      const std::map<std::string, std::string>& agent_task_files, const fs::path& workspace);

}  // namespace opsmith::agents
