#pragma once

#include <string>
#include <vector>

#include "agents/providers/endpoint.hpp"
#include "sandbox/jail/process.hpp"

namespace opsmith::agents {

/// The endpoints behind the gateway.
struct Provider {
  std::vector<Endpoint> endpoints;  ///< Empty when there is neither a key nor an address that might do without one.
  std::string model;                ///< What agents are told to ask for. Empty leaves the choice to them.
  /// Settings for agents that hold no secret, such as which model Claude Code's sub-agents use.
  sandbox::Environment agent_settings;
  /// Every key that was found, used or not.
  std::vector<std::string> secrets;
  /// How long to wait when no endpoint works.
  std::chrono::seconds longest_pause{86400};

  bool is_configured() const { return !endpoints.empty(); }
  /// The names of the models that answer, joined by "+".
  std::string models() const;
  /// For example "model glm-5 at https://host/v1 (openai)".
  std::string describe() const;
  /// Of the addresses and keys. A key in a file counts by the file's name, since it may be replaced.
  std::string digest() const;
  std::string without_secrets(std::string text) const { return agents::without_secrets(std::move(text), secrets); }
};

/// What the command line and the configuration file say.
struct ProviderChoice {
  std::string base_url;
  std::string model;
  std::optional<Protocol> protocol;
  std::vector<Endpoint> pool;  ///< Used unless `base_url` is given.
};

/// Claude Code's settings files for the current folder, the one that prevails first.
std::vector<fs::path> claude_settings_files(const sandbox::Environment& environment);

/// Takes each value from the choice, else the variables, else Claude Code's settings. Throws on a bad one.
Provider find_provider(const ProviderChoice& choice, const sandbox::Environment& environment,
                       const std::vector<fs::path>& settings_files);

/// The proxies and certificates that the variables name, where the route has none of its own.
void add_route_from_variables(const sandbox::Environment& environment, const std::string& url, Route& route);

}  // namespace opsmith::agents
