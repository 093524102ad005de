#include <fmt/ranges.h>
#include <sys/resource.h>

#include "base/text.hpp"
#include "daemon/api/status_server.hpp"
#include "daemon/campaign/campaign.hpp"
#include "daemon/campaign/reports.hpp"
#include "daemon/campaign/resume.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/console.hpp"
#include "daemon/cli/run_flags.hpp"
#include "daemon/exit_codes.hpp"

namespace opsmith::daemon {
namespace {

std::unique_ptr<agents::Driver> make_driver(const RunFlags& run, const sandbox::Installation& installation,
                                            const agents::Provider& provider) {
  const std::string& agent = run.plan.origin.agent;
  if (agent == "command") return agents::make_command_driver(run.agent_command);
  auto driver = agent == "claude" ? agents::make_claude_driver(run.claude_program, provider)
                                  : agents::make_builtin_driver(installation.program, provider);
  if (!provider.is_configured()) {
    throw base::Error(
        "--agent {} has no model to ask; set ANTHROPIC_API_KEY or ANTHROPIC_AUTH_TOKEN, or give --base-url", agent);
  }
  return driver;
}

std::vector<fs::path> secrets_of(const Plan& plan) {
  std::vector<fs::path> secrets{plan.output, plan.store_folder(), plan.benchmark};
  for (const fs::path& file : agents::claude_settings_files(sandbox::current_environment())) {
    std::error_code absent;
    if (const fs::path real = fs::canonical(file, absent); !absent) secrets.push_back(real);
  }
  return secrets;
}

template <typename Step>
void naming_flag(const char* flag, Step step) {
  try {
    step();
  } catch (const base::Error& failure) {
    throw base::Error("{}: {}; choose another, or 0 for any", flag, failure.what());
  }
}

/// All that a campaign needs of the machine. Building it checks each part, and starts and stores nothing.
struct Equipment {
  Equipment(const RunFlags& run, const agents::Provider& provider)
      : driver(make_driver(run, sandbox::Installation::locate(), provider)),
        workshop(run.judging.open_workshop(secrets_of(run.plan))),
        backend(run.judging.open_backend(workshop)),
        judge(workshop, *backend, OutputFolder::scratch_in(run.plan), run.judging.run_time_limit),
        gateway(provider),
        crew{.workshop = workshop,
             .gateway = gateway,
             .driver = *driver,
             .profile =
                 agents::Profile::load(run.profile.empty() ? workshop.installation.default_profile() : run.profile,
                                       workshop.installation.default_profile()),
             .values = {{"backend", backend->name()},
                        {"headers", backend->headers()},
                        {"rounds", std::to_string(run.plan.rounds)}},
             .exposed = run.exposed} {
    crew.exposed.push_back(backend->headers());
    if (run.proxy_port != 0) naming_flag("--proxy-port", [&] { gateway.listen_on_loopback(run.proxy_port); });
  }

  std::unique_ptr<agents::Driver> driver;
  sandbox::Workshop workshop;
  std::unique_ptr<sandbox::Backend> backend;
  sandbox::Judge judge;
  agents::Gateway gateway;
  agents::Crew crew;
};

void print_plan(Console& console, const RunFlags& run, const agents::Provider& provider, const Remaining& remaining) {
  const Plan& plan = run.plan;
  const size_t finished = plan.operators.size() - remaining.to_run.size();
  console.print(run.judging.backend_notice);
  console.print(fmt::format("Operators: {} of level {}{}", plan.operators.size(), plan.level,
                            finished > 0 ? fmt::format(", of which {} finished earlier", finished) : ""));
  console.print(fmt::format("NPUs: {} ({}), for {} at once", fmt::join(plan.devices, ","),
                            plan.pinned ? "pinned" : "leased for each run", base::count_of(plan.jobs, "agent")));
  console.print(fmt::format("Agent: {}{}{}; {} and {} s an attempt", plan.origin.agent,
                            provider.model.empty() ? "" : ", model " + provider.model,
                            provider.is_configured() ? " at " + provider.shown_url() : "",
                            base::count_of(plan.rounds, "round"), plan.attempt_time_limit.count()));
  console.print("Output: " + plan.output.native());
  for (const auto& warnings : {run.warnings, remaining.warnings}) {
    for (const std::string& warning : warnings) complain("warning: " + warning);
  }
}

int dry_run(Console& console, const RunFlags& run, const agents::Provider& provider) {
  const Plan& plan = run.plan;
  const bool has_store = fs::exists(Store::file_in(plan.store_folder()));
  const Remaining remaining =
      find_remaining(plan, has_store ? Store(plan.store_folder()).operators() : std::vector<StoredOperator>());
  print_plan(console, run, provider, remaining);
  for (const sandbox::Operator& op : remaining.to_run) console.print("Would run " + op.name);
  try {
    const Equipment check(run, provider);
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
  console.print(fmt::format("{}. See {}", line, (run.plan.output / kResultsFile).native()));

  const bool spoiled = others.contains("INFRA_ERROR");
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
  Plan& plan = run->plan;
  const sandbox::Environment environment = sandbox::current_environment();
  const agents::Provider provider =
      agents::find_provider(run->base_url, run->model, environment, agents::claude_settings_files(environment));
  plan.origin.model = provider.model;

  SharedBoard board;
  Console console(board);
  if (run->dry_run) return dry_run(console, *run, provider);

  raise_descriptor_limit();
  EventLoop loop;
  Equipment equipment(*run, provider);
  std::optional<StatusServer> status_page;
  if (run->http_port) naming_flag("--http", [&] { status_page.emplace(plan, board, *run->http_port); });
  OutputFolder output(plan);
  Remaining remaining = find_remaining(plan, output.store().operators());

  const auto tell = [&](const std::string& line) { console.event(line); };
  equipment.workshop.announce = tell;
  if (plan.trace) equipment.gateway.record_into(output.recording());
  Campaign campaign({plan, equipment.crew, equipment.judge, output, loop, board, tell}, remaining.to_run);
  print_plan(console, *run, provider, remaining);
  if (status_page) console.print("Status page: " + status_page->url());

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
