#include "daemon/service/messages.hpp"

#include <array>

#include "base/text.hpp"

template <typename Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
  static void to_json(opsmith::Json& json, const std::optional<Value>& value) {
    json = value ? opsmith::Json(*value) : opsmith::Json();
  }
  static void from_json(const opsmith::Json& json, std::optional<Value>& value) {
    value = json.is_null() ? std::nullopt : std::optional(json.get<Value>());
  }
};

template <typename Count, typename Unit>
struct nlohmann::adl_serializer<std::chrono::duration<Count, Unit>> {
  using Duration = std::chrono::duration<Count, Unit>;
  static void to_json(opsmith::Json& json, Duration duration) { json = duration.count(); }
  static void from_json(const opsmith::Json& json, Duration& duration) { duration = Duration(json.get<Count>()); }
};

namespace opsmith::sandbox {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outcome, end, code, output, held_up)
}  // namespace opsmith::sandbox

namespace opsmith::daemon {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Cluster, backend, program, srun, scancel, options, environment, most_workers, idle,
                                   patience)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ServiceStatus, pid, page, campaigns, devices, waiting)
}  // namespace opsmith::daemon

namespace opsmith::daemon::messages {

/// The value of a line's member "do".
template <typename Kind>
constexpr std::string_view kVerb;
template <>
constexpr std::string_view kVerb<ServiceStatus> = "service_status";

#define OPSMITH_MESSAGE(Kind, verb, ...)         \
  template <>                                    \
  constexpr std::string_view kVerb<Kind> = verb; \
  NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Kind, __VA_ARGS__)
#define OPSMITH_EMPTY_MESSAGE(Kind, verb) \
  template <>                             \
  constexpr std::string_view kVerb<Kind> = verb;

// Hello, Stop and Done must keep their form, so that `serve --stop` ends a daemon of any version.
OPSMITH_EMPTY_MESSAGE(Done, "done")
OPSMITH_MESSAGE(Failure, "failure", error)
OPSMITH_MESSAGE(Hello, "hello", token)
OPSMITH_EMPTY_MESSAGE(GetStatus, "get_status")
OPSMITH_MESSAGE(Leases, "leases", leases)
OPSMITH_EMPTY_MESSAGE(GetLeases, "get_leases")
OPSMITH_MESSAGE(Defaults, "defaults", cluster_flags, checks)
OPSMITH_EMPTY_MESSAGE(GetDefaults, "get_defaults")
OPSMITH_MESSAGE(Submitted, "submitted", campaign, was_running, log)
OPSMITH_MESSAGE(Submit, "submit", identity, output, repeats, names_devices, invocation)
OPSMITH_MESSAGE(CommandResult, "command_result", text, is_starting)
OPSMITH_MESSAGE(Command, "command", campaign, action, operators, at_once, environment)
OPSMITH_MESSAGE(Interrupt, "interrupt", campaign, signal)
OPSMITH_MESSAGE(ChangeDevice, "change_device", backend, device, drains)
OPSMITH_EMPTY_MESSAGE(Stop, "stop")
OPSMITH_MESSAGE(Joined, "joined", is_paused)
OPSMITH_MESSAGE(Join, "join", output, arguments, kept_arguments, until, keys, notify_target, backend, priority, share,
                devices, cluster)
