#pragma once

#include <functional>
#include <memory>

#include "agents/agent.hpp"
#include "daemon/attempt/disk_watch.hpp"
#include "daemon/attempt/failure_diagnoser.hpp"
#include "daemon/devices/lease_client.hpp"
#include "daemon/store/output_folder.hpp"

namespace opsmith::daemon {

/// What an attempt tells its campaign. Called on the attempt's thread, or on the gateway's.
struct AttemptEvents {
  /// `used` is how much of its time limit an attempt that goes on had taken before.
  std::function<void(std::chrono::milliseconds used)> on_agent_started;
  std::function<void(int round, const std::string& activity)> on_activity;
  /// Something worth a line; `device` is the one it happened on, or -1.
  std::function<void(int device, const std::string& text)> on_notice;
  std::function<void(const agents::Spend&)> on_spend;
  /// Its agent cannot work for this reason, or can again if that is empty.
  std::function<void(const std::string& reason)> on_pause;
  /// No further attempt should start.
  std::function<void(const std::string& reason)> on_halt;
};

struct AttemptTools {
  const Plan& plan;
  const agents::AgentResources& agent_resources;
  const sandbox::Judge& judge;
  OutputFolder& output;
  LeaseClient& devices;
  agents::Account& campaign_account;
  DiskWatch& disks;
};

/// One agent's work on one operator: rounds of agent and judge until a pass, and then for speed, while rounds, time
/// and budget last.
class Attempt {
 public:
  /// What ended an agent. The last two say nothing about the operator, which stays pending unless it passed.
  enum class Limit { time, budget, campaign, no_endpoint };

  Attempt(const AttemptTools& tools, Task task, AttemptEvents events);

  /// Blocks. It goes on with an attempt that was cut off, if there is one. The result is in the store on return. Throws
  /// Stopped if there is none.
  Result run();

  /// These may be called from any thread.
  const agents::ActivityMonitor& activity() const { return traffic_.activity; }
  /// Ends the agent; what it has written is still judged.
  void end_agent(Limit limit, const std::string& reason);
  /// Ends everything, with no result. A later attempt goes on from there.
  void interrupt();

 private:
  using Judgement = sandbox::Judge::Judgement;
  using Trigger = FailureDiagnoser::Trigger;

  /// Where an attempt that was cut off under store format 3 has its best try.
  static constexpr const char* kTriedFolder = "tried";

  struct Ending {
    Limit limit;
    std::string reason;
  };

  struct Round {
    agents::RoundReport report;
    std::string agent_end;
    int device = -1;
    Judgement judgement;
    sandbox::Verdict of_workspace;  ///< The judgement's, unless that is of a better version that was tried.
    bool is_best = false;
    int refusals = 0;           ///< How often the agent was started again after one.
    int refusals_in_a_row = 0;  ///< Those of them that still count against it.
    int fresh_starts = 0;       ///< Those of them after which it had no conversation to go on with.

    bool was_cut_short() const {
      return report.outcome.end == sandbox::Outcome::End::stopped ||
             report.traffic.request_failure.kind != agents::RequestFailure::Kind::none;
    }
  };

  const fs::path& folder() const { return folder_->path(); }

  // attempt.cpp: which rounds are played.
  void begin_or_take_up();
  sandbox::Verdict verdict_or_failure();
  void mark_interrupted();
  Progress progress();
  sandbox::Verdict work();
  agents::GatewayHooks hooks();
  sandbox::Verdict make_right(agents::Agent& agent);
  std::optional<std::string> find_outage(const Round& round);
  void make_fast(agents::Agent& agent);
  std::string speed_feedback(const Round& round) const;
  std::optional<Ending> ending();
  bool may_go_on();

  // attempt_round.cpp: one round.
  Round play(agents::Agent& agent, agents::RoundGoal goal, agents::Profile::Values values);
  bool salvage(Round& round);
  Round keep(Round round);
  bool try_after_refusal(agents::Agent& agent, Round& round);
  bool wait_out(const agents::Traffic& traffic);
  bool must_wait_for_provider(const Round& round);
  std::string describe_end(const agents::RoundReport& report);

  // attempt_judging.cpp: cards and verdicts.
  std::shared_ptr<sandbox::Lease> lease(const std::stop_token& stop);
  bool pinned_device_is_unhealthy(const std::stop_token& stop);
  int device_for_agent(const std::stop_token& stop);
  Judgement judge(const fs::path& sources, const sandbox::Judge::Options& options, Trigger trigger,
                  const std::string& what, const std::stop_token& stop);
  agents::TryAnswer answer_try(const agents::TryRequest& request, const std::stop_token& stop);
  void judge_round(Round& round);
  Judgement judge_again(const sandbox::Candidate& sources, Trigger trigger, const std::string& what,
                        const std::stop_token& stop);
  void time_like_the_best(Judgement& judgement, const std::stop_token& stop);

  const AttemptTools& tools_;
  PlannedOperator op_;
  int sample_;
  AttemptEvents events_;
  agents::AttemptTraffic traffic_;
  FailureDiagnoser diagnoser_;
  std::stop_source stop_;
  std::stop_source agent_stop_;
  std::mutex mutex_;
  std::optional<Ending> ending_;  ///< Guarded by the mutex.
  Progress progress_;             ///< Likewise. Its time is what was used before `agent_started_`.
  std::optional<std::chrono::steady_clock::time_point> agent_started_;
  const agents::Agent* agent_ = nullptr;
  bool has_earlier_work_ = false;                   ///< From before an interruption.
  bool is_taken_up_ = false;                        ///< Until its first round after that.
  std::vector<sandbox::Verdict> earlier_verdicts_;  ///< Of the rounds before that.
  int64_t began_ms_ = base::now_ms();               ///< When the latest round did.
  std::shared_ptr<sandbox::Lease> pinned_;
  Result result_;
  std::unique_ptr<AttemptFolder> folder_;
  int round_ = 0;
  std::optional<Judgement> best_;
  std::optional<Judgement> best_try_;  ///< Of this round.
  int request_failures_in_a_row_ = 0;
  std::chrono::steady_clock::time_point first_request_failure_;
};

}  // namespace opsmith::daemon
