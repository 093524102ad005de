#pragma once

#include <memory>
#include <string>

#include "agents/drivers/driver.hpp"
#include "daemon/config.hpp"

namespace opsmith::daemon {

/// An agent and its model.
struct AgentOptions {
  std::string kind;
  std::string command;
  std::string claude_program;
  bool text_mode = false;
  size_t disk_bytes = 0;
  sandbox::Environment environment;  ///< With that of `--env-file`.
  Config config;
  agents::Provider provider;

  /// Throws if the agent's program is missing.
  std::unique_ptr<agents::Driver> make_driver() const;
  /// Throws if the agent needs a model, and there is no endpoint to ask.
  void require_provider() const;
};

bool is_built_in(const std::string& kind);

/// The files that may hold the user's keys.
std::vector<fs::path> files_with_keys(const Config& config);
/// For a command that takes no `--config`.
std::vector<fs::path> files_with_keys();

}  // namespace opsmith::daemon
