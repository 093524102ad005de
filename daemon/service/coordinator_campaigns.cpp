// The part of the coordinator that starts campaigns, and sees them end.

#include <fmt/ranges.h>

#include <csignal>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "daemon/exit_codes.hpp"
#include "daemon/service/coordinator.hpp"
#include "sandbox/jail/descriptors.hpp"

namespace opsmith::daemon {
namespace {

constexpr int kMostRestarts = 3;
constexpr size_t kLinesForANewFollower = 20;
constexpr size_t kEndedCampaignsKept = 100;

CampaignState state_after(int exit_code) {
  if (exit_code == kExitDone || exit_code == kExitFailed) return CampaignState::finished;
  if (exit_code == kExitUndecided) return CampaignState::stopped;
  return exit_code > exit_code_for_signal(0) ? CampaignState::interrupted : CampaignState::failed;
}

std::string outcome_in_words(const CampaignRecord& record) {
  const CampaignProgress progress = record.progress.value_or(CampaignProgress());
  const std::string& why = record.error.empty() ? progress.run.halt : record.error;
  return fmt::format("has ended ({}{}): {} of {} passed", name_of(record.state), why.empty() ? "" : ": " + why,
                     progress.totals.passed, progress.totals.total);
}

}  // namespace

messages::Submitted Coordinator::submit(Peer peer, const messages::Submit& request) {
  if (settings_.program.empty() || is_shutting_down_)
    throw base::Error("the daemon is stopping; try again in a moment");
  const auto known = std::ranges::find_if(registry_.campaigns,
                                          [&](const auto& each) { return each.second.identity == request.identity; });
  const int id = known != registry_.campaigns.end() ? known->first
                 : registry_.campaigns.empty()      ? 1
                                                    : registry_.campaigns.rbegin()->first + 1;
  const bool was_running = active_.contains(id);
  if (was_running && request.repeats)
    throw base::Error("that is campaign {0}, which is running; use opsmith retry {0}, or cancel it first", id);

  if (!was_running) {
    Invocation invocation = request.invocation;
    if (!request.names_devices && !settings_.devices.empty())
      invocation.arguments.push_back(fmt::format("--npu-list={}", fmt::join(settings_.devices, ",")));
    if (known != registry_.campaigns.end()) active_[id].before = known->second;
    CampaignRecord& record = registry_.campaigns[id] = {id, request.identity, request.output, invocation};
    launch(record, invocation);
  }
  ActiveCampaign& active = active_.at(id);
  active.followers.insert(peer);
  for (const messages::OutputLine& line : active.latest_lines) send(peer, line);
  if (active.has_joined) send(peer, messages::CampaignAccepted());
  return {id, was_running, log_of(id)};
}

void Coordinator::restore() {
  for (auto& [id, record] : registry_.campaigns) {
    if (!record.is_live() && !record.is_held_over) continue;
    if (settings_.is_on_demand) {
      record.is_held_over = true;
      record.state = CampaignState::interrupted;
      record.exit_code = exit_code_for_signal(SIGTERM);
    } else {
      launch_again(record);
    }
  }
}

void Coordinator::launch_again(CampaignRecord& record) {
  Invocation invocation = record.invocation;
  if (!record.until.empty()) invocation.arguments.push_back("--until=" + record.until);
  if (record.lacks_keys) invocation.environment[kExpectedKeysVariable] = record.keys;
  invocation.arguments.emplace_back("--restarted");
  launch(record, invocation);
}

void Coordinator::launch(CampaignRecord& record, const Invocation& invocation) {
  const int id = record.id;
  auto [ours, theirs] = sandbox::make_socket_pair();
  ActiveCampaign& active = active_[id];
  active.peer = admit(std::move(ours), true);
  active.has_joined = false;
  connections_.at(active.peer).campaign = id;
  active.process = std::make_unique<CampaignProcess>(settings_.program, invocation, std::move(theirs),
                                                     [this, id](const sandbox::Outcome& outcome) {
                                                       loop_.post([this, id, outcome] {
                                                         active_.at(id).exit = outcome;
                                                         handle_exit(id);
                                                       });
                                                     });
  record.state = CampaignState::starting;
  record.is_held_over = false;
  record.error.clear();
  announce(id, "starts, in " + record.output);
}

void Coordinator::pass_on(int id, const messages::OutputLine& line) {
  base::append_rotating(log_of(id), line.text);
  ActiveCampaign& active = active_.at(id);
  active.latest_lines.push_back(line);
  if (active.latest_lines.size() > kLinesForANewFollower) active.latest_lines.pop_front();
  for (const Peer follower : active.followers) send(follower, line);
  if (line.kind == messages::OutputLine::Kind::error)
    registry_.campaigns.at(id).error = line.text.substr(line.text.starts_with(kErrorPrefix) ? kErrorPrefix.size() : 0);
}

// Called when the process has ended and when its connection has, which may come in either order.
void Coordinator::handle_exit(int id) {
  CampaignRecord& record = registry_.campaigns.at(id);
  ActiveCampaign& active = active_.at(id);
  if (!active.exit || connections_.contains(active.peer)) return;
  const sandbox::Outcome outcome = *std::exchange(active.exit, std::nullopt);
  const auto report = [&](const std::string& text) {
    base::log(base::LogLevel::error, {.campaign = std::to_string(id)}, text);
    pass_on(id, {messages::OutputLine::Kind::error, std::string(kErrorPrefix) + base::headline(text, 2000)});
  };
  if (const std::string_view said = base::trim(outcome.output); !said.empty() && !outcome.succeeded())
    report(base::replace_all(said, "\n", " "));
  if (outcome.end == sandbox::Outcome::End::exited) return conclude(record, outcome.code);
  if (outcome.code == SIGINT || outcome.code == SIGTERM) return conclude(record, exit_code_for_signal(outcome.code));

  const bool tries_again =
      active.has_joined && !active.is_cancelled && !is_shutting_down_ && ++active.crashes <= kMostRestarts;
  report(
      fmt::format("the campaign's process {}{}", outcome.describe_end(), tries_again ? ", and is started again" : ""));
  tries_again ? launch_again(record) : conclude(record, kExitUndecided);
}

void Coordinator::conclude(CampaignRecord& record, int exit_code) {
  take_devices_from(record.id);
  const ActiveCampaign active = std::move(active_.extract(record.id).mapped());
  if (connections_.contains(active.peer)) connections_.at(active.peer).campaign = 0;
  for (const auto& [asker, number] : active.unanswered_commands)
    send(asker, messages::Failure{"the campaign has just ended; see opsmith status"}, number);
  for (const Peer follower : active.followers) send(follower, messages::CampaignEnded{exit_code});

  if (active.before && record.keys.empty()) {
    record = *active.before;
    return save();
  }
  const CampaignState state = active.is_cancelled ? CampaignState::cancelled : state_after(exit_code);
  if (is_shutting_down_ && state == CampaignState::interrupted) return save();  // It stays on the registry as running.
  record.state = state;
  record.exit_code = exit_code;
  record.is_paused = false;
  if (record.progress) record.progress->running.clear();
  const std::string text = outcome_in_words(record);
  if (active.process) announce(record.id, text);
  if (record.keys.empty())
    return void(registry_.campaigns.erase(record.id));  // Refused, as its submitter has been told.
  for (const NotifyTarget* target : {&std::as_const(record.notify_target), &std::as_const(settings_.notify_target)})
    notify(*target, "ended", record, text);

  for (auto old = registry_.campaigns.begin();
       old != registry_.campaigns.end() && registry_.campaigns.size() - active_.size() > kEndedCampaignsKept;)
    old = old->second.is_live() || old->second.is_held_over ? std::next(old) : registry_.campaigns.erase(old);
  save();
}

void Coordinator::shut_down() {
  if (settings_.program.empty()) throw base::Error("this is a campaign, and no daemon; use opsmith cancel");
  is_shutting_down_ = true;
  for (const auto& [id, active] : active_) active.process->signal(SIGTERM);
  send(rewards_peer_, messages::Stop());
}

void Coordinator::announce(int id, const std::string& text) const {
  const std::string line = fmt::format("campaign {} {}", id, text);
  base::log(base::LogLevel::info, {.campaign = std::to_string(id)}, line);
  settings_.print(line);
}

// On a full disk it is tried again at each review.
void Coordinator::save() {
  if (settings_.registry_file.empty()) return;
  try {
    save_registry(settings_.registry_file, registry_);
    is_registry_stale_ = false;
  } catch (const base::Error& failure) {
    if (!std::exchange(is_registry_stale_, true)) warn(failure.what());
  }
}

fs::path Coordinator::log_of(int id) const {
  return settings_.log_folder.empty() ? fs::path() : settings_.log_folder / fmt::format("campaign-{}.log", id);
}

}  // namespace opsmith::daemon
