#include "daemon/cli/agent_flags.hpp"

#include <fstream>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sandbox/installation.hpp"

namespace opsmith::daemon {

void AgentFlags::declare(Flags& flags) {
  flags.value("--agent", "NAME", "claude (Claude Code), anthropic (built in) or command");
  flags.value("--claude-bin", "PATH", "The Claude Code program (claude on PATH)");
  flags.value("--agent-command", "CMD", "A shell command to run as the agent");
  flags.value("--model", "NAME", "ANTHROPIC_MODEL, else Claude Code's settings");
  flags.value("--base-url", "URL", "ANTHROPIC_BASE_URL, else Claude Code's settings");
}

AgentFlags AgentFlags::read(const Flags& flags) {
  const bool implied = flags.has("--agent-command") && !flags.has("--agent");
  const std::string kind = implied ? "command" : flags.choice("--agent", {"claude", "anthropic", "command"});
  if (kind != "command" && flags.has("--agent-command")) {
    throw base::Error("--agent-command does not go with --agent {}; drop one of them", kind);
  }
  const sandbox::Environment environment = sandbox::current_environment();
  return {kind, kind == "command" ? flags.required("--agent-command") : "", flags.text("--claude-bin", "claude"),
          agents::find_provider(flags.text("--base-url"), flags.text("--model"), environment,
                                agents::claude_settings_files(environment))};
}

std::unique_ptr<agents::Driver> AgentFlags::make_driver() const {
  if (kind == "command") return agents::make_command_driver(command);
  if (kind == "claude") return agents::make_claude_driver(claude_program, provider);
  return agents::make_builtin_driver(sandbox::Installation::locate().program, provider);
}

void AgentFlags::require_provider() const {
  if (kind == "command" || provider.is_configured()) return;
  throw base::Error("--agent {} has no model to ask; set ANTHROPIC_API_KEY or ANTHROPIC_AUTH_TOKEN, or give --base-url",
                    kind);
}

std::vector<fs::path> files_with_keys() {
  std::vector<fs::path> paths;
  for (const fs::path& file : agents::claude_settings_files(sandbox::current_environment())) {
    paths.insert(paths.end(), {file, file.parent_path() / ".credentials.json"});
  }
  const fs::path home = base::environment_variable("HOME");
  for (const fs::path& file : {home / ".bashrc", home / ".bash_profile", home / ".profile", home / ".zshrc",
                               home / ".bash_history", fs::path(".env"), fs::path(".env.local")}) {
    std::ifstream lines(file);
    for (std::string line; std::getline(lines, line);) {
      if (!base::contains(line, "ANTHROPIC_API_KEY") && !base::contains(line, "ANTHROPIC_AUTH_TOKEN")) continue;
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

}  // namespace opsmith::daemon
