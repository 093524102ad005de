#pragma once

#include <map>
#include <mutex>

#include "agents/gateway/account.hpp"
#include "agents/gateway/activity_monitor.hpp"
#include "agents/gateway/repetition.hpp"
#include "agents/gateway/transfer.hpp"
#include "agents/providers/pool.hpp"
#include "base/log.hpp"

namespace opsmith::agents {

/// What the gateway keeps for one attempt, over all its rounds.
struct AttemptTraffic {
  AttemptTraffic(Pool& pool, const Budget& budget, Account& campaigns)
      : affinity(pool), account(budget), campaign(campaigns) {}

  Pool::Affinity affinity;
  Account account;
  Account& campaign;
  ActivityMonitor activity;
  base::LogContext log_context;  ///< For the threads that serve its requests. Set before the first.
  std::mutex mutex;
  /// By endpoint and sub-agent. Guarded by the mutex.
  std::map<std::pair<std::string, std::string>, EndpointQuirks> quirks;
  std::map<std::string, RepetitionDetector> repetitions;  ///< By sub-agent. Likewise.
};

}  // namespace opsmith::agents
