#include "daemon/campaign/scheduler.hpp"

namespace opsmith::daemon {

std::vector<Scheduler::Job> Scheduler::jobs() const {
  std::vector<Job> all(queue_.begin(), queue_.end());
  for (const auto& [job, timer] : running_) all.push_back(job);
  return all;
}

size_t Scheduler::startable() const {
  return std::min(queue_.size(), at_once_ - running_.size());
}

Scheduler::Job Scheduler::start_next() {
  const Job job = queue_.front();
  queue_.pop_front();
  running_.emplace(job, Timer());
  return job;
}

void Scheduler::put_back(Job job) {
  finish(job);
  queue_.push_front(job);
}

void Scheduler::start_clock(Job job, TimePoint since) {
  running_.at(job).deadline = since + time_limit_;
}

void Scheduler::excuse(Job job, TimePoint::duration lost) {
  running_.at(job).excused = lost;
}

std::vector<Scheduler::Job> Scheduler::take_overdue(TimePoint now) {
  std::vector<Job> overdue;
  for (auto& [job, timer] : running_) {
    if (!timer.deadline || *timer.deadline + timer.excused > now) continue;
    overdue.push_back(job);
    timer.deadline.reset();
  }
  return overdue;
}

}  // namespace opsmith::daemon
