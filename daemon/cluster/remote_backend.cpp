#include "daemon/cluster/remote_backend.hpp"

#include <list>

#include "base/time.hpp"

namespace opsmith::daemon {
namespace {

using End = sandbox::Outcome::End;

/// Slurm signals a job's processes one by one. If the jail was first, the worker is dead before this time is over.
constexpr std::chrono::seconds kTimeForSlurmToEndUs(1);

std::vector<fs::path> paths_in(const Json& list) {
  const std::vector<std::string> names = list;
  return {names.begin(), names.end()};
}

Json run_python(sandbox::Backend& backend, int device, const Json& task, int channel, const std::stop_token& stop) {
  const sandbox::Access access{.readable = paths_in(task.at("readable")),
                               .writable = paths_in(task.at("writable")),
                               .channel = task.at("has_channel") ? channel : -1,
                               .logging = task.at("logging")};
  sandbox::Outcome outcome;
  try {
    outcome = backend.run_worker(device, task.at("worker"), task.at("arguments"), access,
                                 std::chrono::seconds(task.at("seconds").get<int64_t>()), stop);
  } catch (const sandbox::StoppedRun& stopped) {
    outcome = stopped.outcome;
  } catch (const base::Error&) {
    base::sleep_for(kTimeForSlurmToEndUs, stop);
    throw;
  }
  if (!outcome.succeeded()) base::sleep_for(kTimeForSlurmToEndUs, stop);
  return {{"how", outcome.end}, {"code", outcome.code}, {"output", outcome.output}};
}

}  // namespace

Json RemoteBackend::ask(int device, Json task, const std::stop_token& stop, int channel) {
  task["setup"] = setup_;
  Json result = remote_tasks_.run(device, task, channel, stop);
  if (result.contains("stopped")) throw base::Stopped();
  return result;
}

void RemoteBackend::prove(const std::vector<fs::path>& shared, const std::vector<fs::path>& readable, int tries,
                          const sandbox::LeaseSource& leases, const std::stop_token& stop) {
  std::list<base::ScratchDir> marks;
  Json task{{"kind", "prove"}, {"readable", readable}};
  for (const fs::path& folder : shared) task["shared"].push_back(marks.emplace_back(folder, "shared-").path());
  std::stop_source waiting;
  const std::stop_callback on_stop(stop, [&] { waiting.request_stop(); });
  const std::stop_callback on_refusal(remote_tasks_.refusal(), [&] { waiting.request_stop(); });

  for (int losses = 0;;) {
    try {
      const std::shared_ptr<sandbox::Lease> lease = leases(waiting.get_token());
      const Json result = ask(lease->device(), task, stop);
      if (result.at("ailment").is_null()) return;
      lease->quarantine(result.at("ailment"));
      if (--tries > 0) continue;
      throw base::Error("on {}, {}; mend the card, or try --sandbox process", base::text_member(result, "node"),
                        base::text_member(result, "ailment"));
    } catch (const sandbox::DeviceLost&) {
      if (++losses == sandbox::DeviceLost::kMostInARow) throw;
    } catch (const base::Stopped&) {
      if (stop.stop_requested()) throw;
      throw base::Error("Slurm gives no worker: {}", remote_tasks_.reason_for_refusal());
    }
  }
}

sandbox::Outcome RemoteBackend::run_worker(int device, const std::string& worker,
                                           const std::vector<std::string>& arguments, sandbox::Access access,
                                           std::chrono::seconds time_limit, const std::stop_token& stop) {
  if (device == kNoDevice) return local_->run_worker(device, worker, arguments, std::move(access), time_limit, stop);
  const Json result = ask(device,
                          {{"kind", "run"},
                           {"worker", worker},
                           {"arguments", arguments},
                           {"readable", access.readable},
                           {"writable", access.writable},
                           {"has_channel", access.channel >= 0},
                           {"logging", access.logging},
                           {"seconds", time_limit.count()}},
                          stop, access.channel);
  sandbox::Outcome outcome{result.at("how").get<End>(), result.at("code"), result.at("output"),
                           std::chrono::milliseconds(result.at("held_up_ms").get<int64_t>())};
  if (outcome.end == End::stopped) throw sandbox::StoppedRun(std::move(outcome));
  return outcome;
}

std::optional<std::string> RemoteBackend::check_device_health(int device, const std::stop_token& stop) {
  const Json health_problem = ask(device, {{"kind", "examine"}}, stop).at("ailment");
  return health_problem.is_null() ? std::nullopt : std::optional(health_problem.get<std::string>());
}

std::vector<std::string> RemoteBackend::find_foreign_processes(int device, const std::stop_token& stop) {
  return ask(device, {{"kind", "strangers"}}, stop).at("strangers");
}

void require_shared_files(const Json& task) {
  for (const char* list : {"shared", "readable", "writable"}) {
    for (const fs::path& path : paths_in(base::array_member(task, list))) {
      if (std::error_code absent; !fs::exists(path, absent))
        throw base::Error("{} is not the daemon's; it must be on a file system that the nodes share",
                          path.parent_path().native());
    }
  }
}

Json do_task(sandbox::Backend& backend, int device, const Json& task, int channel, const std::stop_token& stop) {
  if (task.at("kind") == "run") return run_python(backend, device, task, channel, stop);
  if (task.at("kind") == "strangers") return {{"strangers", backend.find_foreign_processes(device, stop)}};
  const std::optional<std::string> health_problem = backend.check_device_health(device, stop);
  return {{"ailment", health_problem ? Json(*health_problem) : Json()}};
}

}  // namespace opsmith::daemon
