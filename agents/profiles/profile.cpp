#include "agents/profiles/profile.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace opsmith::agents {
namespace {

constexpr size_t kMaxProfileBytes = 64 * base::kMiB;
constexpr size_t kMaxPromptBytes = 32 * base::kKiB;  // A prompt travels as one argument.

std::string read_text(const fs::path& file, size_t limit) {
  return base::replace_all(base::without_bom(base::read_file(file, limit)), "\r\n", "\n");
}

}  // namespace

Profile Profile::load_prompts(const fs::path& folder, const fs::path& fallback) {
  const auto read_prompt = [&](const char* name) {
    return std::string(base::trim(read_text((fs::exists(folder / name) ? folder : fallback) / name, kMaxPromptBytes)));
  };
  return {"", read_prompt("task.md"), read_prompt("retry.md"), read_prompt("optimize.md"), {}};
}

Profile Profile::load(const fs::path& folder, const fs::path& fallback) {
  Profile profile = load_prompts(folder, fallback);
  profile.instructions = read_text(folder / "CLAUDE.md", base::kMiB);
  size_t bytes = 0;
  for (const char* part : {"skills", "agents", "rules"}) {
    if (!fs::is_directory(folder / part)) continue;
    for (const auto& entry :
         fs::recursive_directory_iterator(folder / part, fs::directory_options::follow_directory_symlink)) {
      if (!entry.is_regular_file()) continue;
      bytes +=
          (profile.files[entry.path().lexically_relative(folder)] = base::read_file(entry, kMaxProfileBytes)).size();
      if (bytes > kMaxProfileBytes)
        throw base::Error("{} holds more than {} MiB", folder.native(), kMaxProfileBytes / base::kMiB);
    }
  }
  return profile;
}

void Profile::install(const fs::path& folder, const Values& values) const {
  base::write_file(folder / "CLAUDE.md", base::fill_template(instructions, values));
  for (const auto& [path, content] : files) {
    base::write_file(folder / path, content);
    if (content.starts_with("#!")) fs::permissions(folder / path, fs::perms::owner_exec, fs::perm_options::add);
  }
}

}  // namespace opsmith::agents
