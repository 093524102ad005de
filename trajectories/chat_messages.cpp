#include "trajectories/chat_messages.hpp"

#include "base/text.hpp"
#include "trajectories/python_json.hpp"

namespace opsmith::trajectories {
namespace {

using base::member;
using base::text_member;

std::string system_text(const Json& request) {
  std::vector<std::string> parts;
  const Json& system = member(request, "system");
  for (const Json& block : system) {
    const std::string text = block.is_string() ? block.get<std::string>() : text_member(block, "text");
    if (!text.starts_with("x-anthropic-billing-header:")) parts.push_back(text);
  }
  for (const Json& message : base::array_member(request, "messages")) {
    if (text_member(message, "role") != "system") continue;
    if (std::string text = joined_blocks(member(message, "content"), "text"); !text.empty())
      parts.push_back(std::move(text));
  }
  return base::join(parts, "\n");
}

void add_chat_user_turn(OrderedJson& messages, const Json& content) {
  if (content.is_string()) return messages.push_back({{"role", "user"}, {"content", content.get<std::string>()}});
  for (const Json& block : content) {
    if (text_member(block, "type") != "tool_result") continue;
    messages.push_back({{"role", "tool"},
                        {"tool_call_id", text_member(block, "tool_use_id")},
                        {"content", tool_result_text(member(block, "content"))}});
  }
  const std::string text(base::trim(joined_blocks(content, "text")));
  if (!text.empty()) messages.push_back({{"role", "user"}, {"content", text}});
}

void add_assistant_turn(OrderedJson& messages, const Json& content) {
  std::vector<std::string> parts;
  if (const std::string thinking(base::trim(joined_blocks(content, "thinking"))); !thinking.empty()) {
    parts.push_back("<think>\n" + thinking + "\n</think>");
  }
  std::string text(base::trim(joined_blocks(content, "text")));
  // Some chat templates open the reasoning themselves, so that the model writes only its end.
  if (parts.empty() && base::contains(text, "\n</think>") && !base::contains(text, "<think>"))
    text.insert(0, "<think>\n");
  if (!text.empty()) parts.push_back(text);

  OrderedJson message{{"role", "assistant"}, {"content", base::join(parts, "\n\n")}};
  for (const Json& block : content) {
    if (text_member(block, "type") != "tool_use") continue;
    const Json& input = member(block, "input");
    message["tool_calls"].push_back(
        {{"id", text_member(block, "id")},
         {"type", "function"},
         {"function",
          {{"name", text_member(block, "name")}, {"arguments", input.is_null() ? "{}" : python_json(input)}}}});
  }
  messages.push_back(std::move(message));
}

}  // namespace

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

OrderedJson to_chat_messages(const Exchange& exchange) {
  OrderedJson messages = OrderedJson::array();
  if (const std::string system = system_text(exchange.request); !system.empty()) {
    messages.push_back({{"role", "system"}, {"content", system}});
  }
  for (const Json& message : base::array_member(exchange.request, "messages")) {
    const std::string role = text_member(message, "role");
    if (role == "user") add_chat_user_turn(messages, member(message, "content"));
    if (role == "assistant") add_assistant_turn(messages, member(message, "content"));
  }
  if (!exchange.reply.is_null()) add_assistant_turn(messages, member(exchange.reply, "content"));
  return messages;
}

}  // namespace opsmith::trajectories
