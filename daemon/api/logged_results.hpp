#pragma once

#include <map>
#include <set>
#include <string>

#include "base/files.hpp"
#include "trajectories/samples/sample.hpp"

namespace opsmith::daemon {

/// The results of those tool calls, by id, as the built-in agent and Claude Code print them into an agent's log. That
/// is before any request carries them, and also if none does. Reads only the log's end; a missing log has none.
std::map<std::string, trajectories::Message> logged_results(const fs::path& log, const std::set<std::string>& calls);

}  // namespace opsmith::daemon
