#include "daemon/hub/hub.hpp"

#include "base/error.hpp"
#include "base/headroom.hpp"
#include "base/time.hpp"
#include "daemon/hub/control_socket.hpp"
#include "sandbox/jail/descriptors.hpp"

namespace opsmith::daemon {
namespace {

constexpr std::chrono::milliseconds kHubReviewPeriod(200);
/// Time for the client that started an on-demand daemon to reach it.
constexpr std::chrono::seconds kLinger(5);

}  // namespace

Hub::Hub(EventLoop& loop, Settings settings)
    : loop_(loop),
      settings_(std::move(settings)),
      lender_(settings_.seats,
              {.send = [this](int campaign, const Json& message) { send(present_.at(campaign).peer, message); },
               .free_memory = [] { return base::available_memory(); }}),
      fleet_(loop, lender_,
             [this](int campaign, const Json& message) {
               if (present_.contains(campaign)) send(present_.at(campaign).peer, message);
             }),
      notifier_(settings_.log) {
  if (!settings_.roster_file.empty()) roster_ = load_roster(settings_.roster_file, sandbox::current_environment());
  for (const int device : settings_.devices) lender_.add(settings_.backend, device);
  for (const auto& [backend, device] : roster_.drained) {
    lender_.add(backend, device);
    lender_.drain(backend, {device});
  }
  loop_.post([this] { review(); });
}

Hub::~Hub() {
  stop_listening();
}

void Hub::stop_listening() {
  if (doorway_) ::unlink(socket_.c_str());
  doorway_.reset();
}

void Hub::listen(const fs::path& socket) {
  token_ = control_token();
  socket_ = socket;
  doorway_.emplace(loop_, listen_privately(socket), [this](base::Fd connection) {
    if (is_own_user(connection)) admit(std::move(connection), false);
  });
}

base::Fd Hub::connect() {
  auto [ours, theirs] = sandbox::make_socket_pair();
  admit(std::move(ours), true);
  return std::move(theirs);
}

Hub::Peer Hub::admit(base::Fd socket, bool is_trusted) {
  const Peer peer = next_peer_++;
  connections_[peer] = {std::make_unique<Channel>(
                            loop_, std::move(socket), [this, peer](const std::string& line) { receive(peer, line); },
                            [this, peer] { drop(peer); }),
                        is_trusted};
  return peer;
}

void Hub::receive(Peer peer, const std::string& line) {
  int64_t number = 0;
  std::optional<Json> answer;
  try {
    const Json message = base::parse_json(line, "a request");
    number = base::integer_member(message, "number");
    if (bool& is_trusted = connections_.at(peer).is_trusted; !is_trusted) {
      is_trusted = base::text_member(message, "token") == token_;
      return is_trusted ? void() : drop(peer);
    }
    answer = serve(peer, message);
  } catch (const std::exception& failure) {
    if (number == 0) return drop(peer);
    answer = Json{{"error", failure.what()}};
  }
  if (!answer || number == 0) return;
  (*answer)["answers"] = number;
  send(peer, *answer);
}

std::optional<Json> Hub::serve(Peer peer, const Json& message) {
  const std::string what = base::text_member(message, "do");
  const int campaign = connections_.at(peer).campaign;
  if (lender_.hear(campaign, message, Clock::now())) return std::nullopt;
  if (fleet_.hear_campaign(campaign, message, Clock::now())) return std::nullopt;
  if (what == "status") return status();
  if (what == "leases") return Json{{"leases", lender_.leases(Clock::now(), base::now_ms())}};
  if (what == "defaults") return Json{{"cluster_flags", settings_.cluster_flags}, {"checks", settings_.checks}};
  if (what == "submit") return submit(peer, message);
  if (what == "order") return take_order(peer, message);
  if (what == "devices") return change_devices(message);
  if (what == "join") return join(peer, message);

  if (what == "stop") {
    shut_down();
  } else if (what == "glance" && campaign != 0) {
    roster_.campaigns.at(campaign).glance = message.at("glance");
  } else if (what == "answer" && campaign != 0) {
    present_.at(campaign).unanswered_orders.erase({message.at("to"), message.at("answer").at("answers")});
    send(message.at("to"), message.at("answer"));
  } else if (what == "end" && campaign != 0) {
    if (!present_.at(campaign).runner) conclude(roster_.campaigns.at(campaign), message.at("exit_code"));
  } else {
    throw base::Error("the daemon does not know '{}'; restart it, so that it is of this version", what);
  }
  return Json::object();
}

void Hub::drop(Peer peer) {
  const auto connection = connections_.extract(peer);
  if (!connection) return;
  take_cards_from(connection.mapped().campaign);
  for (auto& [id, presence] : present_) presence.followers.erase(peer);
}

void Hub::send(Peer peer, const Json& message) {
  if (const auto found = connections_.find(peer); found != connections_.end())
    found->second.channel->send(base::dump(message));
}

// A campaign joins when it has passed all its checks.
Json Hub::join(Peer peer, const Json& message) {
  int& id = connections_.at(peer).campaign;
  if (id == 0) id = ::getpid();  // It is this process's own.
  RosterEntry& entry = roster_.campaigns[id];
  Presence& presence = present_[id];
  entry.id = id;
  entry.state = "running";
  entry.complaint.clear();
  entry.output = message.at("output");
  entry.invocation.arguments = message.at("arguments");
  entry.kept_arguments = message.at("kept_arguments");
  entry.until = message.at("until");
  entry.keys = message.at("keys");
  entry.lacks_keys = false;
  presence.peer = peer;
  presence.has_joined = true;
  entry.audience = Audience::from_json(message.at("audience"));
  if (!presence.runner) entry.invocation = {{}, ".", sandbox::current_environment()};
  const Json& cluster = base::member(message, "cluster");
  const int pool = cluster.is_null() ? 0 : fleet_.join(id, Cluster::from_json(cluster));
  lender_.join(id, message.at("backend"), {message.at("priority"), message.at("share"), message.at("devices"), pool});
  for (const int device : entry.added_devices) lender_.give(id, device);
  save();
  for (const Peer follower : presence.followers) send(follower, {{"do", "accepted"}});
  return {{"paused", entry.is_paused}};
}

void Hub::take_cards_from(int campaign) {
  lender_.leave(campaign, Clock::now());
  fleet_.leave(campaign, Clock::now());
}

std::string Hub::obstacle(int campaign) const {
  const std::string of_the_cluster = fleet_.obstacle(campaign);
  return of_the_cluster.empty() ? lender_.obstacle(campaign) : of_the_cluster;
}

void Hub::review() {
  const Clock::time_point now = Clock::now();
  lender_.review(now);
  fleet_.review(now);
  for (auto& [id, presence] : present_) watch_for_stall(roster_.campaigns.at(id), presence);
  if (is_roster_stale_) save();
  if (!present_.empty() || !connections_.empty()) last_needed_ = now;
  if ((is_shutting_down_ && present_.empty()) || (settings_.is_on_demand && now - last_needed_ > kLinger)) {
    stop_listening();
    return loop_.stop();
  }
  loop_.set_alarm(now + kHubReviewPeriod, [this] { review(); });
}

void Hub::watch_for_stall(const RosterEntry& entry, Presence& presence) {
  std::string reason = base::text_member(entry.glance, "paused");
  if (reason.empty()) reason = obstacle(entry.id);
  if (reason.empty() || entry.is_paused || !presence.has_joined) {
    presence.stalled_since.reset();
    return presence.told_of_stall.clear();
  }
  if (!presence.stalled_since) presence.stalled_since = Clock::now();
  for (const Audience* audience : {&entry.audience, &std::as_const(settings_.audience)}) {
    const bool is_news = Clock::now() - *presence.stalled_since >= std::chrono::seconds(audience->after_seconds);
    if (is_news && presence.told_of_stall.insert(audience).second)
      notify(*audience, "stalled", entry, "has stalled: " + reason);
  }
}

void Hub::notify(const Audience& audience, const char* event, const RosterEntry& entry, const std::string& text) {
  Audience placed = audience;
  if (&audience == &entry.audience)
    std::tie(placed.environment, placed.directory) = std::tie(entry.invocation.environment, entry.invocation.directory);
  notifier_.tell(placed, {{"event", event},
                          {"text", fmt::format("opsmith: the campaign in {} {}", entry.output, text)},
                          {"campaign", entry.id},
                          {"output", entry.output},
                          {"state", entry.state},
                          {"summary", base::member(entry.glance, "summary")}});
}

}  // namespace opsmith::daemon
