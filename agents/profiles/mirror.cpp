#include "agents/profiles/mirror.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "sandbox/jail/private_files.hpp"

namespace opsmith::agents {
namespace {

constexpr size_t kMaxBytes = base::kGiB;
constexpr size_t kMaxFiles = 100'000;

/// By the ends of the paths that they replace, such as "/build_ascendc.py".
std::map<std::string, std::string> read_replacements(const fs::path& folder) {
  std::map<std::string, std::string> scripts;
  if (folder.empty()) return scripts;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file())
      scripts['/' + entry.path().lexically_relative(folder).native()] = base::read_file(entry);
  }
  return scripts;
}

/// Relative paths. Links are followed, since skills are often linked into `.claude`, and their targets are not in a
/// jail.
std::vector<fs::path> list_files(const HostedProject& project) {
  std::vector<fs::path> files;
  size_t bytes = 0;
  size_t entries = 0;
  // Under a strict umask all files are closed, and that says nothing of any.
  std::error_code absent;
  const bool modes_are_meaningful = !sandbox::is_private(fs::status(project.folder / ".claude/CLAUDE.md", absent));
  constexpr auto kOptions =
      fs::directory_options::follow_directory_symlink | fs::directory_options::skip_permission_denied;
  for (fs::recursive_directory_iterator entry(project.folder, kOptions), end; entry != end; ++entry) {
    const std::string name = entry->path().filename();
    std::error_code broken;
    const fs::path real = fs::canonical(entry->path(), broken);
    const bool is_closed = modes_are_meaningful && !base::is_within(entry->path(), project.folder / ".claude") &&
                           sandbox::is_private(entry->status(absent));
    const bool is_private =
        is_closed || name == ".git" || name == ".ssh" || name == ".credentials.json" || name.starts_with(".env");
    const bool is_loop = entry->is_symlink() && base::is_within(fs::canonical(entry->path().parent_path()), real);
    if (broken || is_private || is_loop || name == "__pycache__" || name == ".opsmith" ||
        std::find(project.left_out.begin(), project.left_out.end(), real) != project.left_out.end()) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file() && ::access(real.c_str(), R_OK) == 0) {
      files.push_back(entry->path().lexically_relative(project.folder));
      bytes += entry->file_size();
    }
    if (bytes > kMaxBytes || ++entries > kMaxFiles) {
      throw base::Error(
          "{} has a .claude/CLAUDE.md, so each agent gets a copy of it, but it holds over 1 GiB or {} files; "
          "run from a smaller folder, or give --profile",
          project.folder.native(), kMaxFiles);
    }
  }
  return files;
}

std::string settings_without_keys(const std::string& text, const fs::path& name) {
  static const RE2 kLeadsElsewhere(
      "(?i)ANTHROPIC_(BASE_URL|UNIX_SOCKET|CUSTOM_HEADERS|MODEL)|CLAUDE_CODE_USE_.*|.*(KEY|TOKEN|SECRET|PASSWORD|"
      "PROXY)");
  if (base::trim(base::without_bom(text)).empty()) return "{}";
  Json settings = base::parse_json(text, name.native());
  if (!settings.is_object()) return "{}";
  settings.erase("apiKeyHelper");
  Json kept = Json::object();
  for (const auto& [variable, value] : base::member(settings, "env").items()) {
    if (!RE2::FullMatch(variable, kLeadsElsewhere)) kept[variable] = value;
  }
  settings["env"] = kept;
  return base::dump(settings, 2);
}

}  // namespace

void HostedProject::require_small() const {
  list_files(*this);
}

void HostedProject::mirror_into(const fs::path& target, const Provider& provider) const {
  const std::map<std::string, std::string> scripts = read_replacements(replacements);
  for (const fs::path& name : list_files(*this)) {
    std::string content = base::read_file(folder / name, kMaxBytes);
    if (name == ".claude/settings.json" || name == ".claude/settings.local.json")
      content = settings_without_keys(content, name);
    for (const auto& [ending, replacement] : scripts) {
      if (('/' + name.native()).ends_with(ending)) content = replacement;
    }
    if (provider.without_secrets(content) != content) continue;
    base::write_file(target / name, content);
    fs::permissions(target / name, fs::status(folder / name).permissions() & fs::perms::owner_exec,
                    fs::perm_options::add);
  }
}

}  // namespace opsmith::agents
