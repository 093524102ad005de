#pragma once

#include <memory>
#include <string>

#include "agents/drivers/driver.hpp"
#include "daemon/cli/flags.hpp"

namespace opsmith::daemon {

/// The flags that choose an agent and its model.
struct AgentFlags {
  std::string kind;
  std::string command;
  std::string claude_program;
  agents::Provider provider;

  static void declare(Flags& flags);
  static AgentFlags read(const Flags& flags);

  /// Throws if the agent's program is missing.
  std::unique_ptr<agents::Driver> make_driver() const;
  /// Throws if the agent needs a model, and there is no endpoint to ask.
  void require_provider() const;
};

/// The files that may hold the user's key.
std::vector<fs::path> files_with_keys();

}  // namespace opsmith::daemon
