#include "daemon/cluster/remote_backend.hpp"

#include <list>

#include "base/time.hpp"

namespace opsmith::daemon {
namespace {

using messages::RemoteWork;

/// Slurm signals a job's processes one by one. If the jail was first, the worker is dead before this time is over.
constexpr std::chrono::seconds kTimeForSlurmToEndUs(1);

sandbox::Outcome run_python(sandbox::Backend& backend, int device, const RemoteWork& work, int channel,
                            const std::stop_token& stop) {
  const sandbox::Access access{.readable = work.readable,
                               .writable = work.writable,
                               .channel = work.has_channel ? channel : -1,
                               .logging = work.logging};
  sandbox::Outcome outcome;
  try {
    outcome = backend.run_worker(device, work.module, work.arguments, access, work.time_limit, stop);
  } catch (const sandbox::StoppedRun& stopped) {
    outcome = stopped.outcome;
  } catch (const base::Error&) {
    base::sleep_for(kTimeForSlurmToEndUs, stop);
    throw;
  }
  if (!outcome.succeeded()) base::sleep_for(kTimeForSlurmToEndUs, stop);
  return outcome;
}

}  // namespace

messages::RemoteResult RemoteBackend::ask(int device, RemoteWork work, const std::stop_token& stop, int channel) {
  work.setup = setup_;
  messages::RemoteResult result = remote_tasks_.run(device, work, channel, stop);
  if (result.was_stopped) throw base::Stopped();
  return result;
}

void RemoteBackend::check_first_worker(const std::vector<fs::path>& shared, const std::vector<fs::path>& readable,
                                       int tries, const sandbox::LeaseSource& leases, const std::stop_token& stop) {
  std::list<base::ScratchDir> marks;
  RemoteWork work{.kind = RemoteWork::Kind::first_check, .readable = readable};
  for (const fs::path& folder : shared) work.writable.push_back(marks.emplace_back(folder, "shared-").path());
  for (int losses = 0;;) {
    try {
      const std::shared_ptr<sandbox::Lease> lease = remote_tasks_.lease_unless_refused(leases, stop);
      const messages::RemoteResult result = ask(lease->device(), work, stop);
      if (!result.health_problem) return;
      lease->quarantine(*result.health_problem);
      if (--tries > 0) continue;
      throw base::Error("on {}, {}; mend the card, or try --sandbox process", result.node, *result.health_problem);
    } catch (const sandbox::DeviceLost&) {
      if (++losses == sandbox::DeviceLost::kMostInARow) throw;
    }
  }
}

sandbox::Outcome RemoteBackend::run_worker(int device, const std::string& worker,
                                           const std::vector<std::string>& arguments, sandbox::Access access,
                                           std::chrono::seconds time_limit, const std::stop_token& stop) {
  if (device == kNoDevice) return local_->run_worker(device, worker, arguments, std::move(access), time_limit, stop);
  const RemoteWork work{.readable = access.readable,
                        .writable = access.writable,
                        .module = worker,
                        .arguments = arguments,
                        .has_channel = access.channel >= 0,
                        .logging = access.logging,
                        .time_limit = time_limit};
  sandbox::Outcome outcome = ask(device, work, stop, access.channel).outcome;
  if (outcome.end == sandbox::Outcome::End::stopped) throw sandbox::StoppedRun(std::move(outcome));
  return outcome;
}

std::optional<std::string> RemoteBackend::check_device_health(int device, const std::stop_token& stop) {
  return ask(device, {RemoteWork::Kind::check_health}, stop).health_problem;
}

std::vector<std::string> RemoteBackend::find_foreign_processes(int device, const std::stop_token& stop) {
  return ask(device, {RemoteWork::Kind::find_foreign_processes}, stop).foreign_processes;
}

void require_shared_files(const RemoteWork& work) {
  for (const std::vector<fs::path>* paths : {&work.writable, &work.readable}) {
    for (const fs::path& path : *paths) {
      if (std::error_code absent; !fs::exists(path, absent))
        throw base::Error("{} is not the daemon's; it must be on a file system that the nodes share",
                          path.parent_path().native());
    }
  }
}

messages::RemoteResult do_remote_work(sandbox::Backend& backend, int device, const RemoteWork& work, int channel,
                                      const std::stop_token& stop) {
  if (work.kind == RemoteWork::Kind::run_python) return {.outcome = run_python(backend, device, work, channel, stop)};
  if (work.kind == RemoteWork::Kind::find_foreign_processes)
    return {.foreign_processes = backend.find_foreign_processes(device, stop)};
  return {.health_problem = backend.check_device_health(device, stop)};
}

}  // namespace opsmith::daemon
