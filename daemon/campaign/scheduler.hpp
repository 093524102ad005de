#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <optional>
#include <vector>

namespace opsmith::daemon {

/// One queue for all devices: decides which jobs start, and which are out of time.
/// A pure state machine: it starts nothing and reads no clock.
class Scheduler {
 public:
  using Job = size_t;
  using TimePoint = std::chrono::steady_clock::time_point;

  Scheduler(size_t at_once, std::chrono::seconds time_limit) : at_once_(at_once), time_limit_(time_limit) {}

  void enqueue(Job job) { queue_.push_back(job); }
  /// Drops the jobs that have not started.
  void clear_queue() { queue_.clear(); }
  bool has_queue() const { return !queue_.empty(); }

  /// The jobs to start now, in the order they were queued.
  std::vector<Job> start_ready();
  /// A job's time runs from here, not from its start, so that waiting for a device or a core costs it nothing.
  void start_clock(Job job, TimePoint now);
  /// How much of that time, in all, does not count.
  void excuse(Job job, TimePoint::duration lost);
  /// The jobs whose time is up. Each is named once, and keeps its place until it finishes.
  std::vector<Job> take_overdue(TimePoint now);
  void finish(Job job) { running_.erase(job); }

 private:
  struct Timer {
    std::optional<TimePoint> deadline;
    TimePoint::duration excused{};
  };

  size_t at_once_;
  std::chrono::seconds time_limit_;
  std::deque<Job> queue_;
  std::map<Job, Timer> running_;
};

}  // namespace opsmith::daemon
