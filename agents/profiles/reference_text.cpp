#include "agents/profiles/reference_text.hpp"

#include <fmt/core.h>

#include "base/files.hpp"
#include "base/text.hpp"

namespace opsmith::agents {

std::string as_code_blocks(const std::map<std::string, std::string>& agent_task_files) {
  std::vector<std::string> blocks;
  size_t room_for_documents = 32 * base::kKiB;
  for (const auto& [name, content] : agent_task_files) {
    const bool is_document = name.starts_with("task/");
    const bool is_source = name.ends_with(".py");
    if (is_document && (content.size() + name.size() > room_for_documents || content.find('\0') != std::string::npos))
      continue;
    if (is_document) room_for_documents -= content.size() + name.size();
    const std::string text =
        base::clip(base::trim(base::without_bom(content)), (is_source || is_document ? 40 : 4) * base::kKiB);
    blocks.push_back(fmt::format("{}\n```{}\n{}\n```", name, is_source ? "python" : is_document ? "" : "json", text));
  }
  return base::printable(base::replace_all(base::join(blocks, "\n\n"), "\r\n", "\n"));
}

}  // namespace opsmith::agents
