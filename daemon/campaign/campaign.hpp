#pragma once

#include <map>
#include <memory>
#include <thread>

#include "daemon/campaign/attempt.hpp"
#include "daemon/campaign/board.hpp"
#include "daemon/campaign/scheduler.hpp"

namespace opsmith::daemon {

/// Runs a plan. The event loop's thread makes every decision; each attempt blocks on a thread of its own.
class Campaign {
 public:
  struct Parts {
    const Plan& plan;
    const agents::Crew& crew;
    const sandbox::Judge& judge;
    OutputFolder& output;
    EventLoop& loop;
    SharedBoard& board;
    /// Gets one line for each event, from any thread.
    std::function<void(const std::string&)> tell;
  };

  Campaign(Parts parts, std::vector<Task> to_run);

  /// Returns, once no child is left, the signal that interrupted it, or 0.
  /// Throws, likewise, if the results can no longer be stored.
  int run();

 private:
  using Job = Scheduler::Job;

  struct Running {
    std::unique_ptr<Attempt> attempt;
    std::jthread thread;
    std::string pause;
  };

  void advance();
  void enforce_limits();
  void halt(const std::string& reason);
  void show_providers();
  std::string label(Job job) const;
  void start(Job job);
  void work(Job job, Attempt& attempt);
  DevicePool::Hooks device_hooks();
  void tell_of_device(int device, const std::string& line);
  AttemptEvents events_for(Job job);
  void on_finished(Job job, const std::optional<Result>& result);
  void interrupt_all();
  void change_row(Job job, const std::function<void(OperatorRow&)>& change);
  void refresh_reports();

  Parts parts_;
  std::vector<Task> to_run_;
  std::vector<size_t> row_of_job_;
  Scheduler scheduler_;
  DevicePool devices_;
  agents::Account account_;
  Clock::time_point started_ = Clock::now();
  AttemptTools tools_;
  bool reports_are_stale_ = false;
  std::map<Job, Running> running_;
};

}  // namespace opsmith::daemon
