#pragma once

#include "agents/agent.hpp"
#include "daemon/cli/console.hpp"
#include "daemon/cli/machine.hpp"
#include "daemon/cli/run_flags.hpp"

namespace opsmith::daemon {

/// All that a campaign needs of the machine. Building it checks each part, and starts and stores nothing.
struct Equipment {
  /// `control` is the folder of this user's hubs, or empty if there can be none.
  Equipment(const RunFlags& run, const fs::path& control);

  void describe(Console& console, const Plan& plan);

  std::unique_ptr<agents::Driver> driver;
  Machine machine;
  agents::Gateway gateway;
  agents::Crew crew;
};

}  // namespace opsmith::daemon
