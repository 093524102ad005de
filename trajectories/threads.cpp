#include "trajectories/threads.hpp"

#include <map>

namespace opsmith::trajectories {

std::vector<Thread> find_threads(const std::vector<ExchangeSummary>& exchanges) {
  struct Progress {
    size_t thread;
    int64_t message_count;
    bool answered;
  };
  std::vector<Thread> threads;
  std::map<std::pair<std::string, std::string>, Progress> latest;
  for (const ExchangeSummary& exchange : exchanges) {
    const Caller& caller = exchange.caller;
    if (caller.purpose != "main" && caller.purpose != "subagent") continue;
    const auto [entry, is_new] = latest.try_emplace({caller.session, caller.agent}, Progress{threads.size(), 0, false});
    if (is_new) threads.push_back({caller.session, caller.purpose == "subagent", caller.agent_type, {}});

    Progress& progress = entry->second;
    const bool is_retry = !progress.answered && exchange.message_count == progress.message_count;
    const bool compacted = (caller.after_compaction && !is_retry) || exchange.message_count < progress.message_count;
    std::vector<int64_t>& tips = threads[progress.thread].segment_tips;
    if (!is_new && !compacted) tips.pop_back();
    tips.push_back(exchange.id);
    progress = {progress.thread, exchange.message_count, exchange.answered};
  }
  return threads;
}

}  // namespace opsmith::trajectories
