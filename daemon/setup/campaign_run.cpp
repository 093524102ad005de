#include "daemon/setup/campaign_run.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "daemon/exit_codes.hpp"
#include "daemon/service/control_socket.hpp"
#include "daemon/service/daemon_process.hpp"
#include "daemon/store/failure_of.hpp"

namespace opsmith::daemon {
namespace {

// A campaign needs no home, which a container may lack.
fs::path control_folder_if_any(RunOptions& run) {
  try {
    return control_folder();
  } catch (const std::exception& failure) {
    run.warnings.push_back(fmt::format("opsmith status, pause and cancel cannot reach this run: {}", failure.what()));
    return {};
  }
}

// The daemon keeps no key on disk, so after a restart it can only offer its own variables.
RunOptions& with_expected_keys(RunOptions& run) {
  const std::string expected = base::environment_variable(kExpectedKeysVariable);
  if (expected.empty() || expected == run.agent.provider.digest()) return run;
  throw base::Error(
      "the daemon has been restarted, and lacks this campaign's keys or addresses; use opsmith resume in a shell that "
      "has them, or run the same command again");
}

messages::Join join_message(const RunOptions& run) {
  const Plan& plan = run.plan;
  std::vector<std::string> fit_to_keep = run.resuming_arguments;
  for (std::string& word : fit_to_keep) word = run.agent.provider.without_secrets(word);
  return {.output = plan.output,
          .arguments = run.resuming_arguments,
          .kept_arguments = fit_to_keep,
          .until = plan.until_ms > 0 ? base::local_time(plan.until_ms) : "",
          .keys = run.agent.provider.digest(),
          .notify_target = run.notify_target,
          .backend = plan.origin.backend,
          .priority = plan.priority,
          .share = plan.share,
          .devices = {plan.devices.begin(), plan.devices.end()},
          .cluster = plan.cluster};
}

bool has_unfinished_sample(const OperatorRow& row) {
  return row.selected && !row.cancelled && !std::ranges::all_of(row.samples, &StoredSample::is_finished);
}

}  // namespace

CampaignRun::CampaignRun(RunOptions& run, CoordinatorClient* daemon, Output output)
    : run_(with_expected_keys(run)),
      control_folder_(control_folder_if_any(run)),
      resources_(run, control_folder_),
      coordinator_(daemon != nullptr ? daemon
                                     : &embedded_.emplace(!control_folder_.empty(), output.print_warning).link()) {
  raise_descriptor_limit();
  Plan& plan = run.plan;
  plan.workplace = resources_.machine.workplace();
  plan.criteria.soc = resources_.machine.backend().soc();
  if (run.http) page_.emplace(Catalog::Sources{coordinator_, {plan.output}}, *run.http);
  output_.emplace(plan);

  base::open_log(plan.store_folder() / "opsmith.log", base::log_level_from_environment(), plan.output.filename());
  for (const std::string& warning : output_->take_warnings()) {
    base::log(base::LogLevel::warn, "{}", warning);
    output.print_warning(warning);
  }
  remaining_ = find_remaining(plan, output_->store().operators());
  base::log(base::LogLevel::info, "opsmith {} starts as process {}, with {} to run: {}, {} checks, sandbox {}",
            OPSMITH_VERSION, ::getpid(), base::count_of(remaining_.to_run.size(), "attempt"), plan.origin.describe(),
            name_of(plan.criteria.checks), resources_.machine.sandbox_choice());
  for (const auto& warnings : {run.warnings, remaining_.warnings}) {
    for (const std::string& warning : warnings) base::log(base::LogLevel::warn, "{}", warning);
  }

  resources_.machine.execution().on_wait = output.print_event;
  resources_.gateway.pool().on_health_change = output.print_event;
  if (plan.trace) resources_.gateway.record_into(output_->recording());
  campaign_.emplace(Campaign::Parts{plan, resources_.agent_resources, resources_.machine.judge(), *output_,
                                    *coordinator_, status_, std::move(output.print_event), resources_.machine.remote()},
                    remaining_.to_run);
}

CampaignRun::End CampaignRun::run() {
  End end;
  try {
    const int signal = campaign_->run(join_message(run_));
    end.status = status_.snapshot();
    end.has_work_left = signal != 0 || std::ranges::any_of(end.status.operators, has_unfinished_sample);
    const Totals totals = end.status.totals(true);
    end.exit_code = signal != 0                                              ? exit_code_for_signal(signal)
                    : end.has_work_left || !end.status.run.unwritten.empty() ? kExitUndecided
                    : run_.strict && totals.passed < totals.total            ? kExitFailed
                                                                             : kExitDone;
    base::log(base::LogLevel::info, "ended with exit status {}: {} of {} passed", end.exit_code, totals.passed,
              totals.total);
  } catch (const Campaign::Unprepared& failure) {
    end = {kExitBadInput, failure.what()};
  } catch (const std::exception& failure) {
    end = {kExitUndecided, fmt::format("the campaign has stopped: {}. The same command resumes it", failure.what())};
  }
  if (!end.failure.empty()) base::log(base::LogLevel::error, "{}", end.failure);
  return end;
}

DryRun::DryRun(RunOptions& run) {
  Plan& plan = run.plan;
  std::vector<StoredOperator> stored;
  // To open the store for writing would bring it to this version's format.
  const fs::path file = Store::file_in(plan.store_folder());
  if (fs::exists(file) &&
      base::Database::read_only(file).query("SELECT 1 FROM pragma_user_version WHERE user_version").next())
    stored = Store(plan.store_folder(), Store::ReadOnly()).operators();
  obstacle = failure_of([&] { plan.criteria.soc = resources.emplace(run, fs::path()).machine.backend().soc(); });
  assign_keys(plan, stored);
  remaining = find_remaining(plan, stored);
}

}  // namespace opsmith::daemon
