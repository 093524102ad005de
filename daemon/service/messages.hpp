#pragma once

#include <any>

#include "daemon/service/campaign_registry.hpp"
#include "daemon/service/service_status.hpp"

// Every message between opsmith's processes: clients, the coordinator, campaigns and cluster workers. Each crosses as
// one line of JSON. A request names its `Reply`, and may get a Failure instead.
namespace opsmith::daemon::messages {

struct Done {};
struct Failure {
  std::string error;
};

// From a client to the coordinator.

/// Must come first.
struct Hello {
  std::string token;
};
struct GetStatus {
  using Reply = ServiceStatus;
};
struct Leases {
  std::vector<LeaseSpan> leases;
};
struct GetLeases {
  using Reply = Leases;
};
/// For a campaign that names none of its own.
struct Defaults {
  std::vector<std::string> cluster_flags;
  std::string checks;
};
struct GetDefaults {
  using Reply = Defaults;
};
struct Submitted {
  int campaign = 0;
  bool was_running = false;
  std::string log;
};
/// The client follows the campaign from then on.
struct Submit {
  using Reply = Submitted;
  std::string identity;  ///< The same for commands that mean the same work.
  std::string output;
  bool repeats = false;  ///< Whether it asks for finished work again.
  bool names_devices = false;
  Invocation invocation;
};
enum class Action { cancel, pause, resume, retry };
Action parse_action(const std::string& name);
struct CommandResult {
  std::string text;
  bool is_starting = false;  ///< Then the client follows the campaign.
};
struct Command {
  using Reply = CommandResult;
  int campaign = 0;
  Action action = Action::pause;
  std::string operators;  ///< As a user types them; empty for all.
  bool at_once = false;   ///< For a pause.
  /// The client's, which fills in what the daemon has not kept of a campaign that has ended.
  std::optional<sandbox::Environment> environment;
};
struct Interrupt {
  int campaign = 0;
  int signal = 0;
};
struct ChangeDevice {
  using Reply = Done;
  std::string backend;
  int device = 0;
  bool drains = false;  ///< If not, it is added.
};
struct Stop {
  using Reply = Done;
};

// From a campaign to the coordinator.

struct Joined {
  bool is_paused = false;
};
/// Sent once the campaign has passed all its checks.
struct Join {
  using Reply = Joined;
  std::string output;
  std::vector<std::string> arguments;       ///< Those that resume it.
  std::vector<std::string> kept_arguments;  ///< The same without any secret.
  std::string until;
  std::string keys;  ///< A digest of its endpoints and keys.
  NotifyTarget notify_target;
  std::string backend;
  int priority = 0;
  int share = 1;
  std::set<int> devices;
  std::optional<Cluster> cluster;
};
struct ProgressUpdate {
  CampaignProgress progress;
};
/// Starts each line on standard error.
inline constexpr std::string_view kErrorPrefix = "opsmith: ";
/// What it would print on a terminal. The coordinator passes it on to the campaign's followers.
struct OutputLine {
  enum class Kind { text, warning, error };
  Kind kind = Kind::text;
  std::string text;
};
/// Which request of which client a forwarded command is.
struct ReturnAddress {
  int64_t peer = 0;
  int64_t number = 0;
  auto operator<=>(const ReturnAddress&) const = default;
};
struct CommandAnswer {
  ReturnAddress to;
  std::string text;
  bool is_refusal = false;
};
struct Leave {
  using Reply = Done;
  int exit_code = 0;
};
struct RequestLease {
  uint64_t ticket = 0;
  bool is_slot = false;  ///< A place for one more agent, and no device.
  std::string holder;
};
/// Also takes back a request that still waits.
struct ReleaseLease {
  uint64_t ticket = 0;
  std::optional<std::string> health_problem;
};
struct HealthChecked {
  int device = 0;
  bool is_healthy = false;
};

/// From the daemon's own reward service, which then deals in leases and tasks as a campaign does. It is sent Stop.
struct JoinRewards {
  std::string backend;
  int priority = 0;
  int share = 1;
  std::set<int> devices;
  std::optional<Cluster> cluster;
};

// From the coordinator to a campaign.

struct ForwardedCommand {
  ReturnAddress from;
  Command command;
};
struct LeaseGranted {
  uint64_t ticket = 0;
  int device = 0;
};
struct CheckHealth {
  int device = 0;
};
struct DeviceAdded {
  int device = 0;
};
/// For the user to read.
struct Notice {
  std::string text;
  int device = -1;
};
/// Slurm has refused every worker so far.
struct NoWorkers {
  std::string why;
};

// From the coordinator to a campaign's followers.

struct CampaignAccepted {};
struct CampaignEnded {
  int exit_code = 0;
};
/// Never sent: a client tells its listener this when the coordinator has gone away.
struct Disconnected {};

// Between the coordinator and a cluster worker.

struct WorkerReady {
  std::string node;
  std::string job;
};
struct WorkerUnfit {
  std::string node;
  std::string why;
};
struct Ping {};
struct Pong {};
struct EndJob {};

// Between a campaign and the cluster worker that it has leased, by way of the coordinator. `task` is a random name.

/// How to make a machine like the campaign's.
struct WorkerSetup {
  std::string backend;
  bool fell_to_the_emulator = false;
  std::string sandbox;
  bool sandbox_was_named = false;
  std::string python;
  std::string soc;
  std::vector<fs::path> secrets;
  std::vector<fs::path> references;
  fs::path store;
  fs::path scratch;
  bool operator==(const WorkerSetup&) const = default;
};
struct RemoteWork {
  /// A failure of the `first_check` is its campaign's to hear, even if it looks like the node's fault.
  enum class Kind { run_python, check_health, first_check, find_foreign_processes };
  Kind kind = Kind::run_python;
  WorkerSetup setup;
  std::vector<fs::path> readable;  ///< The node must see these and the next.
  std::vector<fs::path> writable;
  std::string module;
  std::vector<std::string> arguments;
  bool has_channel = false;
  sandbox::Environment logging;
  std::chrono::seconds time_limit{};
};
struct RemoteResult {
  std::string node;
  std::optional<std::string> error;
  bool was_stopped = false;
  sandbox::Outcome outcome;  ///< The coordinator fills in for how long it was held up.
  std::optional<std::string> health_problem;
  std::vector<std::string> foreign_processes;
};
struct StartTask {
  std::string task;
  int device = 0;
  RemoteWork work;
};
struct StopTask {
  std::string task;
};
/// A piece of what crosses the jail's socket, in either direction.
struct TaskBytes {
  std::string task;
  std::string hex;
  std::string file;  ///< The path of an open file that goes with it.
};
struct TaskBytesTaken {
  std::string task;
};
struct TaskEnded {
  std::string task;
  RemoteResult result;
};
struct TaskLost {
  std::string task;
  std::string why;
};

template <typename... Kinds>
struct List {
  template <typename Kind>
  static constexpr bool kHas = (std::is_same_v<Kind, Kinds> || ...);
};
using AllKinds =
    List<Done, Failure, Hello, GetStatus, ServiceStatus, GetLeases, Leases, GetDefaults, Defaults, Submit, Submitted,
         Command, CommandResult, Interrupt, ChangeDevice, Stop, Join, Joined, JoinRewards, ProgressUpdate, OutputLine,
         CommandAnswer, Leave, RequestLease, ReleaseLease, HealthChecked, ForwardedCommand, LeaseGranted, CheckHealth,
         DeviceAdded, Notice, NoWorkers, CampaignAccepted, CampaignEnded, Disconnected, WorkerReady, WorkerUnfit, Ping,
         Pong, EndJob, StartTask, StopTask, TaskBytes, TaskBytesTaken, TaskEnded, TaskLost>;
template <typename Kind>
concept MessageKind = AllKinds::kHas<Kind>;

/// One of those. A std::variant of so many would double the time to compile each file that passes one on.
class Message {
 public:
  Message() = default;
  template <MessageKind Kind>
  Message(Kind message) : value_(std::move(message)) {}

  /// Null if it is another.
  template <MessageKind Kind>
  const Kind* as() const {
    return std::any_cast<Kind>(&value_);
  }
  template <MessageKind Kind>
  bool is() const {
    return as<Kind>() != nullptr;
  }
  /// Throws if it is another.
  template <MessageKind Kind>
  Kind get() const {
    return std::any_cast<Kind>(value_);
  }
  /// Null unless it is about a cluster worker's task.
  const std::string* task() const;

 private:
  std::any value_ = Done();
};

struct Envelope {
  Message message;
  int64_t number = 0;   ///< Of a request that awaits its reply.
  int64_t answers = 0;  ///< Of a reply: that request's number.
};

std::string encode(const Envelope& envelope);
/// Throws if the line is not JSON. A message that is of another version of opsmith becomes a Failure that says so.
Envelope decode(std::string_view line);

}  // namespace opsmith::daemon::messages

namespace opsmith::daemon {
using messages::kErrorPrefix;
using messages::Message;
}  // namespace opsmith::daemon
