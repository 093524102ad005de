#pragma once

#include <functional>

#include "daemon/cluster/cluster.hpp"
#include "daemon/devices/lender.hpp"

namespace opsmith::daemon {

/// The hub's side of a cluster. It asks for workers as the queue grows, enters their cards in the lender's table, and
/// gives them back. It also passes errands between a campaign and the worker that it has leased, and nothing from a
/// worker that it has given up. It has no clock or thread of its own.
class Fleet {
 public:
  using Campaign = Lender::Campaign;
  using Job = int;  ///< Ours, and never used twice.

  struct Outlets {
    std::function<void(Job, const Cluster&, const std::set<std::string>& shunned_nodes)> start;
    /// A worker that `is_well` has been asked to leave, and needs no cancelling.
    std::function<void(Job, bool is_well)> end;
    std::function<void(Job, const Json&)> tell_worker;
    std::function<void(Campaign, const Json&)> tell_campaign;
  };

  Fleet(Lender& lender, Outlets outlets) : lender_(lender), outlets_(std::move(outlets)) {}

  /// Returns the pool for its terms with the lender.
  int join(Campaign campaign, const Cluster& cluster);
  void leave(Campaign campaign, Clock::time_point now);
  /// Returns false for a message that is not about an errand.
  bool hear_campaign(Campaign campaign, const Json& message, Clock::time_point now);
  void hear_worker(Job job, const Json& message, Clock::time_point now);
  void hear_of_end(Job job, const std::string& why, Clock::time_point now);
  /// Call it several times a second.
  void review(Clock::time_point now);

  /// Why the campaign has no worker to wait for, or empty.
  std::string obstacle(Campaign campaign) const;

 private:
  struct Pool {
    Cluster cluster;
    std::set<Campaign> campaigns;
    bool has_had_a_worker = false;
    int failures = 0;  ///< Since the last errand that was done.
    std::string trouble;
    Clock::time_point rests_until;
    Clock::time_point last_wanted;
    std::map<std::string, Clock::time_point> shunned_until;
  };

  struct Errand {
    Campaign campaign = 0;
    std::string name;
    std::optional<Clock::time_point> recalled;
    Clock::duration held_up{};  ///< For how long its worker was slow to answer.
  };

  struct Worker {
    int pool = 0;
    std::optional<int> device;  ///< Nothing while its job is in Slurm's queue.
    std::string node;
    Clock::time_point last_heard;
    Clock::time_point last_called;
    bool owes_an_answer = false;
    std::set<std::string> avoids;  ///< The nodes that were shunned when its job was submitted.
    std::optional<Errand> errand;
  };

  size_t waiting(const Pool& pool) const;
  const AllocationTable::Device& device_of(const Worker& worker) const;
  void grow(int id, Pool& pool, Clock::time_point now);
  void look_after(Job job, Worker& worker, Clock::time_point now);
  static void count_delay(Worker& worker, Clock::time_point now);
  void begin_errand(Campaign campaign, const Json& message);
  void count_failure(Pool& pool, const std::string& why, Clock::time_point now);
  void shun(const Worker& worker, Clock::time_point now);
  void give_back(Job job, const std::string& why);
  void give_up(Job job, const std::string& why);
  void remove(Job job, const std::string& news);

  Lender& lender_;
  Outlets outlets_;
  std::map<int, Pool> pools_;
  std::map<Job, Worker> workers_;
  int next_pool_ = 1;
  Job next_job_ = 1;
};

}  // namespace opsmith::daemon
