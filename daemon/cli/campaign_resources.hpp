#pragma once

#include "agents/agent.hpp"
#include "daemon/cli/campaigns/run_flags.hpp"
#include "daemon/cli/console.hpp"
#include "daemon/cli/machine.hpp"

namespace opsmith::daemon {

/// All that a campaign needs of the machine. Building it checks each part, and starts and stores nothing.
struct CampaignResources {
  /// `control` is the folder of this user's coordinators, or empty if there can be none.
  CampaignResources(const RunFlags& run, const fs::path& control);

  void describe(Console& console, const Plan& plan);

  std::unique_ptr<agents::Driver> driver;
  Machine machine;
  agents::Gateway gateway;
  agents::AgentResources agent_resources;
};

}  // namespace opsmith::daemon
