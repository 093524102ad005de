#include "agents/agent.hpp"

#include <thread>

#include "agents/drivers/last_words.hpp"
#include "agents/gateway/gateway_client.hpp"
#include "agents/snapshots.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "sandbox/carried_runtime.hpp"
#include "sandbox/jail/borrowed_uid.hpp"
#include "sandbox/judge/handout.hpp"

namespace opsmith::agents {
namespace {

constexpr size_t kMaxLogBytes = 64 * base::kMiB;
constexpr std::chrono::milliseconds kWatchPeriod(250);
/// In a round. An agent can send itself SIGKILL, which looks the same as the machine's.
constexpr int kMostKills = 3;

/// Clipped, because a prompt travels as one argument.
std::string as_code_blocks(const std::map<std::string, std::string>& handout) {
  std::vector<std::string> blocks;
  size_t room_for_documents = 32 * base::kKiB;
  for (const auto& [name, content] : handout) {
    const bool is_document = name.starts_with("task/");
    const bool is_source = name.ends_with(".py");
    if (is_document && (content.size() + name.size() > room_for_documents || content.find('\0') != std::string::npos))
      continue;
    if (is_document) room_for_documents -= content.size() + name.size();
    const std::string text =
        base::clip(base::trim(base::without_bom(content)), (is_source || is_document ? 40 : 4) * base::kKiB);
    blocks.push_back(fmt::format("{}\n```{}\n{}\n```", name, is_source ? "python" : is_document ? "" : "json", text));
  }
  return base::printable(base::replace_all(base::join(blocks, "\n\n"), "\r\n", "\n"));
}

}  // namespace

std::vector<fs::path> Crew::readable() const {
  const sandbox::Installation& own = workshop.installation;
  std::vector<fs::path> paths = sandbox::program_files(own.program);
  // The cases that ship are for `opsmith cases` and `diagnose`. The user's own may quote solutions.
  paths.insert(paths.end(), {backend.headers(), own.knowledge()});
  for (const auto& more : {exposed, driver.files(), workshop.python.folders()})
    paths.insert(paths.end(), more.begin(), more.end());
  return paths;
}

Agent::Agent(const Crew& crew, const sandbox::Operator& op, fs::path folder, Tab& tab, GatewayHooks hooks,
             const std::stop_token& stop)
    : crew_(crew),
      folder_(std::move(folder)),
      lock_(std::make_shared<base::FileLock>(base::FileLock::acquire(folder_ / "lock", stop))),
      tab_(tab),
      hooks_(std::move(hooks)),
      values_(crew.values),
      has_conversation_(!hooks_.session.empty()) {
  // Copies: the judge reads the originals, which no agent can reach. A hosted project fills its workspace itself.
  const fs::path copies = crew_.project ? home() / "operator" : workspace();
  const std::map<std::string, std::string> handout = sandbox::handout(op);
  values_.insert({{"operator", op.name},
                  {"operator_file", copies / (op.name + ".py")},
                  {"workspace", workspace()},
                  {"best", best()},
                  {"case_numbers", sandbox::describe_case_numbers(op)},
                  {"reference", as_code_blocks(handout)}});
  if (trajectories::Recording* recording = crew_.gateway.recording())
    record_snapshots(*recording, hooks_, handout, workspace());
  for (const fs::path& own : {workspace(), home(), mirror()}) sandbox::take_back(own);
  // Nothing is written where an agent has been: it may have left links there.
  if (!fs::exists(log_file())) furnish(handout, copies);
  if (crew_.project && !fs::exists(mirror())) crew_.project->mirror_into(mirror(), crew_.gateway.provider());
  logged_bytes_ = fs::file_size(log_file());
}

// An agent that was interrupted will come back to its mirror.
Agent::~Agent() {
  if (std::uncaught_exceptions() == 0) base::remove_tree(mirror());
}

void Agent::furnish(const std::map<std::string, std::string>& handout, const fs::path& copies) const {
  fs::permissions(folder_, fs::perms::owner_all);
  for (const fs::path& unfinished : {workspace(), home(), mirror()}) base::remove_tree(unfinished);
  fs::create_directories(workspace());
  fs::create_directories(config());
  for (const auto& [name, content] : handout) base::write_file(copies / name, content);
  if (crew_.project) {
    crew_.project->mirror_into(mirror(), crew_.gateway.provider());
  } else {
    crew_.profile.install(config(), values_);
  }
  base::write_file(log_file(), "");
}

void Agent::take_cue(Cue cue, const Profile::Values& values) {
  for (const auto& [name, value] : values) values_[name] = value;
  was_told_of_repetition_ = false;
  kills_ = 0;
  cue_ = cue == Cue::task ? "" : cue == Cue::retry ? crew_.profile.retry : crew_.profile.optimize;
}

RoundReport Agent::run_round(Cue cue, const Profile::Values& values, int device, const std::stop_token& stop) {
  take_cue(cue, values);
  has_read_cue_ = false;
  return work(cue_, device, stop);
}

RoundReport Agent::rejoin_round(Cue cue, const Profile::Values& values, int device, const std::stop_token& stop) {
  take_cue(cue, values);
  has_read_cue_ = true;
  return go_on(device, stop);
}

RoundReport Agent::go_on(int device, const std::stop_token& stop) {
  return work(has_read_cue_ ? kGoOn : cue_, device, stop);
}

void Agent::show_best(const sandbox::Candidate& candidate) const {
  base::remove_tree(best());
  sandbox::write_candidate(candidate, best());
}

RoundReport Agent::work(const std::string& prompt_template, int device, const std::stop_token& stop) {
  RoundReport report = start_or_resume(prompt_template, device, stop);
  const Traffic& traffic = report.traffic;
  if (traffic.setback.kind != Setback::Kind::repetition) return report;
  const bool is_stopped = std::exchange(was_told_of_repetition_, true) || !crew_.driver.remembers();
  log(fmt::format("\n[opsmith: {}, and is {}]\n", traffic.setback.reason, is_stopped ? "stopped" : "told so"));
  if (is_stopped) return report;
  RoundReport rest = work(kStopRepeating, device, stop);
  rest.traffic.requests += traffic.requests;
  rest.traffic.replies += traffic.replies;
  rest.traffic.tries += traffic.tries;
  return rest;
}

RoundReport Agent::start_or_resume(const std::string& prompt_template, int device, const std::stop_token& stop) {
  try {
    if (has_conversation_ && !prompt_template.empty() && crew_.driver.remembers()) {
      RoundReport report = run_turn(prompt_template, true, device, stop);
      if (report.traffic.requests > 0 || !crew_.driver.found_no_conversation(report.outcome)) return report;
    }
    return run_turn(crew_.profile.task + (cue_.empty() ? "" : "\n\n" + cue_), false, device, stop);
  } catch (const base::Stopped&) {
    return {{sandbox::Outcome::End::stopped}, {}};  // While it waited for its card.
  }
}

RoundReport Agent::run_turn(const std::string& prompt_template, bool resume, int device, const std::stop_token& stop) {
  if (!resume) hooks_.session = base::random_uuid();
  // An agent may have locked itself out of its own folders.
  for (const fs::path& folder : {workspace(), home()})
    fs::permissions(folder, fs::perms::owner_all, fs::perm_options::add);
  Gateway::Pass pass(crew_.gateway, tab_, hooks_);
  sandbox::Command command{{}, environment(pass.token()), workspace()};
  sandbox::Access access{
      .readable = crew_.readable(), .writable = {workspace(), home()}, .socket = crew_.gateway.socket(), .lock = lock_};
  access.hidden = crew_.private_files;
  access.limits = {.disk_bytes = crew_.disk_bytes, .deletes_excess = true};
  if (fs::exists(best())) access.unshared.push_back(best());
  access.readable.insert(access.readable.end(), access.unshared.begin(), access.unshared.end());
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
  RoundReport report = supervise(command, access, pass, stop);
  has_conversation_ = resume || report.traffic.replies > 0;
  has_read_cue_ |= has_conversation_ && report.traffic.requests > 0;
  return report;
}

RoundReport Agent::supervise(const sandbox::Command& command, const sandbox::Access& access, Gateway::Pass& pass,
                             const std::stop_token& stop) {
  RoundReport report;
  std::stop_source end;
  const std::stop_callback when_stopped(stop, [&] { end.request_stop(); });
  std::atomic<int> jail_pid = -1;
  tab_.vitals.note_life();
  Watchdog watchdog(tab_.vitals, crew_.stall_limit, [&] { return cpu_time_below(jail_pid); });
  std::jthread watching([&](const std::stop_token& over) {
    while (report.finding == Watchdog::Finding::none && base::sleep_for(kWatchPeriod, over)) {
      report.finding = watchdog.check(Watchdog::Clock::now());
    }
    end.request_stop();
  });

  LastWords words;
  const auto on_output = [&](std::string_view text) {
    tab_.vitals.note_life();
    words.read(text);
    watchdog.set_finished(words.has_finished());
    log(text);
  };
  report.outcome = crew_.workshop.jail->run(
      command, access, {.stop = end.get_token(), .on_output = on_output, .on_start = [&](int pid) { jail_pid = pid; }});
  watching = {};
  report.traffic = pass.close();
  const std::string complaint = words.complaint(report.traffic.requests > 0);
  if (report.traffic.setback.kind == Setback::Kind::none && !complaint.empty()) {
    report.traffic.setback = {Setback::Kind::passing, "the agent says: " + complaint};
  }
  if (report.outcome.end == sandbox::Outcome::End::evicted) {
    report.traffic.setback = {Setback::Kind::passing, "the machine is short of memory"};
  } else if (report.outcome.was_killed() && ++kills_ <= kMostKills) {
    report.traffic.setback = {Setback::Kind::passing, "the agent was killed, as for want of memory"};
  }
  return report;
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
      {"SHLVL", "1"},  // Or a bash whose input is a socket reads /etc/bash.bashrc, and complains where that is closed.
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
      {"OPENAI_API_KEY", token},
      {"OPENAI_BASE_URL", fmt::format("http://127.0.0.1:{}/v1", sandbox::kBridgePort)},
      {"OPENAI_API_BASE", fmt::format("http://127.0.0.1:{}/v1", sandbox::kBridgePort)},
      {"ANTHROPIC_UNIX_SOCKET", crew_.gateway.socket()},
  };
  if (!provider.model.empty()) variables["ANTHROPIC_MODEL"] = variables["OPENAI_MODEL"] = provider.model;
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
    base::append_file(log_file(), logged_bytes_ > kMaxLogBytes ? "\n[the rest is left out]\n" : output);
  } catch (const base::Error&) {
    logged_bytes_ = kMaxLogBytes + 1;  // The log is a convenience; the conversation is recorded elsewhere.
  }
}

}  // namespace opsmith::agents
