#include <array>

#include "base/text.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/subcommands.hpp"
#include "sandbox/installation.hpp"
#include "skills/installer.hpp"

namespace opsmith::daemon {
namespace {

fs::path shipped_skills() {
  return sandbox::Installation::locate().skills();
}

void add_skills_folder(Flags& flags) {
  flags.value("--to", "DIR", "A .claude folder or a profile (default: CLAUDE_CONFIG_DIR, else ~/.claude)");
}

fs::path skills_folder(const Flags& flags) {
  const std::string configured = base::environment_variable("CLAUDE_CONFIG_DIR");
  if (!flags.has("--to") && configured.empty() && base::environment_variable("HOME").empty())
    throw base::Error("HOME is not set; give --to DIR");
  fs::path folder = typed_path(flags.text("--to", configured.empty() ? "~/.claude" : configured), "--to");
  if (fs::exists(folder) && !fs::is_directory(folder)) throw base::Error("{} is not a folder", folder.native());
  return folder;
}

int list_skills(Flags& flags, Arguments arguments) {
  if (!flags.parse(arguments)) return kExitDone;
  for (const auto& [name, description] : skills::list_packs(shipped_skills()))
    fmt::print("{:25}{}\n", name, description.substr(0, description.find(". ")));
  return kExitDone;
}

int install_skills(Flags& flags, Arguments arguments) {
  add_skills_folder(flags);
  flags.toggle("--force", "Also replace skills of the same names that you wrote or edited");
  if (!flags.parse(arguments)) return kExitDone;
  const fs::path folder = skills_folder(flags);
  const skills::Changes changes = skills::install(shipped_skills(), folder, flags.has("--force"));
  fmt::print("Installed {} skills and sub-agents in {}\n", changes.done.size(), folder.native());
  for (const std::string& name : changes.left) fmt::print("Kept your own {}; --force would replace it\n", name);
  if (!base::find_program("opsmith")) print_warning("the skills call opsmith, which is not on your PATH");
  return kExitDone;
}

int uninstall_skills(Flags& flags, Arguments arguments) {
  add_skills_folder(flags);
  if (!flags.parse(arguments)) return kExitDone;
  const fs::path folder = skills_folder(flags);
  const skills::Changes changes = skills::uninstall(folder);
  fmt::print("Removed {} skills and sub-agents from {}\n", changes.done.size(), folder.native());
  for (const std::string& name : changes.left) fmt::print("Kept {}, which you have edited\n", name);
  return kExitDone;
}

int new_skill(Flags& flags, Arguments arguments) {
  flags.value("name", "NAME", "Such as hccl-timeouts");
  flags.value("--description", "TEXT", "What it is for, and when to load it");
  add_skills_folder(flags);
  if (!flags.parse(arguments)) return kExitDone;
  const std::string description = flags.text("--description", "Say what this skill is for, and when to load it.");
  fmt::print("{}\n",
             skills::start_skill(shipped_skills(), skills_folder(flags), flags.required("name"), description).native());
  return kExitDone;
}

}  // namespace

int skills_command(Arguments arguments) {
  static constexpr auto kChoices = std::to_array<Subcommand>({
      {"list", "List the skill packs that ship", list_skills},
      {"install", "Copy the packs and the sub-agents to where Claude Code finds them", install_skills},
      {"uninstall", "Remove what was installed, unless you have edited it", uninstall_skills},
      {"new", "Start a skill of your own from a template", new_skill},
  });
  return run_subcommand("skills", kChoices, arguments);
}

}  // namespace opsmith::daemon
