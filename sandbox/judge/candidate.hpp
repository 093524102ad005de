#pragma once

#include <map>
#include <string>

#include "base/files.hpp"

namespace opsmith::sandbox {

inline constexpr const char* kModelFile = "model_new_ascendc.py";

/// A submission's sources by relative path: `model_new_ascendc.py`, and the source files under `kernel/`.
using Candidate = std::map<std::string, std::string>;

/// Safe on a folder that an agent is writing to. Build products are left behind, so nothing prebuilt is ever run.
/// Throws a Rejection for links, special files, and more than 256 files, 16 MiB or 8 levels.
Candidate read_candidate(const fs::path& folder);

void write_candidate(const Candidate& candidate, const fs::path& folder);

}  // namespace opsmith::sandbox
