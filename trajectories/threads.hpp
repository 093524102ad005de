#pragma once

#include <string>
#include <vector>

#include "trajectories/recording.hpp"

namespace opsmith::trajectories {

/// One agent's or sub-agent's conversation.
struct Thread {
  std::string session;
  bool is_sub_agent = false;
  std::string agent_type;
  /// The last exchange before each compaction, then the last of all. Each holds its segment's whole history.
  std::vector<int64_t> segment_tips;
};

/// Groups exchanges by their callers, in the order in which the threads started. Side requests belong to none.
std::vector<Thread> find_threads(const std::vector<ExchangeSummary>& exchanges);

}  // namespace opsmith::trajectories
