#include "daemon/cluster/cluster_manager.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace opsmith::daemon {
namespace {

using namespace std::chrono_literals;

constexpr Clock::duration kPingPeriod = 1s;
constexpr int kFailuresBeforeRefusal = 3;
constexpr Clock::duration kLongestRest = 1min;
constexpr Clock::duration kTimeExcluded = 10min;
/// Longer than a jail may take to end.
constexpr Clock::duration kTimeToBreakOff = 30s;

}  // namespace

int ClusterManager::join(Campaign campaign, const Cluster& cluster) {
  auto pool = std::ranges::find_if(pools_, [&](const auto& each) { return each.second.cluster == cluster; });
  if (pool == pools_.end()) pool = pools_.emplace(next_pool_++, Pool{cluster}).first;
  pool->second.campaigns.insert(campaign);
  return pool->first;
}

void ClusterManager::leave(Campaign campaign, Clock::time_point now) {
  const auto pool = std::ranges::find_if(pools_, [&](auto& each) { return each.second.campaigns.contains(campaign); });
  if (pool == pools_.end()) return;
  pool->second.campaigns.erase(campaign);
  for (const auto& [job, worker] : std::map(workers_)) {
    if (worker.pool != pool->first) continue;
    if (pool->second.campaigns.empty()) {
      give_back(job, "no campaign needs it");
    } else if (worker.remote_task && worker.remote_task->campaign == campaign) {
      handle_campaign_message(campaign, messages::StopTask{worker.remote_task->name}, now);
    }
  }
  if (pool->second.campaigns.empty()) pools_.erase(pool);
}

void ClusterManager::handle_campaign_message(Campaign campaign, const Message& message, Clock::time_point now) {
  if (const auto* start = message.as<messages::StartTask>()) begin_task(campaign, *start);
  for (auto& [job, worker] : workers_) {
    if (!worker.remote_task || worker.remote_task->campaign != campaign || *message.task() != worker.remote_task->name)
      continue;
    if (message.is<messages::StopTask>()) worker.remote_task->recalled = now;
    callbacks_.send_to_worker(job, message);
  }
}

void ClusterManager::begin_task(Campaign campaign, const messages::StartTask& start) {
  for (auto& [job, worker] : workers_) {
    if (worker.device != start.device || !pools_.at(worker.pool).campaigns.contains(campaign)) continue;
    // A card in quarantine is checked without a lease.
    const AllocationTable::Device& device = device_of(worker);
    if (device.lease ? device.lease->tenant != campaign : !device.health_problem) continue;
    if (const std::optional<RemoteTask>& before = worker.remote_task)
      callbacks_.send_to_campaign(before->campaign, messages::TaskLost{before->name, "another run has begun"});
    worker.remote_task = {campaign, start.task};
    return;
  }
  callbacks_.send_to_campaign(campaign, messages::TaskLost{start.task, "its job has ended"});
}

void ClusterManager::handle_worker_message(Job job, const Message& message, Clock::time_point now) {
  const auto found = workers_.find(job);
  if (found == workers_.end()) return;  // Given up for lost: its run has gone to another.
  ClusterWorker& worker = found->second;
  Pool& pool = pools_.at(worker.pool);
  worker.last_heard = now;

  if (const auto* ready = message.as<messages::WorkerReady>(); ready != nullptr && !worker.device) {
    pool.has_had_a_worker = true;
    pool.trouble.clear();
    worker.node = base::headline(ready->node);
    worker.device = allocator_.add_cluster_device(pool.cluster.backend,
                                                  {worker.pool, worker.node, base::headline(ready->job)}, now);
  } else if (message.is<messages::Pong>()) {
    count_delay(worker, now);
    worker.owes_an_answer = false;
  } else if (const auto* unfit = message.as<messages::WorkerUnfit>()) {
    worker.node = base::headline(unfit->node);
    const std::string why = fmt::format("on {}, {}", worker.node, unfit->why);
    exclude_node(worker, now);
    give_up(job, why);
    count_failure(pool, why, now);
  } else if (message.task() != nullptr && worker.remote_task && *message.task() == worker.remote_task->name) {
    const Campaign campaign = worker.remote_task->campaign;
    if (!message.is<messages::TaskEnded>()) return callbacks_.send_to_campaign(campaign, message);
    auto ended = message.get<messages::TaskEnded>();
    count_delay(worker, now);
    ended.result.outcome.held_up = 1ms * (std::exchange(worker.remote_task, std::nullopt)->held_up / 1ms);
    pool.failures = 0;
    callbacks_.send_to_campaign(campaign, ended);
  }
}

void ClusterManager::count_delay(ClusterWorker& worker, Clock::time_point now) {
  if (worker.remote_task && worker.owes_an_answer && now - worker.last_pinged > kPingPeriod)
    worker.remote_task->held_up += now - worker.last_pinged;
}

void ClusterManager::handle_job_end(Job job, const std::string& why, Clock::time_point now) {
  const auto found = workers_.find(job);
  if (found == workers_.end()) return;
  Pool& pool = pools_.at(found->second.pool);
  const bool had_started = found->second.device.has_value();
  give_up(job, why);
  if (had_started) return;
  // Slurm refuses a job for which no node is left.
  const bool may_be_our_doing = !std::exchange(pool.excluded_until, {}).empty() && !pool.trouble.empty();
  count_failure(pool, may_be_our_doing ? pool.trouble : why, now);
}

