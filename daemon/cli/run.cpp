#include <fmt/ranges.h>
#include <sys/resource.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "daemon/api/status_server.hpp"
#include "daemon/campaign/campaign.hpp"
#include "daemon/campaign/pass_rates.hpp"
#include "daemon/campaign/reports.hpp"
#include "daemon/campaign/resume.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/console.hpp"
#include "daemon/cli/machine.hpp"
#include "daemon/cli/one_device.hpp"
#include "daemon/cli/run_flags.hpp"
#include "daemon/exit_codes.hpp"

namespace opsmith::daemon {
namespace {

template <typename Step>
void naming_flag(const char* flag, Step step) {
  try {
    step();
  } catch (const base::Error& failure) {
    throw base::Error("{}: {}; choose another, or 0 for any", flag, failure.what());
  }
}

Machine::Site site_of(const RunFlags& run) {
  const Plan& plan = run.plan;
  Machine::Site site{plan.devices, files_with_keys(run.agent.config), plan.store_folder()};
  site.secrets.insert(site.secrets.end(), {plan.output, plan.benchmark});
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
    crew.project = {.folder = fs::current_path(),
                    .left_out = {run.plan.output, run.plan.benchmark, crew.workshop.cache},
                    .shares_cards = !run.plan.pinned || !crew.backend.has_real_cards()};
    crew.project->require_small();
  } else {
    const fs::path own = run.agent.text_mode ? installation.text_profile() : standard;
    crew.profile = agents::Profile::load(run.profile.empty() ? own : run.profile, own);
  }
  const std::string layout(base::trim(base::read_file(standard / "layouts" / (run.layout + ".md"))));
  crew.values = {{"backend", crew.backend.name()},
                 {"headers", crew.backend.headers()},
                 {"layout", layout},
                 {"files", layout.substr(0, layout.rfind("```") + 3)},
                 {"rounds", std::to_string(run.plan.rounds)}};
}

/// All that a campaign needs of the machine. Building it checks each part, and starts and stores nothing.
struct Equipment {
  explicit Equipment(const RunFlags& run)
      : driver(driver_with_a_model(run.agent)),
        machine(run.judging, site_of(run)),
        gateway(run.agent.provider),
        crew{.workshop = machine.workshop(),
             .backend = machine.backend(),
             .gateway = gateway,
             .driver = *driver,
             .exposed = run.exposed,
             .variables = run.variables,
             .stall_limit = run.plan.stall_limit} {
    choose_profile(run, crew);
    // Throws if jails could not reach their files.
    sandbox::Access all{.readable = crew.readable()};
    all.readable.push_back(run.plan.operators.front().file);
    crew.workshop.jail->run({{"true"}}, all, {});
    if (run.proxy_port != 0) naming_flag("--proxy-port", [&] { gateway.listen_on_loopback(run.proxy_port); });
  }

  void describe(Console& console, const Plan& plan) {
    console.print("Sandbox: " + machine.sandbox_choice());
    if (crew.project) {
      console.print(
          crew.drives_cards()
              ? "Profile: the .claude here, with one card for each agent. --device-mode lease would share the cards."
              : "Profile: the .claude here, with evaluation scripts that call opsmith try.");
    }
    for (const std::string& warning : machine.warnings()) complain("warning: " + warning);
    for (const int device : plan.devices) {
      const std::vector<std::string> strangers = machine.backend().find_strangers(device, {});
      if (!strangers.empty())
        complain(fmt::format("warning: NPU {} is in use by {}", device, base::join(strangers, ", ")));
    }
  }

