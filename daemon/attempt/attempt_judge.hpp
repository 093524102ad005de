#pragma once

#include "daemon/attempt/attempt_tools.hpp"
#include "daemon/attempt/failure_diagnoser.hpp"

namespace opsmith::daemon {

/// Leases one attempt's devices, and has its work judged and diagnosed on them. Called from one thread at a time.
class AttemptJudge {
 public:
  using Judgement = sandbox::Judge::Judgement;
  using Trigger = FailureDiagnoser::Trigger;

  /// `round` is the number of the one under way.
  AttemptJudge(const AttemptTools& tools, const PlannedOperator& op, const AttemptEvents& events, const int& round);

  /// Takes the device that a pinned attempt keeps. Later waits for one do not count as the agent's time.
  void prepare(agents::ActivityMonitor& activity, const std::stop_token& stop);
  void release_device() { pinned_.reset(); }
  /// A healthy card, if the agent drives one itself.
  int card_for_agent(const std::stop_token& stop);
  bool has_agents_card_failed(const std::stop_token& stop);

  /// `what` names it to the user.
  Judgement judge(const fs::path& sources, const sandbox::Judge::Options& options, Trigger trigger,
                  const std::string& what, const std::stop_token& stop);
  Judgement judge_again(const sandbox::Candidate& sources, Trigger trigger, const std::string& what,
                        const std::stop_token& stop);

 private:
  std::shared_ptr<sandbox::Lease> lease(const std::stop_token& stop);
  bool quarantine_if_unhealthy(const std::stop_token& stop);

  const AttemptTools& tools_;
  const PlannedOperator& op_;
  const AttemptEvents& events_;
  const int& round_;
  FailureDiagnoser diagnoser_;
  agents::ActivityMonitor* activity_ = nullptr;
  std::shared_ptr<sandbox::Lease> pinned_;
  int agents_card_ = sandbox::Backend::kNoDevice;
};

}  // namespace opsmith::daemon
