#include "agents/profiles/layout_values.hpp"

#include <fmt/core.h>

#include <set>
#include <vector>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "sandbox/installation.hpp"

namespace opsmith::agents {
namespace {

/// With its heading, and up to the next one.
std::string section_of_skill(const std::string& skill, const std::string& heading) {
  const std::string text = Profile().skill_text(skill);
  const size_t start = text.find("## " + heading + "\n");
  if (start == std::string::npos) throw base::Error("the skill {} lacks its section '{}'", skill, heading);
  return std::string(base::trim(text.substr(start, text.find("\n## ", start) - start)));
}

std::string folder_as_an_answer(const fs::path& folder) {
  std::set<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file() && entry.path().extension() != ".pyc") files.insert(entry.path());
  }
  std::vector<std::string> blocks;
  blocks.reserve(files.size());
  for (const fs::path& file : files) {
    blocks.push_back(fmt::format("{}\n```{}\n{}\n```", file.lexically_relative(folder).native(),
                                 file.extension() == ".py" ? "python" : "cpp", base::trim(base::read_file(file))));
  }
  return base::join(blocks, "\n\n");
}

}  // namespace

Profile::Values layout_values(const std::string& layout) {
  const sandbox::Installation installation = sandbox::Installation::locate();
  const std::string text(base::trim(base::read_file(installation.default_profile() / "layouts" / (layout + ".md"))));
  const std::string skill = layout == "rtc" ? "ascendc-rtc" : "ascendc-kernel";
  std::vector<std::string> rules{section_of_skill("ascendc-kernel", "The machine"),
                                 section_of_skill("ascendc-kernel", "Rules that most failures break")};
  if (layout == "rtc")
    rules.insert(rules.end(), {section_of_skill(skill, "Kernels"), section_of_skill(skill, "Launching")});
  return {{"layout", text},
          {"files", text.substr(0, text.rfind("```") + 3)},
          {"hardware_rules", base::join(rules, "\n\n")},
          {"api_sheet", Profile().skill_text("ascendc-api")},
          {"example_answer", folder_as_an_answer(installation.skill_packs() / skill / "example")}};
}

}  // namespace opsmith::agents
