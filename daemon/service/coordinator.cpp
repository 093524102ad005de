#include "daemon/service/coordinator.hpp"

#include "base/error.hpp"
#include "base/headroom.hpp"
#include "base/time.hpp"
#include "daemon/service/control_socket.hpp"
#include "sandbox/jail/descriptors.hpp"

namespace opsmith::daemon {
namespace {

constexpr std::chrono::milliseconds kCoordinatorReviewPeriod(200);
/// Time for the client that started an on-demand daemon to reach it.
constexpr std::chrono::seconds kLinger(5);

}  // namespace

Coordinator::Coordinator(EventLoop& loop, Settings settings)
    : loop_(loop),
      settings_(std::move(settings)),
      allocator_(settings_.slots,
                 {.send = [this](int campaign, const Json& message) { send(active_.at(campaign).peer, message); },
                  .free_memory = [] { return base::available_memory(); }}),
      cluster_(loop, allocator_,
               [this](int campaign, const Json& message) {
                 if (active_.contains(campaign)) send(active_.at(campaign).peer, message);
               }),
      notifier_(settings_.log) {
  if (!settings_.registry_file.empty())
    registry_ = load_registry(settings_.registry_file, sandbox::current_environment());
  for (const int device : settings_.devices) allocator_.add(settings_.backend, device);
  for (const auto& [backend, device] : registry_.drained) {
    allocator_.add(backend, device);
    allocator_.drain(backend, {device});
  }
  loop_.post([this] { review(); });
}

Coordinator::~Coordinator() {
  stop_listening();
}

void Coordinator::stop_listening() {
  if (listener_) ::unlink(socket_.c_str());
  listener_.reset();
}

void Coordinator::listen(const fs::path& socket) {
  token_ = control_token();
  socket_ = socket;
  listener_.emplace(loop_, listen_privately(socket), [this](base::Fd connection) {
    if (is_own_user(connection)) admit(std::move(connection), false);
  });
}

base::Fd Coordinator::connect() {
  auto [ours, theirs] = sandbox::make_socket_pair();
  admit(std::move(ours), true);
  return std::move(theirs);
}

Coordinator::Peer Coordinator::admit(base::Fd socket, bool is_trusted) {
  const Peer peer = next_peer_++;
  connections_[peer] = {std::make_unique<Channel>(
                            loop_, std::move(socket), [this, peer](const std::string& line) { receive(peer, line); },
                            [this, peer] { drop(peer); }),
                        is_trusted};
  return peer;
}

void Coordinator::receive(Peer peer, const std::string& line) {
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

std::optional<Json> Coordinator::serve(Peer peer, const Json& message) {
  const std::string what = base::text_member(message, "do");
  const int campaign = connections_.at(peer).campaign;
  if (allocator_.handle(campaign, message, Clock::now())) return std::nullopt;
  if (cluster_.handle_campaign_message(campaign, message, Clock::now())) return std::nullopt;
  if (what == "status") return status();
  if (what == "leases") return Json{{"leases", allocator_.leases(Clock::now(), base::now_ms())}};
  if (what == "defaults") return Json{{"cluster_flags", settings_.cluster_flags}, {"checks", settings_.checks}};
  if (what == "submit") return submit(peer, message);
  if (what == "order") return take_order(peer, message);
  if (what == "devices") return change_devices(message);
  if (what == "join") return join(peer, message);

  if (what == "stop") {
    shut_down();
  } else if (what == "glance" && campaign != 0) {
    registry_.campaigns.at(campaign).summary = message.at("glance");
  } else if (what == "answer" && campaign != 0) {
    active_.at(campaign).unanswered_orders.erase({message.at("to"), message.at("answer").at("answers")});
    send(message.at("to"), message.at("answer"));
  } else if (what == "end" && campaign != 0) {
    if (!active_.at(campaign).runner) conclude(registry_.campaigns.at(campaign), message.at("exit_code"));
  } else {
    throw base::Error("the daemon does not know '{}'; restart it, so that it is of this version", what);
  }
  return Json::object();
}

void Coordinator::drop(Peer peer) {
  const auto connection = connections_.extract(peer);
  if (!connection) return;
  take_devices_from(connection.mapped().campaign);
  for (auto& [id, active] : active_) active.followers.erase(peer);
}

void Coordinator::send(Peer peer, const Json& message) {
  if (const auto found = connections_.find(peer); found != connections_.end())
    found->second.channel->send(base::dump(message));
}

// A campaign joins when it has passed all its checks.
Json Coordinator::join(Peer peer, const Json& message) {
  int& id = connections_.at(peer).campaign;
  if (id == 0) id = ::getpid();  // It is this process's own.
  CampaignRecord& entry = registry_.campaigns[id];
  ActiveCampaign& active = active_[id];
  entry.id = id;
  entry.state = "running";
  entry.complaint.clear();
  entry.output = message.at("output");
  entry.invocation.arguments = message.at("arguments");
  entry.kept_arguments = message.at("kept_arguments");
  entry.until = message.at("until");
  entry.keys = message.at("keys");
  entry.lacks_keys = false;
  active.peer = peer;
  active.has_joined = true;
  entry.notify_target = NotifyTarget::from_json(message.at("audience"));
  if (!active.runner) entry.invocation = {{}, ".", sandbox::current_environment()};
  const Json& cluster = base::member(message, "cluster");
  const int pool = cluster.is_null() ? 0 : cluster_.join(id, Cluster::from_json(cluster));
  allocator_.join(id, message.at("backend"),
                  {message.at("priority"), message.at("share"), message.at("devices"), pool});
  for (const int device : entry.added_devices) allocator_.give(id, device);
  save();
  for (const Peer follower : active.followers) send(follower, {{"do", "accepted"}});
  return {{"paused", entry.is_paused}};
}

void Coordinator::take_devices_from(int campaign) {
  allocator_.leave(campaign, Clock::now());
  cluster_.leave(campaign, Clock::now());
}

std::string Coordinator::obstacle(int campaign) const {
  const std::string of_the_cluster = cluster_.obstacle(campaign);
  return of_the_cluster.empty() ? allocator_.obstacle(campaign) : of_the_cluster;
}

void Coordinator::review() {
  const Clock::time_point now = Clock::now();
  allocator_.review(now);
  cluster_.review(now);
  for (auto& [id, active] : active_) watch_for_stall(registry_.campaigns.at(id), active);
  if (is_registry_stale_) save();
  if (!active_.empty() || !connections_.empty()) last_needed_ = now;
  if ((is_shutting_down_ && active_.empty()) || (settings_.is_on_demand && now - last_needed_ > kLinger)) {
    stop_listening();
    return loop_.stop();
  }
  loop_.set_alarm(now + kCoordinatorReviewPeriod, [this] { review(); });
}

void Coordinator::watch_for_stall(const CampaignRecord& entry, ActiveCampaign& active) {
  std::string reason = base::text_member(entry.summary, "paused");
  if (reason.empty()) reason = obstacle(entry.id);
  if (reason.empty() || entry.is_paused || !active.has_joined) {
    active.stalled_since.reset();
    return active.told_of_stall.clear();
  }
  if (!active.stalled_since) active.stalled_since = Clock::now();
  for (const NotifyTarget* notify_target : {&entry.notify_target, &std::as_const(settings_.notify_target)}) {
    const bool is_news = Clock::now() - *active.stalled_since >= std::chrono::seconds(notify_target->after_seconds);
    if (is_news && active.told_of_stall.insert(notify_target).second)
      notify(*notify_target, "stalled", entry, "has stalled: " + reason);
  }
}

void Coordinator::notify(const NotifyTarget& notify_target, const char* event, const CampaignRecord& entry,
                         const std::string& text) {
  NotifyTarget placed = notify_target;
  if (&notify_target == &entry.notify_target)
    std::tie(placed.environment, placed.directory) = std::tie(entry.invocation.environment, entry.invocation.directory);
  notifier_.tell(placed, {{"event", event},
                          {"text", fmt::format("opsmith: the campaign in {} {}", entry.output, text)},
                          {"campaign", entry.id},
                          {"output", entry.output},
                          {"state", entry.state},
                          {"summary", base::member(entry.summary, "summary")}});
}

}  // namespace opsmith::daemon
