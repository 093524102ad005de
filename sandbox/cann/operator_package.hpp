// An operator project's op_host/ and op_kernel/, built by the toolkit's own rules into a package of custom operators.
#pragma once

#include "sandbox/candidates/layout.hpp"
#include "sandbox/cann/toolkit.hpp"
#include "sandbox/execution/execution_context.hpp"

namespace opsmith::sandbox {

/// `folder` holds the sources, and gets the package as `package/`. Throws a Rejection with the tools' words.
void build_operator_package(const ExecutionContext& execution, const Toolkit& toolkit, const std::string& soc,
                            const Candidate& candidate, const Layout& layout, const fs::path& folder,
                            const std::stop_token& stop);

/// Copies it to where the worker has the runtime look for it.
void install_operator_package(const fs::path& folder, const fs::path& tree);

}  // namespace opsmith::sandbox
