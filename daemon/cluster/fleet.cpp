#include "daemon/cluster/fleet.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace opsmith::daemon {
namespace {

using namespace std::chrono_literals;

constexpr Clock::duration kCallPeriod = 1s;
constexpr int kFailuresBeforeRefusal = 3;
constexpr Clock::duration kLongestRest = 1min;
constexpr Clock::duration kTimeShunned = 10min;
/// Longer than a jail may take to end.
constexpr Clock::duration kTimeToBreakOff = 30s;

}  // namespace

int Fleet::join(Campaign campaign, const Cluster& cluster) {
  auto pool = std::ranges::find_if(pools_, [&](const auto& each) { return each.second.cluster == cluster; });
  if (pool == pools_.end()) pool = pools_.emplace(next_pool_++, Pool{cluster}).first;
  pool->second.campaigns.insert(campaign);
  return pool->first;
}

void Fleet::leave(Campaign campaign, Clock::time_point now) {
  const auto pool = std::ranges::find_if(pools_, [&](auto& each) { return each.second.campaigns.contains(campaign); });
  if (pool == pools_.end()) return;
  pool->second.campaigns.erase(campaign);
  for (const auto& [job, worker] : std::map(workers_)) {
    if (worker.pool != pool->first) continue;
    if (pool->second.campaigns.empty()) {
      give_back(job, "no campaign needs it");
    } else if (worker.errand && worker.errand->campaign == campaign) {
      hear_campaign(campaign, {{"do", "errand"}, {"errand", worker.errand->name}, {"stop", true}}, now);
    }
  }
  if (pool->second.campaigns.empty()) pools_.erase(pool);
}

bool Fleet::hear_campaign(Campaign campaign, const Json& message, Clock::time_point now) {
  if (base::text_member(message, "do") != "errand") return false;
  if (message.contains("task")) begin_errand(campaign, message);
  for (auto& [job, worker] : workers_) {
    if (!worker.errand || worker.errand->campaign != campaign || message.at("errand") != worker.errand->name) continue;
    if (message.contains("stop")) worker.errand->recalled = now;
    outlets_.tell_worker(job, message);
  }
  return true;
}

void Fleet::begin_errand(Campaign campaign, const Json& message) {
  for (auto& [job, worker] : workers_) {
    if (!worker.device || message.at("device") != *worker.device) continue;
    if (!pools_.at(worker.pool).campaigns.contains(campaign)) continue;
    // A card in quarantine is examined without a lease.
    const AllocationTable::Device& device = device_of(worker);
    if (device.lease ? device.lease->tenant != campaign : !device.ailment) continue;
    if (worker.errand)
      outlets_.tell_campaign(worker.errand->campaign,
                             {{"do", "errand"}, {"errand", worker.errand->name}, {"lost", "another run has begun"}});
    worker.errand = {campaign, message.at("errand")};
    return;
  }
  outlets_.tell_campaign(campaign, {{"do", "errand"}, {"errand", message.at("errand")}, {"lost", "its job has ended"}});
}

void Fleet::hear_worker(Job job, const Json& message, Clock::time_point now) {
  const auto found = workers_.find(job);
  if (found == workers_.end()) return;  // Given up for lost: its run has gone to another.
  Worker& worker = found->second;
  Pool& pool = pools_.at(worker.pool);
  worker.last_heard = now;
  const std::string what = base::text_member(message, "do");
  if (message.contains("node")) worker.node = base::headline(base::text_member(message, "node"));

  if (what == "ready" && !worker.device) {
    pool.has_had_a_worker = true;
    pool.trouble.clear();
    const std::string slurm_job = base::headline(base::text_member(message, "job"));
    worker.device = lender_.enlist(pool.cluster.backend, {worker.pool, worker.node, slurm_job}, now);
  } else if (what == "here") {
    count_delay(worker, now);
    worker.owes_an_answer = false;
  } else if (what == "unfit") {
    const std::string why = fmt::format("on {}, {}", worker.node, base::text_member(message, "why"));
    shun(worker, now);
    give_up(job, why);
    count_failure(pool, why, now);
  } else if (what == "errand" && worker.errand && base::member(message, "errand") == worker.errand->name) {
    const Campaign campaign = worker.errand->campaign;
    Json passed_on = message;
    if (message.contains("end")) {
      count_delay(worker, now);
      passed_on["held_up_ms"] = std::exchange(worker.errand, std::nullopt)->held_up / 1ms;
      pool.failures = 0;
    }
    outlets_.tell_campaign(campaign, passed_on);
  }
}

void Fleet::count_delay(Worker& worker, Clock::time_point now) {
  if (worker.errand && worker.owes_an_answer && now - worker.last_called > kCallPeriod)
    worker.errand->held_up += now - worker.last_called;
}

void Fleet::hear_of_end(Job job, const std::string& why, Clock::time_point now) {
  const auto found = workers_.find(job);
  if (found == workers_.end()) return;
  Pool& pool = pools_.at(found->second.pool);
  const bool had_started = found->second.device.has_value();
  give_up(job, why);
  if (had_started) return;
  // Slurm refuses a job for which no node is left.
  const bool may_be_our_doing = !std::exchange(pool.shunned_until, {}).empty() && !pool.trouble.empty();
  count_failure(pool, may_be_our_doing ? pool.trouble : why, now);
}

