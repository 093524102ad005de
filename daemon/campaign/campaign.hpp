#pragma once

#include <deque>
#include <map>
#include <memory>
#include <set>
#include <thread>

#include "base/log.hpp"
#include "daemon/attempt/attempt.hpp"
#include "daemon/campaign/scheduler.hpp"
#include "daemon/cluster/remote_backend.hpp"
#include "daemon/event_loop.hpp"
#include "daemon/reports/reporter.hpp"
#include "daemon/service/coordinator_client.hpp"

namespace opsmith::daemon {

/// Runs a plan. The event loop's thread makes every decision; each attempt blocks on a thread of its own.
class Campaign {
 public:
  struct Parts {
    const Plan& plan;
    const agents::AgentResources& agent_resources;
    const sandbox::Judge& judge;
    OutputFolder& output;
    CoordinatorClient& coordinator;
    SharedStatus& status;
    /// Gets one line for each event, from any thread. The campaign logs it too.
    std::function<void(const std::string&)> print;
    RemoteBackend* remote = nullptr;  ///< The agents's backend, if the plan has a cluster.
  };

  /// No candidate can be built here, or run on the cluster. No attempt has started.
  struct Unprepared : std::runtime_error {
    using std::runtime_error::runtime_error;
  };

  Campaign(Parts parts, std::vector<Task> to_run);
  ~Campaign();

  /// Joins the coordinator with that message. Returns, once no child is left, the signal that interrupted it, or 0.
  /// Throws, likewise, if the results can no longer be stored.
  int run(const messages::Join& join);

 private:
  using Job = Scheduler::Job;

  struct Running {
    std::unique_ptr<LeaseClient::LeaseRequest> slot;
    std::unique_ptr<Attempt> attempt;
    std::jthread thread;
    std::string pause;
    bool is_suspended = false;
    bool is_cancelled = false;
  };

  struct JobEnd {
    std::optional<Result> result;
    bool ran_out_of_disk = false;
  };

  // campaign.cpp: what starts, and what ends.
  void prepare(const std::stop_token& stop);
  void review();
  void advance();
  void enforce_limits();
  void enforce_until();
  void halt(const std::string& reason);
  void start(Job job, std::unique_ptr<LeaseClient::LeaseRequest> slot);
  JobEnd work(Attempt& attempt);
  void on_finished(Job job, const JobEnd& end);
  void interrupt_all(int signal);

  // campaign_events.cpp: what it shows.
  std::string label(Job job) const;
  AttemptEvents events_for(Job job);
  void show_pause();
  void show_result(Job job, const Result& result, const StoredOperator& stored);
  void announce(const std::string& line, base::LogLevel level = base::LogLevel::info) const;
  void announce(Job job, const std::string& text, base::LogLevel level = base::LogLevel::info) const;
  void announce_for_device(int device, const std::string& line) const;
  void change_row(const std::string& key, const std::function<void(OperatorRow&)>& change);
  StoredOperator reload_row(const std::string& key);
  void send_progress();

  // campaign_commands.cpp: what the coordinator and the user tell it.
  void handle(const Message& message);
  std::string apply_command(const messages::Command& command);
  std::string pause(bool at_once);
  std::string cancel(const std::set<std::string>& keys);
  std::string retry(const std::set<std::string>& keys, bool are_named);

  Parts parts_;
  EventLoop loop_;
  std::deque<Task> tasks_;  ///< By job.
  std::map<std::string, size_t> row_of_;
  Scheduler scheduler_;
  LeaseClient lease_client_;
  DiskWatch disks_;
  agents::Account account_;
  AttemptTools tools_;
  Reporter reporter_;
  Scheduler::TimePoint started_ = std::chrono::steady_clock::now();
  std::vector<int64_t> lengths_ms_;  ///< Of finished attempts, ascending.
  std::map<Job, int> times_out_of_disk_;
  std::string disk_trouble_;
  std::string last_progress_;
  bool is_paused_ = false;
  bool is_ending_ = false;
  int interruption_ = 0;
  std::deque<std::unique_ptr<LeaseClient::LeaseRequest>> slots_;  ///< Asked for, and not yet taken up.
  std::map<Job, Running> running_;
  std::jthread preparing_;
};

}  // namespace opsmith::daemon
