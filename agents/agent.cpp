#include "agents/agent.hpp"

#include "agents/gateway/gateway_client.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"

namespace opsmith::agents {
namespace {

constexpr size_t kMaxLogBytes = 64 * base::kMiB;

}  // namespace

Agent::Agent(const Crew& crew, const sandbox::Operator& op, fs::path folder, GatewayHooks hooks)
    : crew_(crew), folder_(std::move(folder)), hooks_(std::move(hooks)), values_(crew.values) {
  values_["operator"] = op.name;
  values_["workspace"] = workspace();
  // Copies: the judge reads the originals, which no agent can reach.
  for (const fs::path& file : op.files()) base::write_file(workspace() / file.filename(), base::read_file(file));
  crew_.profile.install(config(), values_);
}

RoundReport Agent::run_round(const std::string& feedback, const std::stop_token& stop) {
  values_["round"] = std::to_string(++round_);
  values_["feedback"] = base::trim(feedback);
  const std::string task = base::fill_template(crew_.profile.task, values_);
  if (round_ == 1) return run_turn(task, false, stop);

  const std::string retry = base::fill_template(crew_.profile.retry, values_);
  if (crew_.driver.remembers()) {
    RoundReport report = run_turn(retry, true, stop);
    if (report.traffic.requests > 0 || !crew_.driver.found_no_conversation(report.outcome)) return report;
  }
  return run_turn(task + "\n\n" + retry, false, stop);
}

RoundReport Agent::run_turn(const std::string& prompt, bool resume, const std::stop_token& stop) {
  if (!resume) session_ = base::random_uuid();
  const sandbox::Workshop& workshop = crew_.workshop;
  const sandbox::Installation& installation = workshop.installation;
  const Provider& provider = crew_.gateway.provider();
  Gateway::Pass pass(crew_.gateway, hooks_);

  sandbox::Command command = crew_.driver.command({prompt, session_, resume, config()});
  command.directory = workspace();
  command.environment.merge(workshop.python.environment());
  command.environment.insert(provider.agent_settings.begin(), provider.agent_settings.end());
  if (!provider.model.empty()) command.environment["ANTHROPIC_MODEL"] = provider.model;
  command.environment.insert({
      {"HOME", home()},
      {"PATH", fmt::format("{}:{}:/usr/local/bin:/usr/bin:/bin", installation.program.parent_path().native(),
                           workshop.python.executable().parent_path().native())},
      {"SHELL", "/bin/bash"},
      {"OPSMITH_WORKSPACE", workspace()},
      {"OPSMITH_OPERATOR", values_["operator"]},
      {"OPSMITH_ROUND", values_["round"]},
      {kSocketVariable, crew_.gateway.socket()},
      {kTokenVariable, pass.token()},
      {"ANTHROPIC_API_KEY", pass.token()},
      {"ANTHROPIC_BASE_URL", fmt::format("http://127.0.0.1:{}", sandbox::kBridgePort)},
      {"ANTHROPIC_UNIX_SOCKET", crew_.gateway.socket()},
  });

  sandbox::Access access{
      .readable = crew_.exposed, .writable = {workspace(), home()}, .socket = crew_.gateway.socket()};
  for (const auto& paths : {crew_.driver.files(), workshop.python.folders(), {installation.program}}) {
    access.readable.insert(access.readable.end(), paths.begin(), paths.end());
  }
  sandbox::Outcome outcome =
      workshop.jail->run(command, access, {.stop = stop, .on_output = [this](std::string_view text) { log(text); }});
  return {std::move(outcome), pass.close()};
}

void Agent::log(std::string_view output) {
  if (logged_bytes_ > kMaxLogBytes) return;
  logged_bytes_ += output.size();
  try {
    base::append_file(folder_ / "agent.log", logged_bytes_ > kMaxLogBytes ? "\n[the rest is left out]\n" : output);
  } catch (const base::Error&) {
    logged_bytes_ = kMaxLogBytes + 1;  // The log is a convenience; the conversation is recorded elsewhere.
  }
}

}  // namespace opsmith::agents
