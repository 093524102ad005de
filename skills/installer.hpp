#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace opsmith::skills {

/// What was done to a folder like `~/.claude`. Paths are relative to it.
struct Changes {
  std::vector<std::string> done;
  std::vector<std::string> left;  ///< Skills and sub-agents that are the user's own, or that they have edited.
};

/// Copies the packs and sub-agents under `shipped`, and records what it wrote. It replaces only its own unedited work,
/// unless `force`, and removes what an earlier version wrote that no longer ships.
Changes install(const fs::path& shipped, const fs::path& folder, bool force);

/// Removes what `install` wrote and nobody has edited since.
Changes uninstall(const fs::path& folder);

/// Starts a skill from the template, and returns its file. Throws if the name is not valid, or is taken.
fs::path start_skill(const fs::path& shipped, const fs::path& folder, const std::string& name,
                     const std::string& description);

/// The description of each pack that ships, by name.
std::map<std::string, std::string> list_packs(const fs::path& shipped);

}  // namespace opsmith::skills
