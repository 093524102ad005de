#include "agents/gateway/activity_monitor.hpp"

#include <algorithm>

namespace opsmith::agents {

ActivityMonitor::Wait::Wait(ActivityMonitor& activity, For what, Clock::time_point now) : activity_(activity) {
  const std::scoped_lock lock(activity_.mutex_);
  wait_ = activity_.waits_.insert(activity_.waits_.end(), {what != For::judge, false, now, now});
}

ActivityMonitor::Wait::~Wait() {
  const std::scoped_lock lock(activity_.mutex_);
  activity_.last_activity_ = Clock::now();
  if (wait_->is_lost_time) activity_.add_lost_time(wait_->since, activity_.last_activity_);
  activity_.waits_.erase(wait_);
}

void ActivityMonitor::Wait::sent(Clock::time_point now) {
  const std::scoped_lock lock(activity_.mutex_);
  if (wait_->is_lost_time) activity_.add_lost_time(wait_->since, now);
  *wait_ = {false, true, now, now};
}

void ActivityMonitor::Wait::received(Clock::time_point now) {
  const std::scoped_lock lock(activity_.mutex_);
  wait_->last_received = now;
}

void ActivityMonitor::Wait::failed() {
  const std::scoped_lock lock(activity_.mutex_);
  wait_->is_lost_time = true;
}

bool ActivityMonitor::Wait::is_suspect() const {
  const std::scoped_lock lock(activity_.mutex_);
  return wait_->is_suspect(Clock::now());
}

void ActivityMonitor::note_activity(Clock::time_point now) {
  const std::scoped_lock lock(mutex_);
  last_activity_ = now;
}

ActivityMonitor::Clock::duration ActivityMonitor::quiet_for(Clock::time_point now) const {
  const std::scoped_lock lock(mutex_);
  return waits_.empty() ? now - last_activity_ : Clock::duration();
}

ActivityMonitor::Clock::duration ActivityMonitor::lost_time(Clock::time_point now) const {
  const std::scoped_lock lock(mutex_);
  Clock::time_point since = now;
  for (const PendingWait& wait : waits_) {
    if (wait.is_lost_time || wait.is_suspect(now)) since = std::min(since, wait.since);
  }
  return lost_ + std::max(now - std::max(since, lost_until_), Clock::duration());
}

void ActivityMonitor::add_lost_time(Clock::time_point from, Clock::time_point to) {
  if (to <= lost_until_) return;
  lost_ += to - std::max(from, lost_until_);
  lost_until_ = to;
}

}  // namespace opsmith::agents
