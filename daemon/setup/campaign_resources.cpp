#include "daemon/setup/campaign_resources.hpp"

#include <algorithm>

#include "agents/profiles/layout_values.hpp"
#include "base/text.hpp"
#include "daemon/attempt/failure_diagnoser.hpp"
#include "daemon/campaign/given_operators.hpp"
#include "sandbox/execution/cache.hpp"
#include "sandbox/jail/private_files.hpp"

namespace opsmith::daemon {
namespace {

Machine::Site site_of(const RunOptions& run, const fs::path& control) {
  const Plan& plan = run.plan;
  Machine::Site site{plan.devices, files_with_keys(run.agent.config), plan.store_folder(), plan.scratch_folder(),
                     control,      plan.cluster.has_value()};
  site.references = reference_files(plan);
  site.secrets.push_back(plan.output);
  // They quote other attempts' sources.
  site.secrets.insert(site.secrets.end(), {find_knowledge().own_cases(), find_knowledge().summaries()});
  if (!control.empty()) site.secrets.push_back(control);
  return site;
}

std::unique_ptr<agents::Driver> driver_with_a_model(const AgentOptions& agent) {
  auto driver = agent.make_driver();
  agent.require_provider();
  return driver;
}

void choose_profile(const RunOptions& run, agents::AgentResources& agent_resources) {
  const sandbox::Installation& installation = agent_resources.execution.installation;
  const fs::path standard = installation.default_profile();
  const auto in_language = [&](const fs::path& profile) {
    return installation.in_language(profile, run.judging.settings.language.value_or(sandbox::Language::ascendc));
  };
  if (run.hosts_project) {
    const bool shares_cards = !run.plan.pinned || !agent_resources.backend.has_real_cards();
    agent_resources.profile = agents::Profile::load_prompts(in_language(installation.hosted_prompts()), standard);
    agent_resources.project = {.folder = fs::current_path(),
                               .left_out = {run.plan.output, agent_resources.execution.cache,
                                            find_knowledge().own_cases(), find_knowledge().summaries()},
                               .replacements = shares_cards ? installation.scripts_for_shared_cards() : fs::path()};
    std::ranges::copy(reference_files(run.plan), std::back_inserter(agent_resources.project->left_out));
    agent_resources.project->require_small();
  } else {
    const fs::path own = in_language(run.agent.text_mode ? installation.text_profile() : standard);
    agent_resources.profile = agents::Profile::load(run.profile.empty() ? own : run.profile, own);
  }
  if (run.hosts_project || !run.profile.empty())
    agent_resources.profile.warnings =
        agents::profile_warnings(run.hosts_project ? fs::current_path() / ".claude" : run.profile);
  agent_resources.values = agents::layout_values(run.layout);
  agent_resources.values.insert(
      {{"backend", agent_resources.backend.name()}, {"rounds", std::to_string(run.plan.rounds)}});
}

}  // namespace

CampaignResources::CampaignResources(const RunOptions& run, const fs::path& control)
    : driver(driver_with_a_model(run.agent)),
      machine(run.judging, site_of(run, control)),
      gateway(run.agent.provider),
      agent_resources{.execution = machine.execution(),
                      .backend = machine.backend(),
                      .gateway = gateway,
                      .driver = *driver,
                      .exposed = run.exposed,
                      .variables = run.variables,
                      .stall_limit = run.plan.stall_limit,
                      .disk_bytes = run.agent.disk_bytes} {
  choose_profile(run, agent_resources);
  const sandbox::Jail& jail = *agent_resources.execution.jail;
  std::vector<fs::path> decided = agent_resources.readable();
  decided.insert(decided.end(), {run.plan.output, sandbox::cache_root()});
  agent_resources.private_files = sandbox::find_private_files(agent_resources.exposed, decided);
  jail.never_stage(agent_resources.private_files);
  jail.stage(agent_resources.readable(), sandbox::Staged::for_this_run);
  agent_resources.values["arch"] = base::lower_case(machine.backend().soc());
  agent_resources.values["headers"] = jail.inside(agent_resources.backend.headers());
  agent_resources.profile.instructions = jail.inside(agent_resources.profile.instructions);
  for (auto& [name, content] : agent_resources.profile.files) {
    if (content.find('\0') == std::string::npos) content = jail.inside(content);
  }
  jail.run({{"true"}}, {.readable = agent_resources.readable()}, {});  // Throws if jails could not reach their files.
  try {
    if (run.proxy_port != 0) gateway.listen_on_loopback(run.proxy_port);
  } catch (const base::Error& failure) {
    throw base::Error("--proxy-port: {}; choose another", failure.what());
  }
}

std::vector<std::string> CampaignResources::warnings(const Plan& plan) {
  std::vector<std::string> all = machine.warnings();
  std::ranges::copy(agent_resources.profile.warnings, std::back_inserter(all));
  if (const std::vector<fs::path>& hidden = agent_resources.private_files; !hidden.empty()) {
    all.push_back(fmt::format("--expose: agents cannot read what is closed to other users, unless you name it: {}{}",
                              hidden[0].native(),
                              hidden.size() > 1 ? fmt::format(" and {} more", hidden.size() - 1) : ""));
  }
  for (const int device : plan.devices) {
    const std::vector<std::string> others = machine.backend().find_foreign_processes(device, {});
    if (!others.empty()) all.push_back(fmt::format("NPU {} is in use by {}", device, base::join(others, ", ")));
  }
  return all;
}

}  // namespace opsmith::daemon
