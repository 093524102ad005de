#pragma once

#include "daemon/cli/flags.hpp"
#include "daemon/setup/agent_options.hpp"

namespace opsmith::daemon {

/// The flags that choose an agent and its model.
struct AgentFlags : AgentOptions {
  static void declare(Flags& flags);
  static AgentFlags read(const Flags& flags);
};

}  // namespace opsmith::daemon
