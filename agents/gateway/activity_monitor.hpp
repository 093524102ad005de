#pragma once

#include <chrono>
#include <list>
#include <mutex>

namespace opsmith::agents {

/// Whether an agent is doing anything, and how much of its time others have wasted. Safe across threads.
class ActivityMonitor {
 public:
  using Clock = std::chrono::steady_clock;
  /// A request that has got nothing for this long may have been lost.
  static constexpr std::chrono::seconds kSuspectSilence{120};

 private:
  struct PendingWait {
    bool is_lost_time;
    bool may_fall_silent = false;
    Clock::time_point since;
    Clock::time_point last_received;

    bool is_suspect(Clock::time_point now) const { return may_fall_silent && now - last_received > kSuspectSilence; }
  };

 public:
  /// While one exists, the agent is waiting for something, and so is not stalled.
  class Wait {
   public:
    enum class For { judge, provider, card };

    Wait(ActivityMonitor& activity, For what, Clock::time_point now = Clock::now());
    Wait(const Wait&) = delete;
    Wait& operator=(const Wait&) = delete;
    ~Wait();

    /// A request has gone out. From here the time is the agent's own, unless `failed` follows.
    void sent(Clock::time_point now = Clock::now());
    void received(Clock::time_point now = Clock::now());
    void failed();
    bool is_suspect() const;

   private:
    ActivityMonitor& activity_;
    std::list<PendingWait>::iterator wait_;
  };

  void note_activity(Clock::time_point now = Clock::now());
  Clock::duration quiet_for(Clock::time_point now = Clock::now()) const;
  /// Spent in queues, in outages and on requests that failed. It falls again if a silent request is answered after all.
  Clock::duration lost_time(Clock::time_point now = Clock::now()) const;

 private:
  void add_lost_time(Clock::time_point from, Clock::time_point to);

  mutable std::mutex mutex_;
  std::list<PendingWait> waits_;
  Clock::time_point last_activity_ = Clock::now();
  Clock::duration lost_{};
  Clock::time_point lost_until_;  ///< Sub-agents wait side by side, and a moment is lost only once.
};

}  // namespace opsmith::agents