void ClusterManager::count_failure(Pool& pool, const std::string& why, Clock::time_point now) {
  pool.rests_until = now + std::min<Clock::duration>(1s * (1 << std::min(pool.failures++, 10)), kLongestRest);
  const bool is_new = std::exchange(pool.trouble, why) != why;
  const bool may_pass = pool.has_had_a_worker || base::contains(why, "Unable to contact slurm controller");
  for (const Campaign campaign : pool.campaigns) {
    if (!may_pass && pool.failures >= kFailuresBeforeRefusal) {
      callbacks_.send_to_campaign(campaign, messages::NoWorkers{why});
    } else if (may_pass && is_new) {
      callbacks_.send_to_campaign(campaign, messages::Notice{"a worker did not start; asking again: " + why});
    }
  }
}

void ClusterManager::review(Clock::time_point now) {
  for (auto next = workers_.begin(); next != workers_.end();) {
    auto& [job, worker] = *next++;
    review_worker(job, worker, now);
  }
  for (auto& [id, pool] : pools_) grow(id, pool, now);
}

void ClusterManager::review_worker(Job job, ClusterWorker& worker, Clock::time_point now) {
  const Pool& pool = pools_.at(worker.pool);
  const Cluster& cluster = pool.cluster;
  if (!worker.device) {
    // Its place in Slurm's queue is worth keeping through a lull.
    const bool is_unwanted = waiting(pool) == 0 && now - pool.last_wanted >= cluster.idle;
    const auto is_excluded = [&](const std::string& node) { return pool.excluded_until.contains(node); };
    if (is_unwanted || !std::ranges::all_of(worker.avoids, is_excluded)) give_up(job, "");
    return;
  }
  const AllocationTable::Device& device = device_of(worker);
  const bool is_stuck = worker.remote_task && worker.remote_task->recalled &&
                        now - *worker.remote_task->recalled > kTimeToBreakOff + cluster.patience;
  if (is_stuck || now - worker.last_heard > cluster.patience) {
    exclude_node(worker, now);
    give_up(job, is_stuck ? "it cannot end its run" : fmt::format("silent for {} s", cluster.patience.count()));
  } else if (!device.lease && now - device.since >= cluster.idle) {
    if (device.health_problem) exclude_node(worker, now);
    give_back(job,
              device.health_problem ? "its card is unhealthy" : fmt::format("idle for {} s", cluster.idle.count()));
  } else if (!worker.owes_an_answer && now - worker.last_pinged >= kPingPeriod) {
    worker.last_pinged = now;
    worker.owes_an_answer = true;
    callbacks_.send_to_worker(job, messages::Ping());
  }
}

void ClusterManager::grow(int id, Pool& pool, Clock::time_point now) {
  const size_t wanted = waiting(pool);
  if (wanted > 0) pool.last_wanted = now;
  std::erase_if(pool.excluded_until, [&](const auto& node) { return node.second <= now; });
  if (now < pool.rests_until) return;
  std::set<std::string> excluded;
  for (const auto& [node, until] : pool.excluded_until) excluded.insert(node);

  int all = 0;
  size_t queued = 0;
  for (const auto& [job, worker] : workers_) {
    all += worker.pool == id ? 1 : 0;
    queued += worker.pool == id && !worker.device ? 1 : 0;
  }
  // While Slurm refuses, one job at a time is enough to learn when it has stopped.
  const size_t most_queued = pool.trouble.empty() ? wanted : std::min<size_t>(wanted, 1);
  for (; queued < most_queued && all < pool.cluster.most_workers; ++queued, ++all) {
    workers_[next_job_] = {.pool = id, .avoids = excluded};
    callbacks_.start(next_job_++, pool.cluster, excluded);
  }
}

size_t ClusterManager::waiting(const Pool& pool) const {
  size_t count = 0;
  for (const Campaign campaign : pool.campaigns) count += allocator_.table(pool.cluster.backend).waiting(campaign);
  return count;
}

const AllocationTable::Device& ClusterManager::device_of(const ClusterWorker& worker) const {
  return allocator_.table(pools_.at(worker.pool).cluster.backend).devices().at(worker.device.value());
}

void ClusterManager::exclude_node(const ClusterWorker& worker, Clock::time_point now) {
  if (!worker.node.empty()) pools_.at(worker.pool).excluded_until[worker.node] = now + kTimeExcluded;
}

void ClusterManager::give_back(Job job, const std::string& why) {
  const bool has_started = workers_.at(job).device.has_value();
  if (has_started) callbacks_.send_to_worker(job, messages::EndJob());
  remove(job, "given back to Slurm: " + why);
  callbacks_.end(job, has_started);
}

void ClusterManager::give_up(Job job, const std::string& why) {
  remove(job, "lost: " + why);
  callbacks_.end(job, false);
}

void ClusterManager::remove(Job job, const std::string& notice) {
  const ClusterWorker worker = std::move(workers_.extract(job).mapped());
  if (!worker.device) return;
  allocator_.remove_cluster_device(pools_.at(worker.pool).cluster.backend, *worker.device, notice);
  if (worker.remote_task)
    callbacks_.send_to_campaign(worker.remote_task->campaign, messages::TaskLost{worker.remote_task->name, notice});
}

std::string ClusterManager::obstacle(Campaign campaign) const {
  for (const auto& [id, pool] : pools_) {
    if (!pool.campaigns.contains(campaign) || allocator_.table(pool.cluster.backend).waiting(campaign) == 0) continue;
    for (const auto& [job, worker] : workers_) {
      if (worker.pool == id && worker.device && device_of(worker).is_in_service()) return "";
    }
    std::string text = "Slurm has given it no worker" + (pool.trouble.empty() ? " yet" : ": " + pool.trouble);
    for (const auto& [node, until] : pool.excluded_until) text += fmt::format("; {} is avoided for now", node);
    return text;
  }
  return "";
}

}  // namespace opsmith::daemon
