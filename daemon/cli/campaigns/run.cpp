#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "daemon/api/status_server.hpp"
#include "daemon/campaign/campaign.hpp"
#include "daemon/campaign/given_operators.hpp"
#include "daemon/campaign/id_list.hpp"
#include "daemon/campaign/resume.hpp"
#include "daemon/cli/campaign_resources.hpp"
#include "daemon/cli/campaigns/follower.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/exit_codes.hpp"
#include "daemon/reports/pass_rates.hpp"
#include "daemon/reports/reports.hpp"
#include "daemon/reports/results_file.hpp"
#include "daemon/service/control_socket.hpp"
#include "daemon/service/coordinator_link.hpp"
#include "daemon/service/daemon_process.hpp"
#include "daemon/store/failure_of.hpp"
#include "daemon/store/store_format.hpp"
#include "daemon/web/page.hpp"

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
  console.print(run.judging.backend_notice);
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
  if (plan.until_ms > 0) console.print("Until: " + base::local_time(plan.until_ms));
  console.print("Checks: " + name_of(plan.criteria.checks));
  console.print("Output: " + plan.output.native());
  for (const auto& warnings : {run.warnings, remaining.warnings}) {
    for (const std::string& warning : warnings) print_error("warning: " + warning);
  }
}

// To open the store for writing would bring it to this version's format.
std::vector<StoredOperator> peek_at_store(RunFlags& run) {
  const fs::path folder = run.plan.store_folder();
  const fs::path file = Store::file_in(folder);
  const size_t format = fs::exists(file) ? base::Database::read_only(file).version(kMigrations.size()) : 0;
  if (format >= kEarliestShownFormat) return Store(folder, Store::ReadOnly()).operators();
  if (format > 0) run.warnings.push_back(file.native() + " is of an earlier format, so this plan ignores its results");
  return {};
}

int dry_run(RunFlags& run) {
  Console console;
  Plan& plan = run.plan;
  const std::vector<StoredOperator> stored = peek_at_store(run);
  std::optional<CampaignResources> resources;
  const std::string obstacle =
      failure_of([&] { plan.criteria.soc = resources.emplace(run, fs::path()).machine.backend().soc(); });
  assign_keys(plan, stored);
  const Remaining remaining = find_remaining(plan, stored);
  print_plan(console, run, remaining);
  for (const auto& [op, sample] : remaining.to_run) {
    console.print("Would run " + op.key + (plan.samples > 1 ? fmt::format(" (sample {})", sample) : ""));
  }
  resources ? resources->describe(console, plan) : print_error("warning: a real run would stop here: " + obstacle);
  return kExitDone;
}

int conclude(Console& console, const RunFlags& run, const CampaignStatus& campaign_status, int interruption) {
  const Tally tally = campaign_status.tally(true);
  std::map<std::string, int> others;
  for (const OperatorRow& row : campaign_status.operators) {
    if (row.selected && row.status() != "PASSED") ++others[row.status()];
  }
  std::string line = fmt::format("{} of {} passed (backend: {})", tally.passed, tally.total, run.plan.origin.backend);
  for (const auto& [status, count] : others) line += fmt::format(", {} {}", count, status);
  const PassRates rates = PassRates::of(campaign_status.operators);
  const sandbox::Checks checks = run.plan.criteria.checks;
  console.print("Checks: " + describe_checks(name_of(checks), tally.passed_benchmark_checks, tally.total));
  if (rates.pass_at.size() > 1 || !rates.as_fast_as.empty()) console.print("Rates: " + rates.describe(checks));
  if (campaign_status.spend().usage.total() > 0) console.print("Spent: " + describe(campaign_status.spend()));
  if (!campaign_status.halt.empty()) console.print("Stopped early: " + campaign_status.halt);
  console.print(fmt::format("{}. See {}", line, (run.plan.output / kReportFile).native()));

  const bool spoiled =
      std::any_of(campaign_status.operators.begin(), campaign_status.operators.end(), [](const OperatorRow& row) {
        return row.selected && !row.cancelled &&
               !std::all_of(row.samples.begin(), row.samples.end(), std::mem_fn(&StoredSample::is_finished));
      });
  if (interruption != 0 || spoiled) {
    const char* flag = run.plan.repeat == Plan::Repeat::all ? ", without --fresh," : "";
    console.print(fmt::format("The same command{} resumes, and repeats nothing that is finished.", flag));
  }
  if (!campaign_status.unwritten.empty())
    print_error(campaign_status.unwritten + ". The store has it all, and the same command writes it");
  if (interruption != 0) return exit_code_for_signal(interruption);
  return spoiled || !campaign_status.unwritten.empty() ? kExitUndecided
         : run.strict && tally.passed < tally.total    ? kExitFailed
                                                       : kExitDone;
}

// A campaign needs no home, which a container may lack.
fs::path control_folder_if_any(RunFlags& run) {
  try {
    return control_folder();
  } catch (const std::exception& failure) {
    run.warnings.push_back(fmt::format("opsmith status, pause and cancel cannot reach this run: {}", failure.what()));
    return {};
  }
}

