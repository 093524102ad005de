#pragma once

#include "agents/agent.hpp"
#include "daemon/setup/machine.hpp"
#include "daemon/setup/run_options.hpp"

namespace opsmith::daemon {

/// All that a campaign needs of the machine. Building it checks each part, and starts and stores nothing.
struct CampaignResources {
  /// `control` is the folder of this user's coordinators, or empty if there can be none.
  CampaignResources(const RunOptions& run, const fs::path& control);

  std::vector<std::string> warnings(const Plan& plan);

  std::unique_ptr<agents::Driver> driver;
  Machine machine;
  agents::Gateway gateway;
  agents::AgentResources agent_resources;
};

}  // namespace opsmith::daemon
