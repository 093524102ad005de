#pragma once

#include "daemon/rewards/judgement_queue.hpp"
#include "sandbox/operators/operator.hpp"

namespace opsmith::daemon {

/// What the routes for rewards work with.
struct RewardService {
  JudgementQueue& queue;
  const std::map<std::string, sandbox::Operator>& operators;  ///< By name.
  std::string settings;  ///< A digest of all that decides a reward, apart from the request and the operator.
};

}  // namespace opsmith::daemon
