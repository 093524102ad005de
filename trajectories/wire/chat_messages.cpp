#include "trajectories/wire/chat_messages.hpp"

#include "base/text.hpp"
#include "trajectories/samples/python_json.hpp"

namespace opsmith::trajectories {

using base::text_member;

Json text_block(std::string text) {
  return {{"type", "text"}, {"text", std::move(text)}};
}

std::string joined_blocks(const Json& content, const char* type) {
  if (content.is_string()) return std::string_view(type) == "text" ? content.get<std::string>() : "";
  std::vector<std::string> parts;
  for (const Json& block : content) {
    if (text_member(block, "type") == type) parts.push_back(text_member(block, type));
  }
  return base::join(parts, "\n");
}

std::string tool_result_text(const Json& content) {
  if (content.is_string()) return content.get<std::string>();
  std::vector<std::string> parts;
  for (const Json& block : content) {
    const std::string type = text_member(block, "type");
    parts.push_back(type == "text" ? text_member(block, "text") : type == "image" ? "[image]" : python_json(block));
  }
  return base::join(parts, "\n");
}

}  // namespace opsmith::trajectories