Json introduction(const RunFlags& run) {
  const Plan& plan = run.plan;
  std::vector<std::string> fit_to_keep = run.resuming_arguments;
  for (std::string& word : fit_to_keep) word = run.agent.provider.without_secrets(word);
  return {{"do", "join"},
          {"output", plan.output.native()},
          {"arguments", run.resuming_arguments},
          {"kept_arguments", fit_to_keep},
          {"until", plan.until_ms > 0 ? base::local_time(plan.until_ms) : ""},
          {"keys", run.agent.provider.digest()},
          {"audience", run.notify_target.to_json()},
          {"backend", plan.origin.backend},
          {"priority", plan.priority},
          {"share", plan.share},
          {"devices", plan.devices},
          {"cluster", plan.cluster ? plan.cluster->to_json() : Json()}};
}

void write_report(const Plan& plan) {
  Json results = read_results(plan.output);
  results["state"] = has_work_left(results.at("summary")) ? "interrupted" : "finished";
  base::write_atomically(plan.output / kReportFile, report_page(results));
}

int run_task(Campaign& campaign, Console& console, const RunFlags& run, const SharedStatus& campaign_status) {
  try {
    const int interruption = campaign.run(introduction(run));
    console.stop_progress();
    CampaignStatus last = campaign_status.snapshot();
    if (std::string failure = failure_of([&] { write_report(run.plan); }); last.unwritten.empty())
      last.unwritten = std::move(failure);
    return conclude(console, run, last, interruption);
  } catch (const Campaign::Unprepared& failure) {
    console.stop_progress();
    print_error(failure.what());
    return kExitBadInput;
  } catch (const std::exception& failure) {
    console.stop_progress();
    print_error(fmt::format("the campaign has stopped: {}. The same command resumes it", failure.what()));
    return kExitUndecided;
  }
}

/// `daemon` is null unless that started this process.
int run_here(RunFlags& run, CoordinatorClient* daemon) {
  Plan& plan = run.plan;
  raise_descriptor_limit();
  const fs::path control = control_folder_if_any(run);
  CampaignResources resources(run, control);
  plan.workplace = resources.machine.workplace();
  plan.criteria.soc = resources.machine.backend().soc();
  std::optional<EmbeddedCoordinator> own_coordinator;
  CoordinatorClient& coordinator =
      daemon != nullptr ? *daemon : own_coordinator.emplace(!control.empty(), print_error).link();
  SharedStatus campaign_status;
  std::optional<StatusServer> status_page;
  if (run.http)
    status_page.emplace(
        Catalog::Sources{[&coordinator](const Json& request) { return coordinator.ask(request); }, {plan.output}},
        *run.http);
  OutputFolder output(plan);
  for (const std::string& warning : output.take_warnings()) print_error("warning: " + warning);
  Remaining remaining = find_remaining(plan, output.store().operators());

  Console console;
  print_plan(console, run, remaining);
  resources.describe(console, plan);
  if (status_page) console.print("Status page: " + status_page->url());
  const auto tell = [&](const std::string& line) { console.event(line); };
  resources.machine.execution().announce = tell;
  resources.gateway.pool().on_news = tell;
  if (plan.trace) resources.gateway.record_into(output.recording());
  Campaign campaign({plan, resources.agent_resources, resources.machine.judge(), output, coordinator, campaign_status,
                     tell, resources.machine.remote()},
                    std::move(remaining.to_run));

  console.start_progress([&coordinator] { return coordinator.ask({{"do", "status"}}); }, ::getpid());
  const int exit_code = run_task(campaign, console, run, campaign_status);
  coordinator.ask({{"do", "end"}, {"exit_code", exit_code}});
  return exit_code;
}

// The daemon keeps no key on disk, so after a restart it can only offer its own variables.
void require_expected_keys(const RunFlags& run) {
  const std::string expected = base::environment_variable(kExpectedKeysVariable);
  if (expected.empty() || expected == run.agent.provider.digest()) return;
  throw base::Error(
      "the daemon has been restarted, and lacks this campaign's keys or addresses; use opsmith resume in a shell that "
      "has them, or run the same command again");
}

/// `daemon` is null if none is running.
int run_or_submit(const std::string& command, std::unique_ptr<CoordinatorClient> daemon, Arguments typed) {
  const auto names_cards = [](std::string_view word) { return word.starts_with("--npu"); };
  std::vector<std::string> of_the_daemon;
  if (daemon) {
    const Json defaults = daemon->ask({{"do", "defaults"}});
    if (std::ranges::none_of(typed, names_cards)) of_the_daemon = defaults.at("cluster_flags");
    if (const std::string checks = base::text_member(defaults, "checks"); !checks.empty())
      of_the_daemon.push_back("--checks=" + checks);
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
  if (!parent) return run_or_submit("run", CoordinatorClient::connect(daemon_socket()), arguments);
  RunFlags run = RunFlags::parse("run", arguments).value();
  require_expected_keys(run);
  return run_here(run, parent.get());
}

int submit_command(Arguments arguments) {
  return run_or_submit("submit", CoordinatorClient::connect(daemon_socket()), arguments);
}

}  // namespace opsmith::daemon