void Fleet::count_failure(Pool& pool, const std::string& why, Clock::time_point now) {
  pool.rests_until = now + std::min<Clock::duration>(1s * (1 << std::min(pool.failures++, 10)), kLongestRest);
  const bool is_news = std::exchange(pool.trouble, why) != why;
  const bool may_pass = pool.has_had_a_worker || base::contains(why, "Unable to contact slurm controller");
  for (const Campaign campaign : pool.campaigns) {
    if (!may_pass && pool.failures >= kFailuresBeforeRefusal) {
      outlets_.tell_campaign(campaign, {{"do", "no_workers"}, {"why", why}});
    } else if (may_pass && is_news) {
      outlets_.tell_campaign(campaign, {{"do", "news"}, {"text", "a worker did not start; asking again: " + why}});
    }
  }
}

void Fleet::review(Clock::time_point now) {
  for (auto next = workers_.begin(); next != workers_.end();) {
    auto& [job, worker] = *next++;
    look_after(job, worker, now);
  }
  for (auto& [id, pool] : pools_) grow(id, pool, now);
}

void Fleet::look_after(Job job, Worker& worker, Clock::time_point now) {
  const Pool& pool = pools_.at(worker.pool);
  const Cluster& cluster = pool.cluster;
  if (!worker.device) {
    // Its place in Slurm's queue is worth keeping through a lull.
    const bool is_unwanted = waiting(pool) == 0 && now - pool.last_wanted >= cluster.idle;
    const auto is_shunned = [&](const std::string& node) { return pool.shunned_until.contains(node); };
    if (is_unwanted || !std::ranges::all_of(worker.avoids, is_shunned)) give_up(job, "");
    return;
  }
  const AllocationTable::Device& device = device_of(worker);
  const bool is_stuck =
      worker.errand && worker.errand->recalled && now - *worker.errand->recalled > kTimeToBreakOff + cluster.patience;
  if (is_stuck || now - worker.last_heard > cluster.patience) {
    shun(worker, now);
    give_up(job, is_stuck ? "it cannot end its run" : fmt::format("silent for {} s", cluster.patience.count()));
  } else if (!device.lease && now - device.since >= cluster.idle) {
    if (device.ailment) shun(worker, now);
    give_back(job, device.ailment ? "its card is ill" : fmt::format("idle for {} s", cluster.idle.count()));
  } else if (!worker.owes_an_answer && now - worker.last_called >= kCallPeriod) {
    worker.last_called = now;
    worker.owes_an_answer = true;
    outlets_.tell_worker(job, {{"do", "call"}});
  }
}

void Fleet::grow(int id, Pool& pool, Clock::time_point now) {
  const size_t wanted = waiting(pool);
  if (wanted > 0) pool.last_wanted = now;
  std::erase_if(pool.shunned_until, [&](const auto& node) { return node.second <= now; });
  if (now < pool.rests_until) return;
  std::set<std::string> shunned;
  for (const auto& [node, until] : pool.shunned_until) shunned.insert(node);

  int all = 0;
  size_t queued = 0;
  for (const auto& [job, worker] : workers_) {
    all += worker.pool == id ? 1 : 0;
    queued += worker.pool == id && !worker.device ? 1 : 0;
  }
  // While Slurm refuses, one job at a time is enough to learn when it has stopped.
  const size_t most_queued = pool.trouble.empty() ? wanted : std::min<size_t>(wanted, 1);
  for (; queued < most_queued && all < pool.cluster.most_workers; ++queued, ++all) {
    workers_[next_job_] = {.pool = id, .avoids = shunned};
    outlets_.start(next_job_++, pool.cluster, shunned);
  }
}

size_t Fleet::waiting(const Pool& pool) const {
  size_t count = 0;
  for (const Campaign campaign : pool.campaigns) count += lender_.table(pool.cluster.backend).waiting(campaign);
  return count;
}

const AllocationTable::Device& Fleet::device_of(const Worker& worker) const {
  return lender_.table(pools_.at(worker.pool).cluster.backend).devices().at(worker.device.value());
}

void Fleet::shun(const Worker& worker, Clock::time_point now) {
  if (!worker.node.empty()) pools_.at(worker.pool).shunned_until[worker.node] = now + kTimeShunned;
}

void Fleet::give_back(Job job, const std::string& why) {
  const bool has_started = workers_.at(job).device.has_value();
  if (has_started) outlets_.tell_worker(job, {{"do", "leave"}});
  remove(job, "given back to Slurm: " + why);
  outlets_.end(job, has_started);
}

void Fleet::give_up(Job job, const std::string& why) {
  remove(job, "lost: " + why);
  outlets_.end(job, false);
}

void Fleet::remove(Job job, const std::string& news) {
  const Worker worker = std::move(workers_.extract(job).mapped());
  if (!worker.device) return;
  lender_.dismiss(pools_.at(worker.pool).cluster.backend, *worker.device, news);
  if (worker.errand)
    outlets_.tell_campaign(worker.errand->campaign,
                           {{"do", "errand"}, {"errand", worker.errand->name}, {"lost", news}});
}

std::string Fleet::obstacle(Campaign campaign) const {
  for (const auto& [id, pool] : pools_) {
    if (!pool.campaigns.contains(campaign) || lender_.table(pool.cluster.backend).waiting(campaign) == 0) continue;
    for (const auto& [job, worker] : workers_) {
      if (worker.pool == id && worker.device && device_of(worker).is_in_service()) return "";
    }
    std::string text = "Slurm has given it no worker" + (pool.trouble.empty() ? " yet" : ": " + pool.trouble);
    for (const auto& [node, until] : pool.shunned_until) text += fmt::format("; {} is avoided for now", node);
    return text;
  }
  return "";
}

}  // namespace opsmith::daemon
