#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace opsmith::agents {

/// What an agent is told: a folder laid out like Claude Code's `.claude`. In its texts, `{{name}}` stands for a value.
struct Profile {
  using Values = std::map<std::string, std::string>;

  std::string instructions;  ///< CLAUDE.md
  std::string task;          ///< task.md, the first prompt
  std::string retry;         ///< retry.md, the prompt after a failed verdict
  std::string optimize;      ///< optimize.md, the prompt after a pass
  std::string start;         ///< start.md, which follows task.md if the user gave a kernel
  /// All under skills/, agents/ and rules/, by relative path, with the skill packs that packs.txt names.
  std::map<fs::path, std::string> files;
  std::vector<std::string> warnings;  ///< For the user.

  /// Takes the prompts from `fallback` where `folder` has none. Throws without a CLAUDE.md, or past 64 MiB.
  static Profile load(const fs::path& folder, const fs::path& fallback);

  /// Only the prompts, for a hosted project, which brings the rest.
  static Profile load_prompts(const fs::path& folder, const fs::path& fallback);

  std::set<std::string> skill_names() const;
  /// The body of its skill of that name, or else of the pack that ships.
  std::string skill_text(const std::string& name) const;

  /// Writes the instructions and files into an agent's configuration folder.
  void install(const fs::path& folder, const Values& values) const;
};

/// What in a profile's folder Claude Code would pass over, or misread, without a word.
std::vector<std::string> profile_warnings(const fs::path& folder);

}  // namespace opsmith::agents
