#pragma once

#include <map>
#include <mutex>

#include "agents/gateway/account.hpp"
#include "agents/gateway/model_request.hpp"
#include "agents/gateway/repetition.hpp"
#include "agents/gateway/vitals.hpp"
#include "agents/providers/pool.hpp"

namespace opsmith::agents {

/// What the gateway keeps for one attempt, over all its rounds.
struct Tab {
  Tab(Pool& pool, const Budget& budget, Account& campaigns) : residence(pool), account(budget), campaign(campaigns) {}

  Pool::Residence residence;
  Account account;
  Account& campaign;
  Vitals vitals;
  std::mutex mutex;
  /// By endpoint and sub-agent. Guarded by the mutex.
  std::map<std::pair<std::string, std::string>, Memory> memories;
  std::map<std::string, Repetition> repetitions;  ///< By sub-agent. Likewise.
};

}  // namespace opsmith::agents
