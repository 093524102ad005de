#pragma once

#include "daemon/cluster/cluster_manager.hpp"
#include "daemon/cluster/slurm_job.hpp"

namespace opsmith::daemon {

/// A cluster manager whose jobs are Slurm's. Dropping it waits until Slurm has been told to end them all.
class SlurmClusterManager : public ClusterManager {
 public:
  SlurmClusterManager(EventLoop& loop, DeviceAllocator& allocator,
                      std::function<void(Campaign, const Message&)> send_to_campaign);
  SlurmClusterManager(const SlurmClusterManager&) = delete;
  SlurmClusterManager& operator=(const SlurmClusterManager&) = delete;
  ~SlurmClusterManager();

 private:
  void start(Job job, const Cluster& cluster, const std::set<std::string>& excluded_nodes);

  EventLoop& loop_;
  std::map<Job, SlurmJob> jobs_;
};

}  // namespace opsmith::daemon
