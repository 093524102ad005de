#pragma once

#include "daemon/api/history.hpp"

namespace opsmith::daemon {

// What a campaign's recording holds of an attempt. Each throws NotFound.

/// The threads are the attempt's samples, or with `whole` all that was said in it.
Json trajectory_page(const Catalog::Entry& entry, int64_t attempt, size_t thread, bool whole, Paging paging);
/// In the agent_dataset format.
std::string trajectory_file(const Catalog::Entry& entry, int64_t attempt, size_t thread, bool whole);
/// Each command with `opsmith try` in it, and what the agent was shown.
Json attempt_tries(const Catalog::Entry& entry, int64_t attempt);

}  // namespace opsmith::daemon
