#pragma once

#include <vector>

#include "sandbox/operators/operator.hpp"

namespace opsmith::sandbox {

/// Whether it is named as a benchmark's levels are, such as `level1`.
bool is_level_folder(const fs::path& folder);

/// What lies beside a `.py` operator for its reference to import or read. In a level folder that is everything. Any
/// other may be a home, so there it is what the operator's code imports or names, and what is named after it.
std::vector<fs::path> sibling_files_of(const Operator& op);

}  // namespace opsmith::sandbox
