#include "daemon/campaign/scheduler.hpp"

namespace opsmith::daemon {

std::vector<Scheduler::Job> Scheduler::start_ready() {
  std::vector<Job> started;
  for (; !queue_.empty() && running_.size() < at_once_; queue_.pop_front()) {
    running_.emplace(queue_.front(), Timer());
    started.push_back(queue_.front());
  }
  return started;
}

void Scheduler::start_clock(Job job, TimePoint now) {
  running_.at(job).deadline = now + time_limit_;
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
