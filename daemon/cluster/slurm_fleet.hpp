#pragma once

#include "daemon/cluster/fleet.hpp"
#include "daemon/cluster/slurm_job.hpp"

namespace opsmith::daemon {

/// A fleet whose jobs are Slurm's. Dropping it waits until Slurm has been told to end them all.
class SlurmFleet : public Fleet {
 public:
  SlurmFleet(EventLoop& loop, Lender& lender, std::function<void(Campaign, const Json&)> tell_campaign);
  SlurmFleet(const SlurmFleet&) = delete;
  SlurmFleet& operator=(const SlurmFleet&) = delete;
  ~SlurmFleet();

 private:
  void start(Job job, const Cluster& cluster, const std::set<std::string>& shunned_nodes);

  EventLoop& loop_;
  std::map<Job, SlurmJob> jobs_;
};

}  // namespace opsmith::daemon
