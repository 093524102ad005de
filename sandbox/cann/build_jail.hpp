#pragma once

#include <string>
#include <vector>

#include "sandbox/cann/toolkit.hpp"
#include "sandbox/execution/execution_context.hpp"

namespace opsmith::sandbox {

/// Runs a build tool in a jail that has the toolkit, the host's compiler and no device, and can write only `folder`.
Outcome run_build_tool(const ExecutionContext& execution, const Toolkit& toolkit,
                       const std::vector<std::string>& arguments, const fs::path& folder, const std::stop_token& stop);

/// Throws if CMake failed to configure, which is no fault of a candidate's.
void require_configured(const Outcome& outcome);

}  // namespace opsmith::sandbox
