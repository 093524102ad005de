// The part of the hub that starts campaigns, and sees them end.

#include <fmt/ranges.h>

#include <csignal>

#include "base/error.hpp"
#include "base/text.hpp"
#include "daemon/exit_codes.hpp"
#include "daemon/hub/hub.hpp"
#include "daemon/hub/log_file.hpp"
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

std::string outcome_in_words(const RosterEntry& entry) {
  const Json& summary = base::member(entry.glance, "summary");
  const std::string why = entry.complaint.empty() ? base::text_member(entry.glance, "stopped") : entry.complaint;
  return fmt::format("has ended ({}{}): {} of {} passed", entry.state, why.empty() ? "" : ": " + why,
                     base::integer_member(summary, "passed"), base::integer_member(summary, "total"));
}

}  // namespace

Json Hub::submit(Peer peer, const Json& message) {
  if (settings_.program.empty() || is_shutting_down_)
    throw base::Error("the daemon is stopping; try again in a moment");
  const std::string identity = message.at("identity");
  const auto known =
      std::ranges::find_if(roster_.campaigns, [&](const auto& each) { return each.second.identity == identity; });
  const int id = known != roster_.campaigns.end() ? known->first
                 : roster_.campaigns.empty()      ? 1
                                                  : roster_.campaigns.rbegin()->first + 1;
  const bool was_running = present_.contains(id);
  if (was_running && message.at("repeats") == true)
    throw base::Error("that is campaign {0}, which is running; use opsmith retry {0}, or cancel it first", id);

  if (!was_running) {
    Invocation invocation = Invocation::from_json(message.at("invocation"));
    if (message.at("names_devices") == false && !settings_.devices.empty())
      invocation.arguments.push_back(fmt::format("--npu-list={}", fmt::join(settings_.devices, ",")));
    if (known != roster_.campaigns.end()) present_[id].before = known->second;
    RosterEntry& entry = roster_.campaigns[id] = {id, identity, message.at("output"), invocation};
    launch(entry, invocation);
  }
  Presence& presence = present_.at(id);
  presence.followers.insert(peer);
  for (const std::string& line : presence.latest_lines) send(peer, {{"do", "line"}, {"text", line}});
  if (presence.has_joined) send(peer, {{"do", "accepted"}});
  return {{"campaign", id}, {"was_running", was_running}, {"log", log_of(id).native()}};
}

