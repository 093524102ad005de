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

const std::map<fs::path, std::string_view> kReplacementScripts{
    {"evaluate_ascendc.sh",
     "#!/usr/bin/env bash\n"
     "if opsmith try; then echo 'Result: pass'; else echo 'Result: fail'; exit 1; fi\n"},
    {"verification_ascendc.py",
     "#!/usr/bin/env python3\n"
     "import subprocess, sys\n"
     "failed = subprocess.call(['opsmith', 'try']) != 0\n"
     "print('Result: fail' if failed else 'Result: pass')\n"
     "sys.exit(failed)\n"},
    {"build_ascendc.py",
     "#!/usr/bin/env python3\n"
     "print('Nothing is built here: evaluate_ascendc.sh and verification_ascendc.py build the kernel as they check "
     "it.')\n"},
    {"kernel-verifier/scripts/verify.py",
     "#!/usr/bin/env python3\n"
     "import os, subprocess, sys\n"
     "print('The cards are shared, so opsmith try checks {OPSMITH_WORKSPACE}/{OPSMITH_OPERATOR}_generated.py. Save '\n"
     "      'your code there first. No verify_result.json is written.'.format(**os.environ), flush=True)\n"
     "sys.exit(subprocess.call(['opsmith', 'try']) != 0)\n"},
    {"evaluate_tilelang.sh",
     "#!/usr/bin/env bash\n"
     "echo 'TileLang cannot be run here, because the cards are shared. Go on to AscendC.'\n"
     "exit 1\n"},
};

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
  for (const fs::path& name : list_files(*this)) {
    std::string content = base::read_file(folder / name, kMaxBytes);
    if (name == ".claude/settings.json" || name == ".claude/settings.local.json")
      content = settings_without_keys(content, name);
    for (const auto& [script, replacement] : kReplacementScripts) {
      if (shares_cards && ('/' + name.native()).ends_with('/' + script.native())) content = replacement;
    }
    if (provider.without_secrets(content) != content) continue;
    base::write_file(target / name, content);
    fs::permissions(target / name, fs::status(folder / name).permissions() & fs::perms::owner_exec,
                    fs::perm_options::add);
  }
}

}  // namespace opsmith::agents
