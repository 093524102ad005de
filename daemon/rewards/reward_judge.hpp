#pragma once

#include "daemon/rewards/judgement_store.hpp"
#include "daemon/rewards/reference_surveys.hpp"
#include "daemon/rewards/reward.hpp"
#include "sandbox/judge/judge.hpp"
#include "skills/diagnosis/diagnosis.hpp"

namespace opsmith::daemon {

/// Has the judge judge one request, and tells the candidate's trouble from the machine's and the operator's.
class RewardJudge {
 public:
  /// Waits for a device, on behalf of a holder of that name.
  using Leases = std::function<std::shared_ptr<sandbox::Lease>(const std::string& holder, const std::stop_token&)>;

  struct Parts {
    const sandbox::Judge& judge;
    const std::map<std::string, sandbox::Operator>& operators;
    Leases leases;
    fs::path scratch;
    std::string secret;  ///< With a group's name, it decides the group's inputs.
    RewardWeights weights;
  };

  /// Reads the known failures once, so that equal mistakes get equal feedback however much campaigns learn meanwhile.
  RewardJudge(Parts parts, skills::KnowledgePaths knowledge);

  /// Called from many threads. Throws only Stopped.
  JudgementResult judge(const JudgementRequest& request, const std::stop_token& stop) const;

 private:
  struct Outcome {
    sandbox::Verdict verdict;
    std::optional<double> reward;
  };

  Outcome judge_once(const JudgementRequest& request, const std::stop_token& stop) const;

  Parts parts_;
  mutable ReferenceSurveys surveys_;
  skills::KnowledgePaths knowledge_;
  skills::Rules rules_;
  skills::Library library_;
};

}  // namespace opsmith::daemon
