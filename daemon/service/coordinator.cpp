#include "daemon/service/coordinator.hpp"

#include <csignal>
#include <functional>

#include "base/error.hpp"
#include "base/headroom.hpp"
#include "base/log.hpp"
#include "base/time.hpp"
#include "daemon/service/control_socket.hpp"
#include "daemon/store/status_json.hpp"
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
      allocator_(settings_.slots, {.send = std::bind_front(&Coordinator::send_to_campaign, this),
                                   .free_memory = [] { return base::available_memory(); }}),
      cluster_(loop, allocator_, std::bind_front(&Coordinator::send_to_campaign, this)),
      notifier_([this](const std::string& text) { warn(text); }) {
  if (!settings_.registry_file.empty())
    registry_ = load_registry(settings_.registry_file, sandbox::current_environment());
  for (const int device : settings_.devices) allocator_.add(settings_.backend, device);
  for (const auto& [backend, device] : registry_.drained) {
    allocator_.add(backend, device);
    allocator_.drain(backend, device);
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
  std::optional<Message> reply;
  try {
    const messages::Envelope envelope = messages::decode(line);
    Connection& connection = connections_.at(peer);
    if (!connection.is_trusted) {
      const auto* hello = envelope.message.as<messages::Hello>();
      connection.is_trusted = hello != nullptr && hello->token == token_;
      return connection.is_trusted ? void() : drop(peer);
    }
    number = envelope.number;
    reply = serve_client({peer, number}, envelope.message);
  } catch (const std::exception& failure) {
    if (number == 0) return drop(peer);
    reply = messages::Failure{failure.what()};
  }
  if (reply && number != 0) send(peer, *reply, number);
}

std::optional<Message> Coordinator::serve_client(messages::ReturnAddress from, const Message& message) {
  using namespace messages;
  if (message.is<GetStatus>()) return status();
  if (message.is<GetLeases>()) return Leases{allocator_.leases(Clock::now(), base::now_ms())};
  if (message.is<GetDefaults>()) return Defaults{settings_.cluster_flags, settings_.checks};
  if (const auto* request = message.as<Submit>()) return submit(from.peer, *request);
  if (const auto* request = message.as<Join>()) return join(from.peer, *request);
  if (const auto* command = message.as<Command>()) return take_command(from, *command);
  if (const auto* unreadable = message.as<Failure>()) return *unreadable;

  if (const auto* change = message.as<ChangeDevice>()) {
    change_device(*change);
  } else if (const auto* interrupt = message.as<Interrupt>()) {
    if (const auto found = active_.find(interrupt->campaign); found != active_.end() && found->second.process)
      found->second.process->signal(interrupt->signal == SIGINT ? SIGINT : SIGTERM);
  } else if (const auto* rewards = message.as<JoinRewards>()) {
    join_rewards(from.peer, *rewards);
  } else if (message.is<Stop>()) {
    shut_down();
  } else {
    return serve_campaign(connections_.at(from.peer).campaign, message);
  }
  return Done();
}

std::optional<Message> Coordinator::serve_campaign(int id, const Message& message) {
  using namespace messages;
  if (id == 0) throw base::Error("only a running campaign can send that");
  if (const auto* progress = message.as<ProgressUpdate>()) {
    registry_.campaigns.at(id).progress = progress->progress;
  } else if (const auto* line = message.as<OutputLine>()) {
    pass_on(id, *line);
  } else if (const auto* answer = message.as<CommandAnswer>()) {
    active_.at(id).unanswered_commands.erase(answer->to);
    send(answer->to.peer, answer->is_refusal ? Message(Failure{answer->text}) : CommandResult{answer->text},
         answer->to.number);
  } else if (const auto* leave = message.as<Leave>()) {
    if (!active_.at(id).process) conclude(registry_.campaigns.at(id), leave->exit_code);
  } else if (message.task() != nullptr) {
    cluster_.handle_campaign_message(id, message, Clock::now());
  } else {
    allocator_.handle(id, message, Clock::now());
  }
  return Done();
}

void Coordinator::drop(Peer peer) {
  const auto connection = connections_.extract(peer);
  if (!connection) return;
  const int campaign = connection.mapped().campaign;
  take_devices_from(campaign);
  if (peer == rewards_peer_) rewards_peer_ = 0;
  for (auto& [id, active] : active_) active.followers.erase(peer);
  if (active_.contains(campaign)) handle_exit(campaign);
}

void Coordinator::send(Peer peer, const Message& message, int64_t answers) {
  if (const auto found = connections_.find(peer); found != connections_.end())
    found->second.channel->send(encode(messages::Envelope{message, 0, answers}));
}

messages::Joined Coordinator::join(Peer peer, const messages::Join& request) {
  int& id = connections_.at(peer).campaign;
  if (id == 0) id = ::getpid();  // It is this process's own.
  CampaignRecord& record = registry_.campaigns[id];
  ActiveCampaign& active = active_[id];
  record.id = id;
  record.state = CampaignState::running;
  record.error.clear();
  record.output = request.output;
  record.invocation.arguments = request.arguments;
  record.kept_arguments = request.kept_arguments;
  record.until = request.until;
  record.keys = request.keys;
  record.lacks_keys = false;
  record.notify_target = request.notify_target;
  active.peer = peer;
  active.has_joined = true;
  if (!active.process) record.invocation = {{}, ".", sandbox::current_environment()};
  const int pool = request.cluster ? cluster_.join(id, *request.cluster) : 0;
  allocator_.join(id, request.backend, {request.priority, request.share, request.devices, pool});
  for (const int device : record.added_devices) allocator_.give(id, device);
  save();
  for (const Peer follower : active.followers) send(follower, messages::CampaignAccepted());
  return {record.is_paused};
}

void Coordinator::join_rewards(Peer peer, const messages::JoinRewards& request) {
  rewards_peer_ = peer;
  connections_.at(peer).campaign = kRewards;
  const int pool = request.cluster ? cluster_.join(kRewards, *request.cluster) : 0;
  allocator_.join(kRewards, request.backend, {request.priority, request.share, request.devices, pool});
  if (is_shutting_down_) send(peer, messages::Stop());
}

void Coordinator::send_to_campaign(int campaign, const Message& message) {
  if (campaign == kRewards) send(rewards_peer_, message);
  if (active_.contains(campaign)) send(active_.at(campaign).peer, message);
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
  if ((is_shutting_down_ && active_.empty() && rewards_peer_ == 0) ||
      (settings_.is_on_demand && now - last_needed_ > kLinger)) {
    stop_listening();
    return loop_.stop();
  }
  loop_.set_alarm(now + kCoordinatorReviewPeriod, [this] { review(); });
}

void Coordinator::watch_for_stall(const CampaignRecord& record, ActiveCampaign& active) {
  std::string reason = record.progress ? record.progress->run.pause : "";
  if (reason.empty()) reason = obstacle(record.id);
  if (reason.empty() || record.is_paused || !active.has_joined) {
    active.stalled_since.reset();
    return active.told_of_stall.clear();
  }
  if (!active.stalled_since) active.stalled_since = Clock::now();
  for (const NotifyTarget* target : {&record.notify_target, &std::as_const(settings_.notify_target)}) {
    const bool is_long = Clock::now() - *active.stalled_since >= std::chrono::seconds(target->after_seconds);
    if (is_long && active.told_of_stall.insert(target).second)
      notify(*target, "stalled", record, "has stalled: " + reason);
  }
}

void Coordinator::notify(const NotifyTarget& target, const char* event, const CampaignRecord& record,
                         const std::string& text) {
  NotifyTarget placed = target;
  if (&target == &record.notify_target)
    std::tie(placed.environment, placed.directory) =
        std::tie(record.invocation.environment, record.invocation.directory);
  notifier_.notify(placed, {{"event", event},
                            {"text", fmt::format("opsmith: the campaign in {} {}", record.output, text)},
                            {"campaign", record.id},
                            {"output", record.output},
                            {"state", name_of(record.state)},
                            {"summary", record.progress ? totals_json(record.progress->totals) : OrderedJson()}});
}

void Coordinator::warn(const std::string& text) const {
  base::log(base::LogLevel::warn, "{}", text);
  settings_.warn(text);
}

}  // namespace opsmith::daemon
