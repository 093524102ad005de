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

const char* state_after(int exit_code) {
  if (exit_code == kExitDone || exit_code == kExitFailed) return "finished";
  if (exit_code == kExitUndecided) return "stopped";
  return exit_code > exit_code_for_signal(0) ? "interrupted" : "failed";
}

std::string outcome_in_words(const CampaignRecord& entry) {
  const Json& summary = base::member(entry.summary, "summary");
  const std::string why = entry.complaint.empty() ? base::text_member(entry.summary, "stopped") : entry.complaint;
  return fmt::format("has ended ({}{}): {} of {} passed", entry.state, why.empty() ? "" : ": " + why,
                     base::integer_member(summary, "passed"), base::integer_member(summary, "total"));
}

}  // namespace

Json Coordinator::submit(Peer peer, const Json& message) {
  if (settings_.program.empty() || is_shutting_down_)
    throw base::Error("the daemon is stopping; try again in a moment");
  const std::string identity = message.at("identity");
  const auto known =
      std::ranges::find_if(registry_.campaigns, [&](const auto& each) { return each.second.identity == identity; });
  const int id = known != registry_.campaigns.end() ? known->first
                 : registry_.campaigns.empty()      ? 1
                                                    : registry_.campaigns.rbegin()->first + 1;
  const bool was_running = active_.contains(id);
  if (was_running && message.at("repeats") == true)
    throw base::Error("that is campaign {0}, which is running; use opsmith retry {0}, or cancel it first", id);

  if (!was_running) {
    Invocation invocation = Invocation::from_json(message.at("invocation"));
    if (message.at("names_devices") == false && !settings_.devices.empty())
      invocation.arguments.push_back(fmt::format("--npu-list={}", fmt::join(settings_.devices, ",")));
    if (known != registry_.campaigns.end()) active_[id].before = known->second;
    CampaignRecord& entry = registry_.campaigns[id] = {id, identity, message.at("output"), invocation};
    launch(entry, invocation);
  }
  ActiveCampaign& active = active_.at(id);
  active.followers.insert(peer);
  for (const std::string& line : active.latest_lines) send(peer, {{"do", "line"}, {"text", line}});
  if (active.has_joined) send(peer, {{"do", "accepted"}});
  return {{"campaign", id}, {"was_running", was_running}, {"log", log_of(id).native()}};
}

void Coordinator::restore() {
  for (auto& [id, entry] : registry_.campaigns) {
    if (!entry.is_live() && !entry.is_held_over) continue;
    if (settings_.is_on_demand) {
      entry.is_held_over = true;
      entry.state = "interrupted";
      entry.exit_code = exit_code_for_signal(SIGTERM);
    } else {
      launch_again(entry);
    }
  }
}

void Coordinator::launch_again(CampaignRecord& entry) {
  Invocation invocation = entry.invocation;
  if (!entry.until.empty()) invocation.arguments.push_back("--until=" + entry.until);
  if (entry.lacks_keys) invocation.environment[kExpectedKeysVariable] = entry.keys;
  invocation.arguments.emplace_back("--restarted");
  launch(entry, invocation);
}

void Coordinator::launch(CampaignRecord& entry, const Invocation& invocation) {
  const int id = entry.id;
  auto [ours, theirs] = sandbox::make_socket_pair();
  ActiveCampaign& active = active_[id];
  active.peer = admit(std::move(ours), true);
  active.has_joined = false;
  connections_.at(active.peer).campaign = id;
  active.runner = std::make_unique<Runner>(
      settings_.program, invocation, std::move(theirs),
      Runner::Events{
          .on_line =
              [this, id, log = log_of(id)](const std::string& line) {
                base::append_rotating(log, line);
                loop_.post([this, id, line] { pass_on_line(id, line); });
              },
          .on_exit = [this, id](const sandbox::Outcome& outcome) { loop_.post([=, this] { on_exit(id, outcome); }); }});
  entry.state = "starting";
  entry.is_held_over = false;
  entry.complaint.clear();
  settings_.log(fmt::format("campaign {} starts, in {}", id, entry.output));
}