OPSMITH_MESSAGE(JoinRewards, "join_rewards", backend, priority, share, devices, cluster)
OPSMITH_MESSAGE(ProgressUpdate, "progress_update", progress)
OPSMITH_MESSAGE(OutputLine, "output_line", kind, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReturnAddress, peer, number)
OPSMITH_MESSAGE(CommandAnswer, "command_answer", to, text, is_refusal)
OPSMITH_MESSAGE(Leave, "leave", exit_code)
OPSMITH_MESSAGE(RequestLease, "request_lease", ticket, is_slot, holder)
OPSMITH_MESSAGE(ReleaseLease, "release_lease", ticket, health_problem)
OPSMITH_MESSAGE(HealthChecked, "health_checked", device, is_healthy)
OPSMITH_MESSAGE(ForwardedCommand, "forwarded_command", from, command)
OPSMITH_MESSAGE(LeaseGranted, "lease_granted", ticket, device)
OPSMITH_MESSAGE(CheckHealth, "check_health", device)
OPSMITH_MESSAGE(DeviceAdded, "device_added", device)
OPSMITH_MESSAGE(Notice, "notice", text, device)
OPSMITH_MESSAGE(NoWorkers, "no_workers", why)
OPSMITH_EMPTY_MESSAGE(CampaignAccepted, "campaign_accepted")
OPSMITH_MESSAGE(CampaignEnded, "campaign_ended", exit_code)
OPSMITH_EMPTY_MESSAGE(Disconnected, "disconnected")
OPSMITH_MESSAGE(WorkerReady, "worker_ready", node, job)
OPSMITH_MESSAGE(WorkerUnfit, "worker_unfit", node, why)
OPSMITH_EMPTY_MESSAGE(Ping, "ping")
OPSMITH_EMPTY_MESSAGE(Pong, "pong")
OPSMITH_EMPTY_MESSAGE(EndJob, "end_job")
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WorkerSetup, backend, fell_to_the_emulator, sandbox, sandbox_was_named, python, soc,
                                   secrets, references, store, scratch)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RemoteWork, kind, setup, readable, writable, module, arguments, has_channel, logging,
                                   time_limit)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RemoteResult, node, error, was_stopped, outcome, health_problem, foreign_processes)
OPSMITH_MESSAGE(StartTask, "start_task", task, device, work)
OPSMITH_MESSAGE(StopTask, "stop_task", task)
OPSMITH_MESSAGE(TaskBytes, "task_bytes", task, hex, file)
OPSMITH_MESSAGE(TaskBytesTaken, "task_bytes_taken", task)
OPSMITH_MESSAGE(TaskEnded, "task_ended", task, result)
OPSMITH_MESSAGE(TaskLost, "task_lost", task, why)

namespace {

/// Calls `step` with each kind as its template argument, until one returns true.
template <typename Step, typename... Kinds>
bool find_kind(List<Kinds...> /*kinds*/, const Step& step) {
  return (step.template operator()<Kinds>() || ...);
}

}  // namespace

Action parse_action(const std::string& name) {
  constexpr std::array<std::string_view, 4> kNames{"cancel", "pause", "resume", "retry"};
  const auto* const found = std::ranges::find(kNames, name);
  if (found == kNames.end()) throw base::Error("'{}' is not a command for a campaign", base::headline(name));
  return static_cast<Action>(found - kNames.begin());
}

const std::string* Message::task() const {
  const std::string* name = nullptr;
  find_kind(AllKinds(), [&]<typename Kind>() {
    if constexpr (requires(Kind message) { message.task; }) name = is<Kind>() ? &as<Kind>()->task : nullptr;
    return name != nullptr;
  });
  return name;
}

std::string encode(const Envelope& envelope) {
  Json json;
  find_kind(AllKinds(), [&]<typename Kind>() {
    static_assert(!kVerb<Kind>.empty(), "each message needs its line above");
    if (!envelope.message.is<Kind>()) return false;
    if constexpr (!std::is_empty_v<Kind>) json = *envelope.message.as<Kind>();
    json["do"] = kVerb<Kind>;
    return true;
  });
  if (envelope.number != 0) json["number"] = envelope.number;
  if (envelope.answers != 0) json["answers"] = envelope.answers;
  return base::dump(json);
}

Envelope decode(std::string_view line) {
  const Json json = base::parse_json(line, "a message");
  Envelope envelope{Failure{"the daemon is of another version of opsmith; restart it, with opsmith serve --stop"},
                    base::integer_member(json, "number"), base::integer_member(json, "answers")};
  const std::string verb = json.contains("do") || json.contains("error") ? base::text_member(json, "do") : "done";
  find_kind(AllKinds(), [&]<typename Kind>() {
    if (verb != kVerb<Kind>) return false;
    try {
      Kind message;
      if constexpr (!std::is_empty_v<Kind>) json.get_to(message);
      envelope.message = std::move(message);
      return true;
    } catch (const std::exception&) {
      return false;
    }
  });
  return envelope;
}

}  // namespace opsmith::daemon::messages
