#include "daemon/cluster/slurm_fleet.hpp"

#include "base/error.hpp"

namespace opsmith::daemon {

SlurmFleet::SlurmFleet(EventLoop& loop, Lender& lender, std::function<void(Campaign, const Json&)> tell_campaign)
    : Fleet(lender, {.start = [this](Job job, const auto& cluster, const auto& nodes) { start(job, cluster, nodes); },
                     .end =
                         [this](Job job, bool is_well) {
                           if (jobs_.contains(job)) jobs_.at(job).end(is_well);
                         },
                     .tell_worker = [this](Job job, const Json& message) { jobs_.at(job).send(message); },
                     .tell_campaign = std::move(tell_campaign)}),
      loop_(loop) {}

SlurmFleet::~SlurmFleet() {
  for (auto& [number, job] : jobs_) job.end(false);  // All at once.
}

void SlurmFleet::start(Job job, const Cluster& cluster, const std::set<std::string>& shunned_nodes) {
  const SlurmJob::Events events{
      .on_message = [this, job](const Json& message) { hear_worker(job, message, Clock::now()); },
      .on_exit = [this, job](const std::string& why) { hear_of_end(job, why, Clock::now()); },
      .on_gone = [this, job] { jobs_.erase(job); }};
  try {
    jobs_.try_emplace(job, loop_, cluster, shunned_nodes, events);
  } catch (const std::exception& failure) {
    loop_.post([events, why = std::string(failure.what())] { events.on_exit(why); });
  }
}

}  // namespace opsmith::daemon