  std::unique_ptr<agents::Driver> driver;
  Machine machine;
  agents::Gateway gateway;
  agents::Crew crew;
};

void print_plan(Console& console, const RunFlags& run, const Remaining& remaining) {
  const agents::Provider& provider = run.agent.provider;
  const Plan& plan = run.plan;
  std::set<std::string> unfinished;
  for (const Task& task : remaining.to_run) unfinished.insert(task.op.name);
  const size_t finished = plan.operators.size() - unfinished.size();
  console.print(run.judging.backend_notice);
  console.print(fmt::format("Operators: {} of level {}{}{}", plan.operators.size(), plan.level,
                            plan.samples > 1 ? fmt::format(" ({} samples each)", plan.samples) : "",
                            finished > 0 ? fmt::format(", of which {} finished earlier", finished) : ""));
  console.print(fmt::format("NPUs: {} ({}), for {} at once", fmt::join(plan.devices, ","),
                            plan.pinned ? "pinned" : "leased for each run", base::count_of(plan.jobs, "agent")));
  console.print(fmt::format("Agent: {}{}; {} and {} s an attempt", plan.origin.agent,
                            provider.is_configured() ? ", " + provider.describe() : "",
                            base::count_of(plan.rounds, "round"), plan.attempt_time_limit.count()));
  for (const agents::Endpoint& endpoint :
       run.agent.config.endpoints.empty() ? std::vector<agents::Endpoint>() : provider.endpoints) {
    console.print(fmt::format("Endpoint {}: {} at {} ({}){}", endpoint.name, endpoint.model_for(provider.model),
                              endpoint.shown_url(), name_of(endpoint.protocol),
                              endpoint.concurrency > 0 ? fmt::format(", {} at once", endpoint.concurrency) : ""));
  }
  for (const auto& [whose, budget] :
       {std::pair{"an attempt", plan.attempt_budget}, {"the campaign", plan.campaign_budget}}) {
    if (const std::string limits = budget.describe(); !limits.empty())
      console.print(fmt::format("Budget for {}: {}", whose, limits));
  }
  console.print("Output: " + plan.output.native());
  for (const auto& warnings : {run.warnings, remaining.warnings}) {
    for (const std::string& warning : warnings) complain("warning: " + warning);
  }
}

int dry_run(Console& console, const RunFlags& run) {
  const Plan& plan = run.plan;
  const bool has_store = fs::exists(Store::file_in(plan.store_folder()));
  const Remaining remaining =
      find_remaining(plan, has_store ? Store(plan.store_folder()).operators() : std::vector<StoredOperator>());
  print_plan(console, run, remaining);
  for (const auto& [op, sample] : remaining.to_run) {
    console.print("Would run " + op.name + (plan.samples > 1 ? fmt::format(" (sample {})", sample) : ""));
  }
  try {
    Equipment(run).describe(console, plan);
  } catch (const std::exception& failure) {
    complain(fmt::format("warning: a real run would stop here: {}", failure.what()));
  }
  return kExitDone;
}

int conclude(Console& console, const RunFlags& run, const Board& board, int interruption) {
  const Tally tally = board.tally(true);
  std::map<std::string, int> others;
  for (const OperatorRow& row : board.operators) {
    if (row.selected && row.status() != "PASSED") ++others[row.status()];
  }
  std::string line = fmt::format("{} of {} passed (backend: {})", tally.passed, tally.total, run.plan.origin.backend);
  for (const auto& [status, count] : others) line += fmt::format(", {} {}", count, status);
  const PassRates rates = PassRates::of(board.operators);
  if (rates.pass_at.size() > 1 || !rates.as_fast_as.empty()) console.print("Rates: " + rates.describe());
  if (board.spend().usage.total() > 0) console.print("Spent: " + describe(board.spend()));
  if (!board.halt.empty()) console.print("Stopped early: " + board.halt);
  console.print(fmt::format("{}. See {}", line, (run.plan.output / kResultsFile).native()));

  const bool spoiled = std::any_of(board.operators.begin(), board.operators.end(), [](const OperatorRow& row) {
    return row.selected &&
           !std::all_of(row.samples.begin(), row.samples.end(), std::mem_fn(&StoredSample::is_finished));
  });
  if (interruption != 0 || spoiled) {
    const char* flag = run.plan.repeat == Plan::Repeat::all ? ", without --fresh," : "";
    console.print(fmt::format("The same command{} resumes, and repeats nothing that is finished.", flag));
  }
  if (interruption != 0) return exit_code_for_signal(interruption);
  return spoiled ? kExitUndecided : run.strict && tally.failed > 0 ? kExitFailed : kExitDone;
}

// Each agent takes about ten descriptors, and the usual soft limit is 1024.
void raise_descriptor_limit() {
  rlimit limit = {};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 65536));
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

int run_command(Arguments arguments) {
  std::optional<RunFlags> run = RunFlags::parse(arguments);
  if (!run) return kExitDone;
  const Plan& plan = run->plan;
  SharedBoard board;
  Console console(board);
  if (run->dry_run) return dry_run(console, *run);

  raise_descriptor_limit();
  Equipment equipment(*run);
  std::optional<StatusServer> status_page;
  if (run->http_port) naming_flag("--http", [&] { status_page.emplace(plan, board, *run->http_port); });
  OutputFolder output(plan);
  Remaining remaining = find_remaining(plan, output.store().operators());

  print_plan(console, *run, remaining);
  equipment.describe(console, plan);
  if (status_page) console.print("Status page: " + status_page->url());
  // Before any agent is paid for, or spends its time limit waiting.
  const auto prepare = [&](const std::stop_token& stop) { equipment.machine.backend().prepare(stop); };
  if (const int interruption = remaining.to_run.empty() ? 0 : run_interruptibly(prepare))
    return exit_code_for_signal(interruption);

  EventLoop loop;
  const auto tell = [&](const std::string& line) { console.event(line); };
  equipment.machine.workshop().announce = tell;
  equipment.gateway.pool().on_news = tell;
  if (plan.trace) equipment.gateway.record_into(output.recording());
  Campaign campaign({plan, equipment.crew, equipment.machine.judge(), output, loop, board, tell}, remaining.to_run);

  console.start_progress();
  try {
    const int interruption = campaign.run();
    console.stop_progress();
    return conclude(console, *run, board.snapshot(), interruption);
  } catch (const std::exception& failure) {
    console.stop_progress();
    complain(fmt::format("the campaign has stopped: {}. The same command resumes it", failure.what()));
    return kExitUndecided;
  }
}

}  // namespace opsmith::daemon
