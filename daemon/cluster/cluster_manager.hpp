#pragma once

#include <functional>

#include "daemon/cluster/cluster.hpp"
#include "daemon/devices/device_allocator.hpp"

namespace opsmith::daemon {

/// The coordinator's side of a cluster. It asks for workers as the queue grows, enters their cards in the allocator's
/// table, and gives them back. It also passes tasks between a campaign and the worker that it has leased, and nothing
/// from a worker that it has given up. It has no clock or thread of its own.
class ClusterManager {
 public:
  using Campaign = DeviceAllocator::Campaign;
  using Job = int;  ///< Ours, and never used twice.

  struct Callbacks {
    std::function<void(Job, const Cluster&, const std::set<std::string>& excluded_nodes)> start;
    /// A worker that `is_well` has been asked to leave, and needs no cancelling.
    std::function<void(Job, bool is_well)> end;
    std::function<void(Job, const Message&)> send_to_worker;
    std::function<void(Campaign, const Message&)> send_to_campaign;
  };

  ClusterManager(DeviceAllocator& allocator, Callbacks callbacks)
      : allocator_(allocator), callbacks_(std::move(callbacks)) {}

  /// Returns the pool for its terms with the allocator.
  int join(Campaign campaign, const Cluster& cluster);
  void leave(Campaign campaign, Clock::time_point now);
  /// Takes those that are about a task.
  void handle_campaign_message(Campaign campaign, const Message& message, Clock::time_point now);
  void handle_worker_message(Job job, const Message& message, Clock::time_point now);
  void handle_job_end(Job job, const std::string& why, Clock::time_point now);
  /// Call it several times a second.
  void review(Clock::time_point now);

  /// Why the campaign has no worker to wait for, or empty.
  std::string obstacle(Campaign campaign) const;

 private:
  struct Pool {
    Cluster cluster;
    std::set<Campaign> campaigns;
    bool has_had_a_worker = false;
    int failures = 0;  ///< Since the last task that was done.
    std::string trouble;
    Clock::time_point rests_until;
    Clock::time_point last_wanted;
    std::map<std::string, Clock::time_point> excluded_until;
  };

  struct RemoteTask {
    Campaign campaign = 0;
    std::string name;
    std::optional<Clock::time_point> recalled;
    Clock::duration held_up{};  ///< For how long its worker was slow to answer.
  };

  struct ClusterWorker {
    int pool = 0;
    std::optional<int> device;  ///< Nothing while its job is in Slurm's queue.
    std::string node;
    Clock::time_point last_heard;
    Clock::time_point last_pinged;
    bool owes_an_answer = false;
    std::set<std::string> avoids;  ///< The nodes that were excluded when its job was submitted.
    std::optional<RemoteTask> remote_task;
  };

  size_t waiting(const Pool& pool) const;
  const AllocationTable::Device& device_of(const ClusterWorker& worker) const;
  void grow(int id, Pool& pool, Clock::time_point now);
  void review_worker(Job job, ClusterWorker& worker, Clock::time_point now);
  static void count_delay(ClusterWorker& worker, Clock::time_point now);
  void begin_task(Campaign campaign, const messages::StartTask& start);
  void count_failure(Pool& pool, const std::string& why, Clock::time_point now);
  void exclude_node(const ClusterWorker& worker, Clock::time_point now);
  void give_back(Job job, const std::string& why);
  void give_up(Job job, const std::string& why);
  void remove(Job job, const std::string& notice);

  DeviceAllocator& allocator_;
  Callbacks callbacks_;
  std::map<int, Pool> pools_;
  std::map<Job, ClusterWorker> workers_;
  int next_pool_ = 1;
  Job next_job_ = 1;
};

}  // namespace opsmith::daemon
