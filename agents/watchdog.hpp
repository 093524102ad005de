#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <optional>

#include "agents/gateway/activity_monitor.hpp"

namespace opsmith::agents {

/// Tells a stalled agent from a busy one. An agent is busy while it prints, waits for the gateway, or computes.
class Watchdog {
 public:
  using Clock = ActivityMonitor::Clock;
  enum class Finding { none, stalled, lingering };

  /// `cpu_time` is that of all the agent's processes. A `limit` of 0 never finds a stall.
  Watchdog(ActivityMonitor& activity, std::chrono::seconds limit, std::function<std::chrono::milliseconds()> cpu_time);

  /// From any thread: whether the agent's latest output said that it has finished.
  void set_finished(bool finished) { finished_ = finished; }
  Finding check(Clock::time_point now);

 private:
  struct Sample {
    Clock::time_point when;
    std::chrono::milliseconds cpu_time;
  };

  ActivityMonitor& activity_;
  std::chrono::milliseconds limit_;
  std::function<std::chrono::milliseconds()> cpu_time_;
  std::atomic<bool> finished_ = false;
  std::optional<Sample> halfway_;
};

/// Of a jail's processes, living or waited for, without its keeper's own.
std::chrono::milliseconds cpu_time_below(int pid);

}  // namespace opsmith::agents
