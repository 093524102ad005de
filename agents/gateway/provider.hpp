#pragma once

#include <string>
#include <vector>

#include "agents/gateway/http.hpp"
#include "base/files.hpp"
#include "sandbox/jail/process.hpp"

namespace opsmith::agents {

/// The model endpoint behind the gateway.
struct Provider {
  std::string base_url;  ///< Without a final slash or `/v1`.
  std::string model;     ///< Empty leaves the choice to the agent.
  Headers credentials;   ///< Added to each request. Never shown, stored or given to a jail.
  /// Settings for agents that hold no secret, such as which model Claude Code's sub-agents use.
  sandbox::Environment agent_settings;

  /// False when there is neither a key nor an endpoint that might do without one.
  bool is_configured() const;
  /// `headers`, with the credentials and what every request needs.
  Headers request_headers(Headers headers = {}) const;
  /// The URL without a user name or password.
  std::string shown_url() const;
  std::string without_secrets(std::string text) const;
};

/// Claude Code's settings files for the current folder, the one that prevails first.
std::vector<fs::path> claude_settings_files(const sandbox::Environment& environment);

/// Takes each value from its flag, else the ANTHROPIC_* variables, else Claude Code's settings. Throws on a bad one.
Provider find_provider(const std::string& base_url_flag, const std::string& model_flag,
                       const sandbox::Environment& environment, const std::vector<fs::path>& settings_files);

}  // namespace opsmith::agents
