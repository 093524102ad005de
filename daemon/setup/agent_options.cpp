#include "daemon/setup/agent_options.hpp"

#include <algorithm>
#include <fstream>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sandbox/installation.hpp"

namespace opsmith::daemon {
namespace {

bool names_a_key(const std::string& line, const Config& config) {
  const auto is_in_line = [&](const agents::Endpoint& endpoint) {
    return agents::without_secrets(line, {endpoint.key}) != line;
  };
  return base::contains(line, "ANTHROPIC_API_KEY") || base::contains(line, "ANTHROPIC_AUTH_TOKEN") ||
         base::contains(line, "OPENAI_API_KEY") ||
         std::any_of(config.endpoints.begin(), config.endpoints.end(), is_in_line);
}

}  // namespace

bool is_built_in(const std::string& kind) {
  return kind == "anthropic" || kind == "openai";
}

std::unique_ptr<agents::Driver> AgentOptions::make_driver() const {
  if (kind == "command") return agents::make_command_driver(command);
  const bool is_openai =
      kind == "openai" || (provider.is_configured() && provider.endpoints.front().protocol == agents::Protocol::openai);
  if (provider.model.empty() && (is_built_in(kind) || is_openai)) {
    throw base::Error("--agent {} needs a model; give --model or set {}_MODEL", kind,
                      is_openai ? "OPENAI" : "ANTHROPIC");
  }
  if (kind == "claude") return agents::make_claude_driver(claude_program, provider);
  return agents::make_builtin_driver(sandbox::Installation::locate().program, provider, text_mode);
}

void AgentOptions::require_provider() const {
  if (kind == "command" || provider.is_configured()) return;
  throw base::Error("--agent {} has no model to ask; set {}, or give --base-url or --config", kind,
                    kind == "openai" ? "OPENAI_API_KEY" : "ANTHROPIC_API_KEY or ANTHROPIC_AUTH_TOKEN");
}

std::vector<fs::path> files_with_keys(const Config& config) {
  std::vector<fs::path> paths = config.private_files;
  for (const fs::path& file : agents::claude_settings_files(sandbox::current_environment())) {
    paths.insert(paths.end(), {file, file.parent_path() / ".credentials.json"});
  }
  const fs::path home = base::environment_variable("HOME");
  for (const fs::path& file :
       {home / ".bashrc", home / ".bash_profile", home / ".profile", home / ".zshrc", home / ".bash_history",
        home / ".config/opsmith/env", fs::path(".env"), fs::path(".env.local")}) {
    std::ifstream lines(file);
    for (std::string line; std::getline(lines, line);) {
      if (!names_a_key(line, config)) continue;
      paths.push_back(file);
      break;
    }
  }
  std::vector<fs::path> files;
  for (const fs::path& path : paths) {
    std::error_code absent;
    if (const fs::path real = fs::canonical(path, absent); !absent) files.push_back(real);
  }
  return files;
}

std::vector<fs::path> files_with_keys() {
  const sandbox::Environment environment = sandbox::current_environment();
  const fs::path file = default_config_file(environment);
  return files_with_keys(file.empty() ? Config()
                                      : Config::load(file, environment, [](const std::string&) { return false; }));
}

}  // namespace opsmith::daemon
