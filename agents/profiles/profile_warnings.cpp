#include <re2/re2.h>

#include <algorithm>

#include "agents/profiles/profile.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace opsmith::agents {
namespace {

/// Not parsed as YAML: an unquoted colon in a description is common, and Claude Code accepts it.
std::string front_matter(const fs::path& file) {
  static const RE2 kBetweenRules(R"((?s)\A\s*---[ \t]*(\n.*?\n)---)");
  std::string matter;
  // A hosted project's files are Claude Code's to read, so one that is not UTF-8 stops nothing here.
  RE2::PartialMatch(base::printable(base::without_bom(base::read_file(file, 64 * base::kMiB))), kBetweenRules, &matter);
  return matter;
}

bool has_tools_as_a_map(const fs::path& file) {
  static const RE2 kMap(R"(\n["']?tools["']?[ \t]*:(?:\s*\{|(?:[ \t]*(?:#.*)?\n)+[ \t]+["']?\w[\w-]*["']?[ \t]*:\s))");
  return RE2::PartialMatch(front_matter(file), kMap);
}

std::vector<fs::path> markdown_under(const fs::path& folder) {
  constexpr int kDeepest = 4;
  constexpr auto kOptions =
      fs::directory_options::follow_directory_symlink | fs::directory_options::skip_permission_denied;
  std::vector<fs::path> files;
  std::error_code absent;
  for (fs::recursive_directory_iterator entry(folder, kOptions, absent), end; entry != end; entry.increment(absent)) {
    if (entry.depth() >= kDeepest) entry.disable_recursion_pending();
    if (base::lower_case(entry->path().extension()) == ".md" && ::access(entry->path().c_str(), R_OK) == 0 &&
        entry->is_regular_file(absent)) {
      files.push_back(entry->path());
    }
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace

std::vector<std::string> profile_warnings(const fs::path& folder) {
  std::vector<std::string> warnings;
  for (const fs::path& file : markdown_under(folder / "agents")) {
    if (!has_tools_as_a_map(file)) continue;
    warnings.push_back(fmt::format(
        "{} gives its tools as a map, which leaves that agent with none in Claude Code; write a list, as in "
        "'tools: Read, Write, Edit, Bash'",
        file.native()));
  }
  const fs::path skills = folder / "skills";
  for (const fs::path& file : markdown_under(skills)) {
    const fs::path first = *file.lexically_relative(skills).begin();
    const bool is_meant_as_a_skill = base::lower_case(file.filename()) == "skill.md" ||
                                     (file.parent_path() == skills && !front_matter(file).empty());
    std::error_code not_a_folder;
    if (is_meant_as_a_skill && !fs::exists(skills / first / "SKILL.md", not_a_folder))
      warnings.push_back(fmt::format("{} will not be loaded; a skill must be skills/<name>/SKILL.md", file.native()));
  }
  return warnings;
}

}  // namespace opsmith::agents
