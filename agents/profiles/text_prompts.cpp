#include "agents/profiles/text_prompts.hpp"

#include "agents/profiles/layout_values.hpp"
#include "agents/profiles/reference_text.hpp"
#include "base/text.hpp"
#include "sandbox/operators/agent_task_files.hpp"

namespace opsmith::agents {

TextPrompts::TextPrompts(const sandbox::Installation& installation, sandbox::Language language)
    : values_(layout_values("pybind")) {
  const fs::path folder = installation.in_language(installation.text_profile(), language);
  profile_ = Profile::load(folder, folder);
}

std::string TextPrompts::system() const {
  return base::fill_template(profile_.instructions, values_);
}

std::string TextPrompts::task(const sandbox::Operator& op) const {
  return base::fill_template(profile_.task,
                             {{"operator", op.name}, {"reference", as_code_blocks(sandbox::agent_task_files(op))}});
}

}  // namespace opsmith::agents
