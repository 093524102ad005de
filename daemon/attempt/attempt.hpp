#pragma once

#include "base/log.hpp"
#include "daemon/attempt/attempt_judge.hpp"
#include "daemon/attempt/attempt_policy.hpp"

namespace opsmith::daemon {

/// One agent's work on one operator. It performs the actions of an `AttemptPolicy`, and tells that how they went.
class Attempt {
 public:
  using Limit = AttemptPolicy::Limit;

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
  using Judgement = AttemptPolicy::Judgement;

  void start_or_resume();
  void perform_actions();
  /// Calls one of the policy's events, with the conditions of this moment.
  template <typename Event, typename... Values>
  void tell_policy(Event event, Values&&... values);
  void set_up_agent(std::optional<agents::Agent>& agent);
  agents::RoundReport run_agent(agents::Agent& agent, AttemptPolicy::RunAgent how);
  void wait_for_provider();
  void save_round();
  void on_request_failure(const agents::RequestFailure& failure);
  agents::TryAnswer answer_try(const agents::TryRequest& request, const std::stop_token& stop);
  Judgement timed_like_the_best(Judgement judgement, const std::stop_token& stop);
  Progress progress();
  Store& store() const { return tools_.output.store(); }
  fs::path workspace() const { return agents::Agent::workspace_in(folder_->path()); }

  const AttemptTools& tools_;
  Task task_;
  AttemptEvents events_;
  agents::AttemptTraffic traffic_;
  AttemptPolicy policy_;  ///< The gateway's threads use it only while the attempt's own waits for the agent.
  const AttemptPolicy::Round& round_ = policy_.round();
  AttemptJudge judge_{tools_, task_.op, events_, round_.number};
  Result result_;
  std::unique_ptr<AttemptFolder> folder_;
  std::stop_source stop_, agent_stop_;
  int64_t round_began_ms_ = base::now_ms();
  std::optional<AttemptPolicy::TimePoint> agent_started_;
  std::mutex mutex_;  ///< Guards the rest.
  std::optional<AttemptPolicy::EndAgent> limit_;
  Progress progress_;  ///< Its time is what was used before `agent_started_`.
  base::LogContext log_context_{.op = task_.op.key};
};

}  // namespace opsmith::daemon