void Coordinator::pass_on_line(int id, const std::string& line) {
  ActiveCampaign& active = active_.at(id);
  active.latest_lines.push_back(line);
  if (active.latest_lines.size() > kLinesForANewFollower) active.latest_lines.pop_front();
  for (const Peer follower : active.followers) send(follower, {{"do", "line"}, {"text", line}});
  if (line.starts_with(kErrorPrefix) && !line.substr(kErrorPrefix.size()).starts_with("warning"))
    registry_.campaigns.at(id).complaint = line.substr(kErrorPrefix.size());
}

void Coordinator::on_exit(int id, const sandbox::Outcome& outcome) {
  CampaignRecord& entry = registry_.campaigns.at(id);
  ActiveCampaign& active = active_.at(id);
  drop(active.peer);
  if (outcome.end == sandbox::Outcome::End::exited) return conclude(entry, outcome.code);
  if (outcome.code == SIGINT || outcome.code == SIGTERM) return conclude(entry, exit_code_for_signal(outcome.code));

  const bool tries_again =
      active.has_joined && !active.is_cancelled && !is_shutting_down_ && ++active.crashes <= kMostRestarts;
  const std::string line = fmt::format("{}the campaign's process {}{}", kErrorPrefix, outcome.describe_end(),
                                       tries_again ? ", and is started again" : "");
  base::append_rotating(log_of(id), line);
  pass_on_line(id, line);
  tries_again ? launch_again(entry) : conclude(entry, kExitUndecided);
}

void Coordinator::conclude(CampaignRecord& entry, int exit_code) {
  take_devices_from(entry.id);
  const ActiveCampaign active = std::move(active_.extract(entry.id).mapped());
  if (connections_.contains(active.peer)) connections_.at(active.peer).campaign = 0;
  for (const auto& [asker, number] : active.unanswered_orders)
    send(asker, {{"answers", number}, {"error", "the campaign has just ended; see opsmith status"}});
  for (const Peer follower : active.followers) send(follower, {{"do", "ended"}, {"exit_code", exit_code}});

  if (active.before && entry.keys.empty()) {
    entry = *active.before;
    return save();
  }
  const std::string state = active.is_cancelled ? "cancelled" : state_after(exit_code);
  if (is_shutting_down_ && state == "interrupted") return save();  // It stays on the registry as running.
  entry.state = state;
  entry.exit_code = exit_code;
  entry.is_paused = false;
  entry.summary["running"] = Json::array();
  const std::string text = outcome_in_words(entry);
  if (active.runner) settings_.log(fmt::format("campaign {} {}", entry.id, text));
  if (entry.keys.empty()) return void(registry_.campaigns.erase(entry.id));  // Refused, as its submitter has been told.
  for (const NotifyTarget* notify_target :
       {&std::as_const(entry.notify_target), &std::as_const(settings_.notify_target)})
    notify(*notify_target, "ended", entry, text);

  for (auto old = registry_.campaigns.begin();
       old != registry_.campaigns.end() && registry_.campaigns.size() - active_.size() > kEndedCampaignsKept;)
    old = old->second.is_live() || old->second.is_held_over ? std::next(old) : registry_.campaigns.erase(old);
  save();
}

void Coordinator::shut_down() {
  if (settings_.program.empty()) throw base::Error("this is a campaign, and no daemon; use opsmith cancel");
  is_shutting_down_ = true;
  for (const auto& [id, active] : active_) active.runner->signal(SIGTERM);
}

// On a full disk it is tried again at each review.
void Coordinator::save() {
  if (settings_.registry_file.empty()) return;
  try {
    save_registry(settings_.registry_file, registry_);
    is_registry_stale_ = false;
  } catch (const base::Error& failure) {
    if (!std::exchange(is_registry_stale_, true)) settings_.log(fmt::format("warning: {}", failure.what()));
  }
}

fs::path Coordinator::log_of(int id) const {
  return settings_.log_folder.empty() ? fs::path() : settings_.log_folder / fmt::format("campaign-{}.log", id);
}

}  // namespace opsmith::daemon
