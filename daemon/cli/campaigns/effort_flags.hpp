#pragma once

#include "daemon/campaign/plan.hpp"
#include "daemon/cli/campaigns/agent_flags.hpp"

namespace opsmith::daemon {

/// The flags that say how much work an operator and a campaign get: rounds, samples and budgets.
void declare_effort_flags(Flags& flags);
/// Flags beat the configuration. The price and the longest pause go to the agent's provider.
void read_effort_flags(const Flags& flags, AgentOptions& agent, Plan& plan);

}  // namespace opsmith::daemon