void Hub::restore() {
  for (auto& [id, entry] : roster_.campaigns) {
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

void Hub::launch_again(RosterEntry& entry) {
  Invocation invocation = entry.invocation;
  if (!entry.until.empty()) invocation.arguments.push_back("--until=" + entry.until);
  if (entry.lacks_keys) invocation.environment[kExpectedKeysVariable] = entry.keys;
  invocation.arguments.emplace_back("--restarted");
  launch(entry, invocation);
}

void Hub::launch(RosterEntry& entry, const Invocation& invocation) {
  const int id = entry.id;
  auto [ours, theirs] = sandbox::make_socket_pair();
  Presence& presence = present_[id];
  presence.peer = admit(std::move(ours), true);
  presence.has_joined = false;
  connections_.at(presence.peer).campaign = id;
  presence.runner = std::make_unique<Runner>(
      settings_.program, invocation, std::move(theirs),
      Runner::Events{
          .on_line =
              [this, id, log = log_of(id)](const std::string& line) {
                add_to_log(log, line);
                loop_.post([this, id, line] { pass_on_line(id, line); });
              },
          .on_exit = [this, id](const sandbox::Outcome& outcome) { loop_.post([=, this] { on_exit(id, outcome); }); }});
  entry.state = "starting";
  entry.is_held_over = false;
  entry.complaint.clear();
  settings_.log(fmt::format("campaign {} starts, in {}", id, entry.output));
}

void Hub::pass_on_line(int id, const std::string& line) {
  Presence& presence = present_.at(id);
  presence.latest_lines.push_back(line);
  if (presence.latest_lines.size() > kLinesForANewFollower) presence.latest_lines.pop_front();
  for (const Peer follower : presence.followers) send(follower, {{"do", "line"}, {"text", line}});
  if (line.starts_with(kComplaintPrefix) && !line.substr(kComplaintPrefix.size()).starts_with("warning"))
    roster_.campaigns.at(id).complaint = line.substr(kComplaintPrefix.size());
}

void Hub::on_exit(int id, const sandbox::Outcome& outcome) {
  RosterEntry& entry = roster_.campaigns.at(id);
  Presence& presence = present_.at(id);
  drop(presence.peer);
  if (outcome.end == sandbox::Outcome::End::exited) return conclude(entry, outcome.code);
  if (outcome.code == SIGINT || outcome.code == SIGTERM) return conclude(entry, exit_code_for_signal(outcome.code));

  const bool tries_again =
      presence.has_joined && !presence.is_cancelled && !is_shutting_down_ && ++presence.crashes <= kMostRestarts;
  const std::string line = fmt::format("{}the campaign's process {}{}", kComplaintPrefix, outcome.describe_end(),
                                       tries_again ? ", and is started again" : "");
  add_to_log(log_of(id), line);
  pass_on_line(id, line);
  tries_again ? launch_again(entry) : conclude(entry, kExitUndecided);
}

void Hub::conclude(RosterEntry& entry, int exit_code) {
  take_cards_from(entry.id);
  const Presence presence = std::move(present_.extract(entry.id).mapped());
  if (connections_.contains(presence.peer)) connections_.at(presence.peer).campaign = 0;
  for (const auto& [asker, number] : presence.unanswered_orders)
    send(asker, {{"answers", number}, {"error", "the campaign has just ended; see opsmith status"}});
  for (const Peer follower : presence.followers) send(follower, {{"do", "ended"}, {"exit_code", exit_code}});

  if (presence.before && entry.keys.empty()) {
    entry = *presence.before;
    return save();
  }
  const std::string state = presence.is_cancelled ? "cancelled" : state_after(exit_code);
  if (is_shutting_down_ && state == "interrupted") return save();  // It stays on the roster as running.
  entry.state = state;
  entry.exit_code = exit_code;
  entry.is_paused = false;
  entry.glance["running"] = Json::array();
  const std::string text = outcome_in_words(entry);
  if (presence.runner) settings_.log(fmt::format("campaign {} {}", entry.id, text));
  if (entry.keys.empty()) return void(roster_.campaigns.erase(entry.id));  // Refused, as its submitter has been told.
  for (const Audience* audience : {&std::as_const(entry.audience), &std::as_const(settings_.audience)})
    notify(*audience, "ended", entry, text);

  for (auto old = roster_.campaigns.begin();
       old != roster_.campaigns.end() && roster_.campaigns.size() - present_.size() > kEndedCampaignsKept;)
    old = old->second.is_live() || old->second.is_held_over ? std::next(old) : roster_.campaigns.erase(old);
  save();
}

void Hub::shut_down() {
  if (settings_.program.empty()) throw base::Error("this is a campaign, and no daemon; use opsmith cancel");
  is_shutting_down_ = true;
  for (const auto& [id, presence] : present_) presence.runner->signal(SIGTERM);
}

// On a full disk it is tried again at each review.
void Hub::save() {
  if (settings_.roster_file.empty()) return;
  try {
    save_roster(settings_.roster_file, roster_);
    is_roster_stale_ = false;
  } catch (const base::Error& failure) {
    if (!std::exchange(is_roster_stale_, true)) settings_.log(fmt::format("warning: {}", failure.what()));
  }
}

fs::path Hub::log_of(int id) const {
  return settings_.log_folder.empty() ? fs::path() : settings_.log_folder / fmt::format("campaign-{}.log", id);
}

}  // namespace opsmith::daemon
