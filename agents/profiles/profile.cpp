#include "agents/profiles/profile.hpp"

#include <fnmatch.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "sandbox/installation.hpp"

namespace opsmith::agents {
namespace {

constexpr size_t kMaxProfileBytes = 64 * base::kMiB;
constexpr size_t kMaxPromptBytes = 32 * base::kKiB;  // A prompt travels as one argument.

/// Copies the files under `from` into a profile, and returns their size.
size_t add_files(Profile& profile, const fs::path& from, const fs::path& to, size_t room) {
  size_t bytes = 0;
  if (!fs::is_directory(from)) return bytes;
  for (const auto& entry : fs::recursive_directory_iterator(from, fs::directory_options::follow_directory_symlink)) {
    if (!entry.is_regular_file()) continue;
    std::string& content = profile.files[to / entry.path().lexically_relative(from)];
    content = entry.path().extension() == ".md" ? base::read_text_file(entry, kMaxProfileBytes)
                                                : base::read_file(entry, kMaxProfileBytes);
    bytes += content.size();
    if (bytes > room)
      throw base::Error("{} holds more than {} MiB", from.parent_path().native(), kMaxProfileBytes / base::kMiB);
  }
  return bytes;
}

/// Each line names packs that ship, and may have wildcards. A skill of the profile's own goes before a pack.
void add_packs(Profile& profile, const fs::path& list) {
  const fs::path packs = sandbox::Installation::locate().skill_packs();
  const std::set<std::string> own = profile.skill_names();
  for (const std::string& line : base::split(base::read_text_file(list, base::kMiB), '\n')) {
    const std::string wanted(base::trim(line.substr(0, line.find('#'))));
    bool is_found = wanted.empty();
    for (const fs::directory_entry& pack : fs::directory_iterator(packs)) {
      const std::string name = pack.path().filename();
      if (::fnmatch(wanted.c_str(), name.c_str(), FNM_CASEFOLD) != 0) continue;
      is_found = true;
      if (!own.contains(name)) add_files(profile, pack, fs::path("skills") / name, kMaxProfileBytes);
    }
    if (!is_found) throw base::Error("{}: no skill pack is named '{}'; see opsmith skills list", list.native(), wanted);
  }
}

}  // namespace

Profile Profile::load_prompts(const fs::path& folder, const fs::path& fallback) {
  const auto read_prompt = [&](const char* name) {
    return std::string(
        base::trim(base::read_text_file((fs::exists(folder / name) ? folder : fallback) / name, kMaxPromptBytes)));
  };
  return {"", read_prompt("task.md"), read_prompt("retry.md"), read_prompt("optimize.md"), read_prompt("start.md"), {}};
}

Profile Profile::load(const fs::path& folder, const fs::path& fallback) {
  Profile profile = load_prompts(folder, fallback);
  profile.instructions = base::read_text_file(folder / "CLAUDE.md", base::kMiB);
  size_t room = kMaxProfileBytes;
  for (const char* part : {"skills", "agents", "rules"}) room -= add_files(profile, folder / part, part, room);
  if (fs::exists(folder / "packs.txt")) add_packs(profile, folder / "packs.txt");
  return profile;
}

std::set<std::string> Profile::skill_names() const {
  std::set<std::string> names;
  for (const auto& [path, content] : files) {
    if (path.filename() == "SKILL.md" && path.parent_path().parent_path() == "skills")
      names.insert(path.parent_path().filename());
  }
  return names;
}

std::string Profile::skill_text(const std::string& name) const {
  const auto own = files.find(fs::path("skills") / name / "SKILL.md");
  const std::string text = own != files.end()
                               ? own->second
                               : base::read_file(sandbox::Installation::locate().skill_packs() / name / "SKILL.md");
  const std::string_view rule = "\n---\n";
  const size_t end = text.starts_with("---") ? text.find(rule) : std::string::npos;
  return base::clip(base::trim(end == std::string::npos ? text : text.substr(end + rule.size())), kMaxPromptBytes / 2);
}

void Profile::install(const fs::path& folder, const Values& values) const {
  base::write_file(folder / "CLAUDE.md", base::fill_template(instructions, values));
  for (const auto& [path, content] : files) {
    base::write_file(folder / path, content);
    if (content.starts_with("#!")) fs::permissions(folder / path, fs::perms::owner_exec, fs::perm_options::add);
  }
}

}  // namespace opsmith::agents
