#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <vector>

namespace opsmith::daemon {

/// One campaign's queue: decides which jobs start, and which are out of time.
/// A pure state machine: it starts nothing and reads no clock.
class Scheduler {
 public:
  using Job = size_t;
  using TimePoint = std::chrono::steady_clock::time_point;

  Scheduler(size_t at_once, std::chrono::seconds time_limit) : at_once_(at_once), time_limit_(time_limit) {}

  void enqueue(Job job) { queue_.push_back(job); }
  /// Drops jobs that have not started.
  void drop_queued(const std::function<bool(Job)>& which) { std::erase_if(queue_, which); }
  void clear_queue() { queue_.clear(); }
  bool has_queue() const { return !queue_.empty(); }
  size_t queued() const { return queue_.size(); }
  /// Queued or running.
  std::vector<Job> jobs() const;
  void allow_more(size_t at_once) { at_once_ += at_once; }

  /// How many jobs could start now.
  size_t startable() const;
  /// The one that was queued first.
  Job start_next();
  /// A job's time runs from here, not from its start, so that waiting for a device or a core costs it nothing.
  void start_clock(Job job, TimePoint since);
  /// How much of that time, in all, does not count.
  void excuse(Job job, TimePoint::duration lost);
  /// The jobs whose time is up. Each is named once, and keeps its place until it finishes.
  std::vector<Job> take_overdue(TimePoint now);
  void finish(Job job) { running_.erase(job); }
  /// A job that was interrupted goes on before any new one starts.
  void put_back(Job job);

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
