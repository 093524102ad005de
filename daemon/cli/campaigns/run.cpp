#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "base/time.hpp"
#include "daemon/campaign/given_operators.hpp"
#include "daemon/campaign/id_list.hpp"
#include "daemon/cli/campaigns/follower.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/exit_codes.hpp"
#include "daemon/reports/cann_bench_score.hpp"
#include "daemon/reports/estimates.hpp"
#include "daemon/reports/pass_rates.hpp"
#include "daemon/reports/report_files.hpp"
#include "daemon/service/control_socket.hpp"
#include "daemon/service/daemon_process.hpp"
#include "daemon/setup/campaign_run.hpp"

namespace opsmith::daemon {
namespace {

std::string levels_of(const Plan& plan) {
  IdList levels;
  for (const PlannedOperator& op : plan.operators) levels.add({op.level, op.level});
  if (plan.has_given_operators && levels.contains(kNoLevel)) return "";
  return (levels.size() > 1 ? " of levels " : " of level ") + levels.to_string();
}

void print_plan(Console& console, const RunFlags& run, const Remaining& remaining) {
  const agents::Provider& provider = run.agent.provider;
  const Plan& plan = run.plan;
  std::set<std::string> unfinished;
  for (const Task& task : remaining.to_run) unfinished.insert(task.op.key);
  const size_t finished = plan.operators.size() - unfinished.size();
  console.print(run.backend_notice);
  console.print(fmt::format("Operators: {}{}{}{}", plan.operators.size(), levels_of(plan),
                            plan.samples > 1 ? fmt::format(" ({} samples each)", plan.samples) : "",
                            finished > 0 ? fmt::format(", of which {} finished earlier", finished) : ""));
  const std::string cards = plan.cluster ? fmt::format("up to {} from Slurm, with {}", plan.cluster->most_workers,
                                                       fmt::join(plan.cluster->options, " "))
                                         : fmt::to_string(fmt::join(plan.devices, ","));
  console.print(fmt::format("NPUs: {} ({}), for {} at once", cards, plan.pinned ? "pinned" : "leased for each run",
                            base::count_of(plan.jobs, "agent")));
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
  if (const auto given = std::ranges::count_if(plan.operators, [](const auto& op) { return op.given != nullptr; }))
    console.print("Start: from " + base::count_of(given, "given kernel"));
  if (plan.optimises())
    console.print("Optimisation: up to " + base::count_of(plan.optimize_rounds, "round") +
                  (plan.measures_speed ? "" : ", by the estimate"));
  if (plan.until_ms > 0) console.print("Until: " + base::local_time(plan.until_ms));
  console.print("Checks: " + name_of(plan.criteria.checks));
  console.print("Output: " + plan.output.native());
  for (const auto& warnings : {run.warnings, remaining.warnings}) {
    for (const std::string& warning : warnings) print_warning(warning);
  }
}

void print_resources(Console& console, CampaignResources& resources, const Plan& plan) {
  console.print("Sandbox: " + resources.machine.sandbox_choice());
  if (resources.agent_resources.project) {
    console.print(
        resources.agent_resources.drives_cards()
            ? "Profile: the .claude here, with one card for each agent. --device-mode lease would share the cards."
            : "Profile: the .claude here, with evaluation scripts that call opsmith try.");
  }
  for (const std::string& warning : resources.warnings(plan)) print_warning(warning);
}

int dry_run(RunFlags& run) {
  Console console;
  DryRun dry(run);
  print_plan(console, run, dry.remaining);
  for (const auto& [op, sample] : dry.remaining.to_run)
    console.print("Would run " + op.key + (run.plan.samples > 1 ? fmt::format(" (sample {})", sample) : "") +
                  (op.given ? ", from " + op.given->folder.native() : ""));
  dry.resources ? print_resources(console, *dry.resources, run.plan)
                : print_warning("a real run would stop here: " + dry.obstacle);
  return kExitDone;
}

void print_end(Console& console, const Plan& plan, const CampaignRun::End& end) {
  const CampaignStatus& status = end.status;
  const Totals totals = status.totals(true);
  std::map<std::string, int> others;
  for (const OperatorRow& row : status.operators) {
    if (row.selected && row.status() != "PASSED") ++others[row.status()];
  }
  std::string line = fmt::format("{} of {} passed (backend: {})", totals.passed, totals.total, plan.origin.backend);
  for (const auto& [name, count] : others) line += fmt::format(", {} {}", count, name);
  const PassRates rates = PassRates::of(status.operators);
  console.print("Checks: " + describe_checks(status.run.checks, totals));
  if (rates.pass_at.size() > 1 || !rates.as_fast_as.empty())
    console.print("Rates: " + rates.describe(status.run.checks));
  if (const std::string estimates = EstimateSummary::of(status.operators).describe(); !estimates.empty())
    console.print("Estimates: " + estimates);
  if (const std::string score = CannBenchScore::of(plan, status).describe(); !score.empty())
    console.print("CANN Bench score: " + score);
  if (totals.passed_from_given > 0) console.print("Given: " + describe_given_kernels(totals));
  if (totals.spend.usage.total() > 0) console.print("Spent: " + describe(totals.spend));
  if (!status.run.halt.empty()) console.print("Stopped early: " + status.run.halt);
  console.print(fmt::format("{}. See {}", line, (plan.output / kReportFile).native()));
  if (end.has_work_left) {
    const char* flag = plan.repeat == Plan::Repeat::all ? ", without --fresh," : "";
    console.print(fmt::format("The same command{} resumes, and repeats nothing that is finished.", flag));
  }
  if (!status.run.unwritten.empty())
    print_error(status.run.unwritten + ". The store has it all, and the same command writes it");
}

/// `daemon` is null unless that started this process.
int run_here(RunFlags& run, CoordinatorClient* daemon) {
  Console console;
  CampaignRun campaign(run, daemon, {[&](const std::string& line) { console.event(line); }, print_warning});
  print_plan(console, run, campaign.remaining());
  print_resources(console, campaign.resources(), run.plan);
  if (run.http) console.print("Status page: " + campaign.page_url());
  console.start_progress(campaign.coordinator(), ::getpid());
  const CampaignRun::End end = campaign.run();
  console.stop_progress();
  end.failure.empty() ? print_end(console, run.plan, end) : print_error(end.failure);
  campaign.leave(end.exit_code);
  return end.exit_code;
}

int run_for_daemon(CoordinatorClient& daemon, Arguments arguments) {
  send_output_to(&daemon);
  int exit_code = kExitBadInput;
  try {
    RunFlags run = RunFlags::parse("run", arguments).value();
    exit_code = run_here(run, &daemon);
  } catch (const std::exception& failure) {
    print_error(failure.what());
  }
  send_output_to(nullptr);
  return exit_code;
}

/// `daemon` is null if none is running.
int run_or_submit(const std::string& command, std::unique_ptr<CoordinatorClient> daemon, Arguments typed) {
  const auto names_cards = [](std::string_view word) { return word.starts_with("--npu"); };
  std::vector<std::string> of_the_daemon;
  if (daemon) {
    const messages::Defaults defaults = daemon->ask(messages::GetDefaults());
    if (std::ranges::none_of(typed, names_cards)) of_the_daemon = defaults.cluster_flags;
    if (!defaults.checks.empty()) of_the_daemon.push_back("--checks=" + defaults.checks);
  }
  // The daemon's go first, since of a repeated flag the last one counts.
  std::vector<char*> arguments;
  arguments.reserve(of_the_daemon.size() + typed.size());
  for (std::string& word : of_the_daemon) arguments.push_back(word.data());
  arguments.insert(arguments.end(), typed.begin(), typed.end());

  std::optional<RunFlags> run = RunFlags::parse(command, arguments);
  if (!run) return kExitDone;
  if (run->dry_run) return dry_run(*run);
  if (!daemon && command == "submit")
    throw base::Error("no daemon is running; start one with opsmith serve --detach, or use opsmith run");
  run->detach |= command == "submit";
  if (!daemon && run->detach) daemon = start_daemon({"--on-demand"});
  return daemon ? submit_campaign(*daemon, *run, arguments) : run_here(*run, nullptr);
}

}  // namespace

int run_command(Arguments arguments) {
  const std::unique_ptr<CoordinatorClient> parent = inherited_coordinator_link();
  return parent ? run_for_daemon(*parent, arguments)
                : run_or_submit("run", CoordinatorClient::connect(daemon_socket()), arguments);
}

int submit_command(Arguments arguments) {
  return run_or_submit("submit", CoordinatorClient::connect(daemon_socket()), arguments);
}

}  // namespace opsmith::daemon
