#include "daemon/cli/campaigns/agent_flags.hpp"

#include <re2/re2.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "daemon/cli/config_flag.hpp"
#include "daemon/env_file.hpp"

namespace opsmith::daemon {
namespace {

using agents::Protocol;

std::optional<Protocol> protocol_of(const Flags& flags, const std::string& kind) {
  const std::string name = flags.has("--protocol") ? flags.choice("--protocol", {"anthropic", "openai"}) : kind;
  if (is_built_in(kind) && name != kind)
    throw base::Error("--protocol {} does not go with --agent {}; drop it", name, kind);
  if (!is_built_in(name)) return std::nullopt;
  return name == "openai" ? Protocol::openai : Protocol::anthropic;
}

void read_files(const Flags& flags, AgentFlags& agent) {
  agent.environment = sandbox::current_environment();
  const fs::path env_file = flags.has("--env-file") ? typed_path(flags.text("--env-file"), "--env-file") : fs::path();
  if (!env_file.empty()) agent.environment.merge(read_env_file(env_file));

  const fs::path file = config_file(flags, agent.environment);
  const auto is_needed = [&](const std::string& model) {
    return flags.text("--base-url").empty() && (model.empty() || flags.text("--model", model) == model);
  };
  if (!file.empty()) agent.config = Config::load(file, agent.environment, is_needed);
  if (!env_file.empty()) agent.config.private_files.push_back(env_file);
}

void read_sampling_flag(const Flags& flags, agents::Sampling& sampling) {
  static const RE2 kSetting(R"(\s*([\w-]+)\s*=\s*(\S+)\s*)");
  for (const std::string& list : flags.texts("--sampling")) {
    for (const std::string& setting : base::split(base::replace_all(list, "，", ","), ',')) {
      std::string name;
      double value = 0;
      if (!RE2::FullMatch(setting, kSetting, &name, &value))
        throw base::Error("--sampling '{}': give a name and a number, such as temperature=0.8",
                          base::headline(setting));
      sampling.set(base::replace_all(name, "-", "_"), value, "--sampling " + base::headline(name));
    }
  }
}

void set_how_to_sample(const Flags& flags, AgentFlags& agent) {
  read_sampling_flag(flags, agent.config.sampling);
  for (agents::Endpoint& endpoint : agent.provider.endpoints) {
    agent.config.sampling.require_support(endpoint.protocol);
    endpoint.sampling = agent.config.sampling;
    endpoint.asks_for_token_ids = flags.has("--token-ids");
    if (endpoint.asks_for_token_ids && endpoint.protocol != Protocol::openai) {
      throw base::Error("--token-ids needs chat completions, and {} speaks the Messages API; give --protocol openai",
                        endpoint.name);
    }
  }
}

}  // namespace

void AgentFlags::declare(Flags& flags) {
  flags.value("--agent", "NAME", "claude (Claude Code), anthropic or openai (built in), or command");
  flags.value("--claude-bin", "PATH", "The Claude Code program (claude on PATH)");
  flags.value("--agent-command", "CMD", "A shell command to run as the agent");
  flags.toggle("--text-mode", "For a model that calls no tools: it answers with whole files");
  flags.value("--model", "NAME", "ANTHROPIC_MODEL or OPENAI_MODEL, else Claude Code's settings");
  flags.value("--base-url", "URL", "ANTHROPIC_BASE_URL or OPENAI_BASE_URL, else likewise");
  flags.value("--protocol", "NAME", "What that address speaks: anthropic, or openai");
  flags.repeatable("--sampling", "LIST", "Settings for every request, such as temperature=0.8,top_p=0.95");
  flags.toggle("--token-ids", "Record token ids and log-probs, which vLLM and SGLang give");
  flags.value("--config", "FILE", "Endpoints, keys and budgets (~/.config/opsmith/opsmith.toml)");
  flags.value("--env-file", "FILE", "Variables to take where the environment lacks them");
}

AgentFlags AgentFlags::read(const Flags& flags) {
  const bool implied = flags.has("--agent-command") && !flags.has("--agent");
  const std::string kind = implied ? "command" : flags.choice("--agent", {"claude", "anthropic", "openai", "command"});
  if (kind != "command" && flags.has("--agent-command")) {
    throw base::Error("--agent-command does not go with --agent {}; drop one of them", kind);
  }
  AgentFlags agent{{kind, kind == "command" ? flags.required("--agent-command") : "",
                    flags.text("--claude-bin", "claude"), flags.has("--text-mode")}};
  if (agent.text_mode && !is_built_in(kind)) throw base::Error("--text-mode needs --agent openai or --agent anthropic");
  read_files(flags, agent);
  agent.provider = agents::find_provider(
      {flags.text("--base-url"), flags.text("--model"), protocol_of(flags, kind), agent.config.endpoints},
      agent.environment, agents::claude_settings_files(agent.environment));
  set_how_to_sample(flags, agent);
  return agent;
}

}  // namespace opsmith::daemon
