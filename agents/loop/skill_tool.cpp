#include <yaml-cpp/yaml.h>

#include <map>

#include "agents/loop/tool.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace opsmith::agents {
namespace {

struct Skill {
  fs::path folder;
  std::string description;
  std::string body;
};

Skill read_skill(const fs::path& folder) {
  const std::string text = base::replace_all(base::without_bom(base::read_file(folder / "SKILL.md")), "\r\n", "\n");
  const size_t end = text.find("\n---", 3);
  if (!text.starts_with("---\n") || end == std::string::npos) return {folder, "", text};
  Skill skill{folder, "", std::string(base::trim(std::string_view(text).substr(end + 4)))};
  try {
    skill.description = base::trim(YAML::Load(text.substr(0, end))["description"].as<std::string>(""));
  } catch (const YAML::Exception&) {
    skill.description = base::trim(text.substr(4, end - 3));  // An unquoted colon is common, and still reads well.
  }
  return skill;
}

}  // namespace

Tool skill_tool(const fs::path& folder) {
  std::map<std::string, Skill> skills;
  std::error_code no_skills;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, no_skills)) {
    if (fs::exists(entry.path() / "SKILL.md", no_skills)) skills[entry.path().filename()] = read_skill(entry);
  }
  std::string description = "Loads the instructions of a skill. The skills are:";
  for (const auto& [name, skill] : skills) description += fmt::format("\n- {}: {}", name, skill.description);

  return {"Skill", description, {{"skill", "string", "The skill's name", true}}, [skills](const Json& arguments) {
            const auto found = skills.find(base::text_member(arguments, "skill"));
            if (found == skills.end()) throw base::Error("There is no such skill.");
            return fmt::format("Base directory for this skill: {}\n\n{}", found->second.folder.native(),
                               found->second.body);
          }};
}

}  // namespace opsmith::agents
