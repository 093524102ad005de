#pragma once

#include "daemon/api/catalog.hpp"

namespace opsmith::daemon {

struct Paging {
  size_t offset = 0;
  size_t limit = 0;

  size_t end(size_t total) const { return std::min(total, offset + limit); }
};

// What a campaign's store holds, read through connections of their own. Each throws NotFound.

/// Its row, its verdict, and each attempt with the verdicts of its rounds.
Json operator_history(const Catalog::Entry& entry, const std::string& name);
/// The best candidate's solution.json.
std::string best_solution(const Catalog::Entry& entry, const std::string& name);
Json round_sources(const Catalog::Entry& entry, int64_t attempt, int round);
/// The threads are the attempt's samples, or with `whole` all that was said in it.
Json trajectory_page(const Catalog::Entry& entry, int64_t attempt, size_t thread, bool whole, Paging paging);
/// In the agent_dataset format.
std::string trajectory_file(const Catalog::Entry& entry, int64_t attempt, size_t thread, bool whole);

}  // namespace opsmith::daemon
