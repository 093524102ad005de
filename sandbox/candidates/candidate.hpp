#pragma once

#include <map>
#include <string>

#include "base/files.hpp"

namespace opsmith::sandbox {

inline constexpr const char* kModelFile = "model_new_ascendc.py";

/// A submission's sources by relative path: its model's file, the sources under `kernel/`, and what they load.
using Candidate = std::map<std::string, std::string>;

enum class Language {
  ascendc,  ///< With or without catlass.
  triton,
  tilelang,
  pytorch,  ///< Says that it has no kernel of its own. Only a solution.json can; no agent's candidate does.
};

/// Also the name of its Python package, where it has one.
std::string name_of(Language language);

/// One that agents can be asked to write: AscendC, which is the default, or Triton. Throws for any other.
Language parse_task_language(const std::string& name);

/// Whether a file of this name may be part of a candidate.
bool is_source(const fs::path& path);

/// Throws a Rejection for more than 256 files, 16 MiB or 8 levels.
void require_small(const Candidate& candidate);

/// Safe on a folder that an agent is writing to. Build products are left behind, so nothing prebuilt is ever run.
/// Throws a Rejection for links, special files, and more than 256 files, 16 MiB or 8 levels.
Candidate read_candidate(const fs::path& folder);

void write_candidate(const Candidate& candidate, const fs::path& folder);

}  // namespace opsmith::sandbox
