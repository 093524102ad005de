#include "daemon/cluster/slurm_cluster_manager.hpp"

#include "base/error.hpp"

namespace opsmith::daemon {

SlurmClusterManager::SlurmClusterManager(EventLoop& loop, DeviceAllocator& allocator,
                                         std::function<void(Campaign, const Message&)> send_to_campaign)
    : ClusterManager(allocator,
                     {.start = [this](Job job, const auto& cluster, const auto& nodes) { start(job, cluster, nodes); },
                      .end =
                          [this](Job job, bool is_well) {
                            if (jobs_.contains(job)) jobs_.at(job).end(is_well);
                          },
                      .send_to_worker = [this](Job job, const Message& message) { jobs_.at(job).send(message); },
                      .send_to_campaign = std::move(send_to_campaign)}),
      loop_(loop) {}

SlurmClusterManager::~SlurmClusterManager() {
  for (auto& [number, job] : jobs_) job.end(false);  // All at once.
}

void SlurmClusterManager::start(Job job, const Cluster& cluster, const std::set<std::string>& excluded_nodes) {
  const SlurmJob::Events events{
      .on_message = [this, job](const Message& message) { handle_worker_message(job, message, Clock::now()); },
      .on_exit = [this, job](const std::string& why) { handle_job_end(job, why, Clock::now()); },
      .on_gone = [this, job] { jobs_.erase(job); }};
  try {
    jobs_.try_emplace(job, loop_, cluster, excluded_nodes, events);
  } catch (const std::exception& failure) {
    loop_.post([events, why = std::string(failure.what())] { events.on_exit(why); });
  }
}

}  // namespace opsmith::daemon
