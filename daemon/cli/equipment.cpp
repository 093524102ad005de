#include "daemon/cli/equipment.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "daemon/campaign/adviser.hpp"
#include "daemon/campaign/given_operators.hpp"
#include "daemon/cli/commands.hpp"
#include "sandbox/jail/private_files.hpp"
#include "sandbox/judge/cache.hpp"

namespace opsmith::daemon {
namespace {

Machine::Site site_of(const RunFlags& run, const fs::path& control) {
  const Plan& plan = run.plan;
  Machine::Site site{plan.devices, files_with_keys(run.agent.config), plan.store_folder(), plan.scratch_folder(),
                     control,      plan.cluster.has_value()};
  site.references = reference_files(plan);
  site.secrets.push_back(plan.output);
  // They quote other attempts' sources.
  site.secrets.insert(site.secrets.end(), {find_shelves().own_cases(), find_shelves().summaries()});
  if (!control.empty()) site.secrets.push_back(control);
  return site;
}

std::unique_ptr<agents::Driver> driver_with_a_model(const AgentFlags& agent) {
  auto driver = agent.make_driver();
  agent.require_provider();
  return driver;
}

void choose_profile(const RunFlags& run, agents::Crew& crew) {
  const sandbox::Installation& installation = crew.workshop.installation;
  const fs::path standard = installation.default_profile();
  if (run.hosts_project) {
    crew.profile = agents::Profile::load_prompts(installation.hosted_prompts(), standard);
    crew.project = {
        .folder = fs::current_path(),
        .left_out = {run.plan.output, crew.workshop.cache, find_shelves().own_cases(), find_shelves().summaries()},
        .shares_cards = !run.plan.pinned || !crew.backend.has_real_cards()};
    std::ranges::copy(reference_files(run.plan), std::back_inserter(crew.project->left_out));
    crew.project->require_small();
  } else {
    const fs::path own = run.agent.text_mode ? installation.text_profile() : standard;
    crew.profile = agents::Profile::load(run.profile.empty() ? own : run.profile, own);
  }
  if (run.hosts_project || !run.profile.empty())
    crew.profile.warnings = agents::profile_warnings(run.hosts_project ? fs::current_path() / ".claude" : run.profile);
  const std::string layout(base::trim(base::read_file(standard / "layouts" / (run.layout + ".md"))));
  crew.values = {{"backend", crew.backend.name()},
                 {"layout", layout},
                 {"files", layout.substr(0, layout.rfind("```") + 3)},
                 {"rounds", std::to_string(run.plan.rounds)}};
}

}  // namespace

Equipment::Equipment(const RunFlags& run, const fs::path& control)
    : driver(driver_with_a_model(run.agent)),
      machine(run.judging, site_of(run, control)),
      gateway(run.agent.provider),
      crew{.workshop = machine.workshop(),
           .backend = machine.backend(),
           .gateway = gateway,
           .driver = *driver,
           .exposed = run.exposed,
           .variables = run.variables,
           .stall_limit = run.plan.stall_limit,
           .disk_bytes = run.agent.disk_bytes} {
  choose_profile(run, crew);
  const sandbox::Jail& jail = *crew.workshop.jail;
  std::vector<fs::path> decided = crew.readable();
  decided.insert(decided.end(), {run.plan.output, sandbox::cache_root()});
  crew.private_files = sandbox::find_private_files(crew.exposed, decided);
  jail.never_stage(crew.private_files);
  jail.stage(crew.readable(), sandbox::Staged::for_this_run);
  crew.values["headers"] = jail.inside(crew.backend.headers());
  crew.profile.instructions = jail.inside(crew.profile.instructions);
  for (auto& [name, content] : crew.profile.files) {
    if (content.find('\0') == std::string::npos) content = jail.inside(content);
  }
  jail.run({{"true"}}, {.readable = crew.readable()}, {});  // Throws if jails could not reach their files.
  try {
    if (run.proxy_port != 0) gateway.listen_on_loopback(run.proxy_port);
  } catch (const base::Error& failure) {
    throw base::Error("--proxy-port: {}; choose another", failure.what());
  }
}

void Equipment::describe(Console& console, const Plan& plan) {
  console.print("Sandbox: " + machine.sandbox_choice());
  if (crew.project) {
    console.print(
        crew.drives_cards()
            ? "Profile: the .claude here, with one card for each agent. --device-mode lease would share the cards."
            : "Profile: the .claude here, with evaluation scripts that call opsmith try.");
  }
  for (const std::string& warning : machine.warnings()) complain("warning: " + warning);
  for (const std::string& warning : crew.profile.warnings) complain("warning: " + warning);
  if (const std::vector<fs::path>& hidden = crew.private_files; !hidden.empty()) {
    complain(
        fmt::format("warning: --expose: agents cannot read what is closed to other users, unless you name it: {}{}",
                    hidden[0].native(), hidden.size() > 1 ? fmt::format(" and {} more", hidden.size() - 1) : ""));
  }
  for (const int device : plan.devices) {
    const std::vector<std::string> strangers = machine.backend().find_strangers(device, {});
    if (!strangers.empty())
      complain(fmt::format("warning: NPU {} is in use by {}", device, base::join(strangers, ", ")));
  }
}

}  // namespace opsmith::daemon
