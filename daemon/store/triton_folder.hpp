#pragma once

#include "daemon/store/store.hpp"

namespace opsmith::daemon {

/// With its model in `<operator>_generated.py`, whatever the agent called that file.
sandbox::Candidate named_after(const std::string& operator_name, sandbox::Candidate candidate);

/// Writes what the old Triton script and its agent left beside a kernel: `summary.json`, `report.md` and each round's
/// code. Unless `agent_home` is empty, Claude Code's transcript is copied from there too.
void write_old_triton_files(Store& store, const StoredOperator& op, const fs::path& agent_home, const fs::path& folder);

}  // namespace opsmith::daemon
