#include "agents/agent.hpp"

#include "agents/gateway/gateway_client.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"

namespace opsmith::agents {
namespace {

constexpr size_t kMaxLogBytes = 64 * base::kMiB;

}  // namespace

std::vector<fs::path> Crew::readable() const {
  std::vector<fs::path> paths{workshop.installation.program, backend.headers()};
  for (const auto& more : {exposed, driver.files(), workshop.python.folders()})
    paths.insert(paths.end(), more.begin(), more.end());
  return paths;
}

Agent::Agent(const Crew& crew, const sandbox::Operator& op, fs::path folder, GatewayHooks hooks)
    : crew_(crew), folder_(std::move(folder)), hooks_(std::move(hooks)), values_(crew.values) {
  fs::create_directories(workspace());
  fs::create_directories(config());
  fs::permissions(folder_, fs::perms::owner_all);
  // Copies: the judge reads the originals, which no agent can reach. A hosted project fills its workspace itself.
  const fs::path copies = crew_.project ? home() / "operator" : workspace();
  for (const fs::path& file : op.files()) base::write_file(copies / file.filename(), base::read_file(file));
  values_.insert({{"operator", op.name}, {"operator_file", copies / op.file.filename()}, {"workspace", workspace()}});
  if (crew_.project) {
    crew_.project->mirror_into(mirror(), crew_.gateway.provider());
  } else {
    crew_.profile.install(config(), values_);
  }
}

Agent::~Agent() {
  base::remove_tree(mirror());
}

RoundReport Agent::run_round(const std::string& feedback, int device, const std::stop_token& stop) {
  values_["round"] = std::to_string(++round_);
  values_["feedback"] = base::trim(feedback);
  const Profile& profile = crew_.profile;
  try {
    if (round_ == 1) return run_turn(profile.task, false, device, stop);
    if (crew_.driver.remembers()) {
      RoundReport report = run_turn(profile.retry, true, device, stop);
      if (report.traffic.requests > 0 || !crew_.driver.found_no_conversation(report.outcome)) return report;
    }
    return run_turn(profile.task + "\n\n" + profile.retry, false, device, stop);
  } catch (const base::Stopped&) {
    return {{sandbox::Outcome::End::stopped}, {}};  // While it waited for its card.
  }
}

RoundReport Agent::run_turn(const std::string& prompt_template, bool resume, int device, const std::stop_token& stop) {
  if (!resume) hooks_.session = base::random_uuid();
  // An agent may have locked itself out of its own folders.
  for (const fs::path& folder : {workspace(), home()})
    fs::permissions(folder, fs::perms::owner_all, fs::perm_options::add);
  Gateway::Pass pass(crew_.gateway, hooks_);
  sandbox::Command command{{}, environment(pass.token()), workspace()};
  sandbox::Access access{
      .readable = crew_.readable(), .writable = {workspace(), home()}, .socket = crew_.gateway.socket()};
  if (crew_.project) {
    command.directory = mirror();
    access.writable.push_back(mirror());
    values_["npu"] = std::to_string(std::max(crew_.backend.equip(device, command, access, stop), 0));
    if (crew_.drives_cards()) command.environment["ASCEND_RT_VISIBLE_DEVICES"] = values_["npu"];
  }

  const sandbox::Command started = crew_.driver.command({base::fill_template(prompt_template, values_), hooks_.session,
                                                         resume, config(), crew_.project ? mirror() : fs::path()});
  command.arguments = started.arguments;
  command.environment.insert(started.environment.begin(), started.environment.end());
  sandbox::Outcome outcome = crew_.workshop.jail->run(
      command, access, {.stop = stop, .on_output = [this](std::string_view text) { log(text); }});
  return {std::move(outcome), pass.close()};
}

sandbox::Environment Agent::environment(const std::string& token) {
  const sandbox::Workshop& workshop = crew_.workshop;
  const Provider& provider = crew_.gateway.provider();
  // What the agent installs with pip lands here, and never in the Python that others share.
  const fs::path overlay = home() / "python";
  sandbox::Environment variables{
      {"HOME", home()},
      {"PATH", base::join({workshop.installation.program.parent_path(), overlay / "bin",
                           workshop.python.executable().parent_path(), "/usr/local/bin:/usr/bin:/bin"},
                          ":")},
      {"SHELL", "/bin/bash"},
      {"PIP_TARGET", overlay},
      {"PIP_UPGRADE", "1"},
      {"PIP_NO_INDEX", "1"},
      {"OPSMITH_WORKSPACE", workspace()},
      {"OPSMITH_OPERATOR", values_["operator"]},
      {"OPSMITH_ROUND", values_["round"]},
      {kSocketVariable, crew_.gateway.socket()},
      {kTokenVariable, token},
      {"ANTHROPIC_API_KEY", token},
      {"ANTHROPIC_BASE_URL", fmt::format("http://127.0.0.1:{}", sandbox::kBridgePort)},
      {"ANTHROPIC_UNIX_SOCKET", crew_.gateway.socket()},
  };
  if (!provider.model.empty()) variables["ANTHROPIC_MODEL"] = provider.model;
  for (const auto& more : {crew_.variables, provider.agent_settings, workshop.python.environment({overlay})}) {
    variables.insert(more.begin(), more.end());
  }
  // The judge's workers import torch_npu themselves; a project's scripts may count on PyTorch to do it.
  if (crew_.drives_cards()) variables.erase("TORCH_DEVICE_BACKEND_AUTOLOAD");
  return variables;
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
