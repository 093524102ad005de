#include "sandbox/jail/keeper_client.hpp"

#include <sys/socket.h>
#include <sys/stat.h>

#include "base/error.hpp"
#include "base/headroom.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "sandbox/jail/descriptors.hpp"
#include "sandbox/jail/keeper/report.hpp"
#include "sandbox/jail/memory_watch.hpp"

namespace opsmith::sandbox {
namespace {

void add_limits(const Access& access, std::vector<std::string>& words) {
  const Limits& limits = access.limits;
  words.insert(words.end(),
               {"--memory", std::to_string(limits.memory_bytes), "--processes", std::to_string(limits.processes),
                "--file-size", std::to_string(limits.file_bytes), "--disk", std::to_string(limits.disk_bytes)});
  if (limits.deletes_excess) words.emplace_back("--delete-excess");
  if (access.channel >= 0) words.emplace_back("--no-self-kill");
}

void log_if_over_a_limit(const Command& command, const Outcome& outcome) {
  using End = Outcome::End;
  const End end = outcome.end;
  if (end != End::out_of_memory && end != End::out_of_disk && end != End::too_many_processes && end != End::evicted)
    return;
  base::log(base::LogLevel::warn, "a jail was ended: {} {}", fs::path(command.arguments.at(0)).filename().native(),
            outcome.describe_end());
}

}  // namespace

Outcome::End end_for_want_of_memory(size_t held, const Limits& limits) {
  return held > limits.memory_bytes / 3 * 2 ? Outcome::End::out_of_memory : Outcome::End::evicted;
}

void join_device_groups(const Access& access, std::vector<std::string>& launcher) {
  for (const fs::path& node : access.devices) {
    struct stat status = {};
    // Root's own group would open far more than the device.
    if (::stat(node.c_str(), &status) == 0 && status.st_gid != 0)
      launcher.insert(launcher.end(), {"--group", std::to_string(status.st_gid)});
  }
}

void require_working(const Jail& jail) {
  const Outcome probe = jail.run({.arguments = {"true"}}, {}, {.time_limit = std::chrono::seconds(60)});
  if (!probe.succeeded()) throw base::Error("its test command {}", probe.describe_end());
}

size_t default_memory_limit() {
  static const size_t limit = base::total_memory() / 4 * 3;
  return limit;
}

Outcome run_kept(std::vector<std::string> launcher, const Command& command, const Access& access,
                 const Supervision& supervision) {
  const Limits& limits = access.limits;
  Command kept{std::move(launcher), command.environment, command.directory};
  add_limits(access, kept.arguments);
  kept.arguments.emplace_back("--");
  kept.arguments.insert(kept.arguments.end(), command.arguments.begin(), command.arguments.end());
  kept.environment.insert({{"PATH", "/usr/local/bin:/usr/bin:/bin"},
                           {"HOME", "/tmp"},
                           {"TMPDIR", "/tmp"},
                           {"USER", "opsmith"},
                           {"LANG", "C.UTF-8"}});

  if (access.channel >= 0) kept.environment["OPSMITH_CHANNEL"] = std::to_string(kept.descriptor = access.channel);

  const auto [ours, control_socket] = make_socket_pair();
  if (access.lock && !send_with_descriptor(ours.get(), " ", access.lock->descriptor()))
    base::throw_errno("hand a lock to", "a jail");
  std::stop_source end;
  const std::stop_callback pass_on(supervision.stop, [&] { end.request_stop(); });
  std::optional<size_t> memory_given_up;
  Supervision watched = supervision;
  watched.stop = end.get_token();
  watched.on_tick = [&](int pid) {
    if (end.stop_requested()) return;
    memory_given_up = must_give_up_memory(pid, limits.memory_bytes);
    if (memory_given_up) end.request_stop();
  };
  Outcome outcome = run_process(kept, watched, control_socket.get(), ours.get());
  if (memory_given_up && outcome.end == Outcome::End::stopped) {
    outcome.end = end_for_want_of_memory(*memory_given_up, limits);
    log_if_over_a_limit(command, outcome);
    return outcome;
  }
  if (outcome.end == Outcome::End::stopped || outcome.end == Outcome::End::timed_out) return outcome;

  keeper::Report report{};
  if (::recv(ours.get(), &report, sizeof(report), MSG_DONTWAIT) != sizeof(report)) {
    throw base::Error("the jail {}: {}", outcome.describe_end(), base::headline(outcome.output));
  }
  using Kind = keeper::Report::Kind;
  outcome.code = report.code;
  switch (report.kind) {
    case Kind::not_started:
      throw base::Error("cannot start {} in a jail: {}", command.arguments.at(0), base::describe_errno(report.code));
    case Kind::exited:
      outcome.end = Outcome::End::exited;
      break;
    case Kind::signalled:
      outcome.end = Outcome::End::signalled;
      break;
    case Kind::out_of_memory:
      outcome.end = Outcome::End::out_of_memory;
      break;
    case Kind::too_many_processes:
      outcome.end = Outcome::End::too_many_processes;
      break;
    case Kind::out_of_disk:
      outcome.end = Outcome::End::out_of_disk;
      break;
    case Kind::killed:
      outcome.end = end_for_want_of_memory(static_cast<size_t>(report.code) * base::kMiB, limits);
      break;
    case Kind::stopped:
      outcome.end = Outcome::End::stopped;
      break;
  }
  log_if_over_a_limit(command, outcome);
  return outcome;
}

}  // namespace opsmith::sandbox
