#include "sandbox/jail/keeper_client.hpp"

#include <sys/socket.h>
#include <sys/stat.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sandbox/jail/descriptors.hpp"
#include "sandbox/jail/keeper/report.hpp"

namespace opsmith::sandbox {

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
  return static_cast<size_t>(::sysconf(_SC_PHYS_PAGES)) * static_cast<size_t>(::getpagesize()) / 4 * 3;
}

Outcome run_kept(std::vector<std::string> launcher, const Command& command, const Access& access,
                 const Supervision& supervision) {
  const Limits& limits = access.limits;
  Command kept{std::move(launcher), command.environment, command.directory};
  kept.arguments.insert(kept.arguments.end(),
                        {"--memory", std::to_string(limits.memory_bytes), "--processes",
                         std::to_string(limits.processes), "--file-size", std::to_string(limits.file_bytes), "--"});
  kept.arguments.insert(kept.arguments.end(), command.arguments.begin(), command.arguments.end());
  kept.environment.insert({{"PATH", "/usr/local/bin:/usr/bin:/bin"},
                           {"HOME", "/tmp"},
                           {"TMPDIR", "/tmp"},
                           {"USER", "opsmith"},
                           {"LANG", "C.UTF-8"}});

  if (access.channel >= 0) kept.environment["OPSMITH_CHANNEL"] = std::to_string(kept.descriptor = access.channel);

  const auto [ours, lifeline] = make_socket_pair();
  if (access.lock && !send_with_descriptor(ours.get(), " ", access.lock->descriptor()))
    base::throw_errno("hand a lock to", "a jail");
  Outcome outcome = run_process(kept, supervision, lifeline.get(), ours.get());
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
    case Kind::dismissed:
      outcome.end = Outcome::End::stopped;
      break;
  }
  return outcome;
}

}  // namespace opsmith::sandbox
