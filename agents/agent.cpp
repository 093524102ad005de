#include "agents/agent.hpp"

#include <thread>

#include "agents/drivers/cli_output_parser.hpp"
#include "agents/gateway/gateway_client.hpp"
#include "agents/profiles/reference_text.hpp"
#include "agents/snapshots.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "sandbox/candidates/rtc_build.hpp"
#include "sandbox/carried_runtime.hpp"
#include "sandbox/jail/borrowed_uid.hpp"
#include "sandbox/operators/agent_task_files.hpp"

namespace opsmith::agents {
namespace {

constexpr size_t kMaxLogBytes = 64 * base::kMiB;
constexpr std::chrono::milliseconds kWatchPeriod(250);
/// In a round. An agent can send itself SIGKILL, which looks the same as the machine's.
constexpr int kMostKills = 3;

/// A paragraph that is only an empty value leaves no gap.
std::string fill_prompt(std::string text, const Profile::Values& values) {
  for (const auto& [name, value] : values) {
    if (value.empty()) text = base::replace_all(text, "\n\n{{" + name + "}}\n\n", "\n\n");
  }
  return base::fill_template(text, values);
}

}  // namespace

std::vector<fs::path> AgentResources::readable() const {
  const sandbox::Installation& own = execution.installation;
  std::vector<fs::path> paths = sandbox::program_files(own.program);
  // The cases that ship are for `opsmith cases` and `diagnose`. The user's own may quote solutions.
  paths.insert(paths.end(), {backend.headers(), own.knowledge()});
  for (const auto& more : {exposed, driver.files(), execution.python.folders()})
    paths.insert(paths.end(), more.begin(), more.end());
  return paths;
}

Agent::Agent(const AgentResources& resources, const sandbox::Operator& op, const sandbox::Candidate& given,
             fs::path folder, AttemptTraffic& attempt_traffic, GatewayHooks hooks, const std::stop_token& stop)
    : resources_(resources),
      folder_(std::move(folder)),
      lock_(std::make_shared<base::FileLock>(base::FileLock::acquire(folder_ / "lock", stop))),
      traffic_(attempt_traffic),
      hooks_(std::move(hooks)),
      values_(resources.values),
      task_prompt_(resources.profile.task + (given.empty() ? "" : "\n\n" + resources.profile.start)),
      has_conversation_(!hooks_.session.empty()) {
  traffic_.log_context = base::LogScope::current();
  // Copies: the judge reads the originals, which no agent can reach. A hosted project fills its workspace itself.
  const fs::path copies = resources_.project ? home() / "operator" : workspace();
  const std::map<std::string, std::string> agent_task_files = sandbox::agent_task_files(op);
  values_.insert({{"operator", op.name},
                  {"operator_file", copies / (op.name + ".py")},
                  {"workspace", workspace()},
                  {"best", best()},
                  {"case_numbers", sandbox::describe_case_numbers(op)},
                  {"reference", as_code_blocks(agent_task_files)}});
  if (trajectories::Recording* recording = resources_.gateway.recording())
    record_snapshots(*recording, hooks_, agent_task_files, workspace());
  for (const fs::path& own : {workspace(), home(), mirror()}) sandbox::take_back(own);
  // Nothing is written where an agent has been: it may have left links there.
  if (!fs::exists(log_file())) fill_workspace(agent_task_files, copies, given);
  if (resources_.project && !fs::exists(mirror()))
    resources_.project->mirror_into(mirror(), resources_.gateway.provider());
  logged_bytes_ = fs::file_size(log_file());
}

// An agent that was interrupted will come back to its mirror.
Agent::~Agent() {
  if (std::uncaught_exceptions() == 0) base::remove_tree(mirror());
}

void Agent::fill_workspace(const std::map<std::string, std::string>& agent_task_files, const fs::path& copies,
                           sandbox::Candidate given) const {
  fs::permissions(folder_, fs::perms::owner_all);
  for (const fs::path& unfinished : {workspace(), home(), mirror()}) base::remove_tree(unfinished);
  fs::create_directories(workspace());
  fs::create_directories(config());
  for (const auto& [name, content] : agent_task_files) base::write_file(copies / name, content);
  given.erase(sandbox::kRtcLauncher);
  sandbox::write_candidate(given, workspace());
  if (resources_.project) {
    resources_.project->mirror_into(mirror(), resources_.gateway.provider());
  } else {
    resources_.profile.install(config(), values_);
  }
  base::write_file(log_file(), "");
}

void Agent::set_goal(RoundGoal goal, const Profile::Values& values) {
  for (const auto& [name, value] : values) values_[name] = value;
  if (values.contains("skill")) values_["skill_text"] = resources_.profile.skill_text(values.at("skill"));
  was_told_of_repetition_ = false;
  kills_ = 0;
  goal_prompt_ = goal == RoundGoal::task    ? ""
                 : goal == RoundGoal::retry ? resources_.profile.retry
                                            : resources_.profile.optimize;
}

RoundReport Agent::run_round(RoundGoal goal, const Profile::Values& values, int device, const std::stop_token& stop) {
  set_goal(goal, values);
  has_read_prompt_ = false;
  return work(goal_prompt_, device, stop);
}

RoundReport Agent::rejoin_round(RoundGoal goal, const Profile::Values& values, int device,
                                const std::stop_token& stop) {
  set_goal(goal, values);
  has_read_prompt_ = true;
  return go_on(device, stop);
}

RoundReport Agent::go_on(int device, const std::stop_token& stop) {
  return work(has_read_prompt_ ? kGoOn : goal_prompt_, device, stop);
}

void Agent::show_best(const sandbox::Candidate& candidate) const {
  base::remove_tree(best());
  sandbox::write_candidate(candidate, best());
}

RoundReport Agent::work(const std::string& prompt_template, int device, const std::stop_token& stop) {
  RoundReport report = start_or_resume(prompt_template, device, stop);
  const Traffic& traffic = report.traffic;
  if (traffic.request_failure.kind != RequestFailure::Kind::repetition) return report;
  const bool is_stopped = std::exchange(was_told_of_repetition_, true) || !resources_.driver.can_resume();
  save_output(
      fmt::format("\n[opsmith: {}, and is {}]\n", traffic.request_failure.reason, is_stopped ? "stopped" : "told so"));
  if (is_stopped) return report;
  RoundReport rest = work(kStopRepeating, device, stop);
  rest.traffic.requests += traffic.requests;
  rest.traffic.replies += traffic.replies;
  rest.traffic.tries += traffic.tries;
  return rest;
}

RoundReport Agent::start_or_resume(const std::string& prompt_template, int device, const std::stop_token& stop) {
  try {
    if (has_conversation_ && !prompt_template.empty() && resources_.driver.can_resume()) {
      RoundReport report = run_turn(prompt_template, true, device, stop);
      if (report.traffic.requests > 0 || !resources_.driver.found_no_conversation(report.outcome)) return report;
    }
    return run_turn(task_prompt_ + (goal_prompt_.empty() ? "" : "\n\n" + goal_prompt_), false, device, stop);
  } catch (const base::Stopped&) {
    return {{sandbox::Outcome::End::stopped}, {}};  // While it waited for its card.
  }
}

RoundReport Agent::run_turn(const std::string& prompt_template, bool resume, int device, const std::stop_token& stop) {
  if (!resume) hooks_.session = base::random_uuid();
  // An agent may have locked itself out of its own folders.
  for (const fs::path& folder : {workspace(), home()})
    fs::permissions(folder, fs::perms::owner_all, fs::perm_options::add);
  Gateway::Registration registration(resources_.gateway, traffic_, hooks_);
  sandbox::Command command{{}, environment(registration.token()), workspace()};
  sandbox::Access access{.readable = resources_.readable(),
                         .writable = {workspace(), home()},
                         .socket = resources_.gateway.socket(),
                         .lock = lock_};
  access.hidden = resources_.private_files;
  access.limits = {.disk_bytes = resources_.disk_bytes, .deletes_excess = true};
  if (fs::exists(best())) access.unshared.push_back(best());
  access.readable.insert(access.readable.end(), access.unshared.begin(), access.unshared.end());
  if (resources_.project) {
    command.directory = mirror();
    access.writable.push_back(mirror());
    values_["npu"] = std::to_string(std::max(resources_.backend.grant_device(device, command, access, stop), 0));
    if (resources_.drives_cards()) command.environment["ASCEND_RT_VISIBLE_DEVICES"] = values_["npu"];
  }

  const sandbox::Command started =
      resources_.driver.command({fill_prompt(prompt_template, values_), hooks_.session, resume, config(),
                                 resources_.project ? mirror() : fs::path()});
  command.arguments = started.arguments;
  command.environment.insert(started.environment.begin(), started.environment.end());
  RoundReport report = supervise(command, access, registration, stop);
  has_conversation_ = resume || report.traffic.replies > 0;
  has_read_prompt_ |= has_conversation_ && report.traffic.requests > 0;
  return report;
}

RoundReport Agent::supervise(const sandbox::Command& command, const sandbox::Access& access,
                             Gateway::Registration& registration, const std::stop_token& stop) {
  RoundReport report;
  std::stop_source end;
  const std::stop_callback when_stopped(stop, [&] { end.request_stop(); });
  std::atomic<int> jail_pid = -1;
  traffic_.activity.note_activity();
  Watchdog watchdog(traffic_.activity, resources_.stall_limit, [&] { return cpu_time_below(jail_pid); });
  std::jthread watching([&](const std::stop_token& over) {
    while (report.finding == Watchdog::Finding::none && base::sleep_for(kWatchPeriod, over)) {
      report.finding = watchdog.check(Watchdog::Clock::now());
    }
    end.request_stop();
  });

  CliOutputParser parser;
  const auto on_output = [&](std::string_view text) {
    traffic_.activity.note_activity();
    parser.read(text);
    watchdog.set_finished(parser.has_finished());
    save_output(text);
  };
  report.outcome = resources_.execution.jail->run(
      command, access, {.stop = end.get_token(), .on_output = on_output, .on_start = [&](int pid) { jail_pid = pid; }});
  watching = {};
  if (report.finding == Watchdog::Finding::stalled)
    base::log(base::LogLevel::warn, "the agent did nothing for {} s, and is ended", resources_.stall_limit.count());
  if (report.finding == Watchdog::Finding::lingering)
    base::log(base::LogLevel::debug, "the agent stayed after its result, and is ended");
  report.traffic = registration.close();
  const std::string access_error = parser.access_error(report.traffic.requests > 0);
  const auto note_transient_failure = [&](const std::string& reason) {
    base::log(base::LogLevel::warn, "{}", reason);
    report.traffic.request_failure = {RequestFailure::Kind::transient, reason};
  };
  if (report.traffic.request_failure.kind == RequestFailure::Kind::none && !access_error.empty())
    note_transient_failure("the agent says: " + access_error);
  if (report.outcome.end == sandbox::Outcome::End::evicted) {
    note_transient_failure("the machine is short of memory");
  } else if (report.outcome.was_killed() && ++kills_ <= kMostKills) {
    note_transient_failure("the agent was killed, as for want of memory");
  }
  return report;
}

sandbox::Environment Agent::environment(const std::string& token) {
  const sandbox::ExecutionContext& execution = resources_.execution;
  const Provider& provider = resources_.gateway.provider();
  // What the agent installs with pip lands here, and never in the Python that others share.
  const fs::path overlay = home() / "python";
  sandbox::Environment variables{
      {"HOME", home()},
      {"PATH", base::join({execution.installation.program.parent_path(), overlay / "bin",
                           execution.python.executable().parent_path(), "/usr/local/bin:/usr/bin:/bin"},
                          ":")},
      {"SHELL", "/bin/bash"},
      {"SHLVL", "1"},  // Or a bash whose input is a socket reads /etc/bash.bashrc, and complains where that is closed.
      {"PIP_TARGET", overlay},
      {"PIP_UPGRADE", "1"},
      {"PIP_NO_INDEX", "1"},
      {"OPSMITH_WORKSPACE", workspace()},
      {"OPSMITH_OPERATOR", values_["operator"]},
      {"OPSMITH_ROUND", values_["round"]},
      {kSocketVariable, resources_.gateway.socket()},
      {kTokenVariable, token},
      {"ANTHROPIC_API_KEY", token},
      {"ANTHROPIC_BASE_URL", fmt::format("http://127.0.0.1:{}", sandbox::kBridgePort)},
      {"OPENAI_API_KEY", token},
      {"OPENAI_BASE_URL", fmt::format("http://127.0.0.1:{}/v1", sandbox::kBridgePort)},
      {"OPENAI_API_BASE", fmt::format("http://127.0.0.1:{}/v1", sandbox::kBridgePort)},
      {"ANTHROPIC_UNIX_SOCKET", resources_.gateway.socket()},
  };
  if (!provider.model.empty()) variables["ANTHROPIC_MODEL"] = variables["OPENAI_MODEL"] = provider.model;
  for (const auto& more : {resources_.variables, provider.agent_settings, execution.python.environment({overlay})}) {
    variables.insert(more.begin(), more.end());
  }
  // The judge's workers import torch_npu themselves; a project's scripts may count on PyTorch to do it.
  if (resources_.drives_cards()) variables.erase("TORCH_DEVICE_BACKEND_AUTOLOAD");
  return variables;
}

void Agent::save_output(std::string_view output) {
  if (logged_bytes_ > kMaxLogBytes) return;
  logged_bytes_ += output.size();
  try {
    base::append_file(log_file(), logged_bytes_ > kMaxLogBytes ? "\n[the rest is left out]\n" : output);
  } catch (const base::Error&) {
    logged_bytes_ = kMaxLogBytes + 1;  // The log is a convenience; the conversation is recorded elsewhere.
  }
}

}  // namespace opsmith::agents
