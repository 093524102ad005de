#include "daemon/campaign/scheduler.hpp"

namespace opsmith::daemon {

std::vector<Scheduler::Job> Scheduler::start_ready() {
  std::vector<Job> started;
  for (; !queue_.empty() && running_.size() < at_once_; queue_.pop_front()) {
    running_.emplace(queue_.front(), std::nullopt);
    started.push_back(queue_.front());
  }
  return started;
}

void Scheduler::start_clock(Job job, TimePoint now) {
  running_.at(job) = now + time_limit_;
}

std::vector<Scheduler::Job> Scheduler::take_overdue(TimePoint now) {
  std::vector<Job> overdue;
  for (auto& [job, deadline] : running_) {
    if (!deadline || *deadline > now) continue;
    overdue.push_back(job);
    deadline.reset();
  }
  return overdue;
}

std::optional<Scheduler::TimePoint> Scheduler::next_deadline() const {
  std::optional<TimePoint> next;
  for (const auto& [job, deadline] : running_) {
    if (deadline && (!next || *deadline < *next)) next = deadline;
  }
  return next;
}

}  // namespace opsmith::daemon
