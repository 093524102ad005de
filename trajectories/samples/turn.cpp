#include "trajectories/samples/turn.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "trajectories/datasets/fast_json.hpp"
#include "trajectories/samples/python_json.hpp"

namespace opsmith::trajectories {
namespace {

/// Valid until the next call.
fast::Found parse_recorded(const std::string& json) {
  thread_local fast::Parser parser(2 * base::kMaxJsonDepth);  // A streamed call's arguments have a limit of their own.
  fast::Found value = parser.parse(json);
  if (value.error() != simdjson::SUCCESS) throw base::Error("a recorded message is damaged");
  return value;
}

/// One line or more for each block that `read` takes.
template <typename Read>
std::string lines_of(const fast::Found& content, const Read& read) {
  std::string text;
  const char* separator = "";
  fast::for_each(content, [&](fast::Value block) {
    const size_t before = text.size();
    read(block, fast::text(block["type"]), text += separator) ? void(separator = "\n") : text.resize(before);
  });
  return text;
}

std::string blocks_of_type(const fast::Found& content, std::string_view wanted) {
  if (content.is_string()) return std::string(wanted == "text" ? fast::text(content) : "");
  return lines_of(content, [&](fast::Value block, std::string_view type, std::string& text) {
    if (type == wanted) text += fast::text(block[wanted]);
    if (type == "image" && wanted == "text") text += "[image]";
    return type == wanted || (type == "image" && wanted == "text");
  });
}

std::string trimmed_blocks(const fast::Found& content, std::string_view type) {
  std::string text = blocks_of_type(content, type);
  const std::string_view kept = base::trim(text);
  if (kept.size() != text.size()) text = std::string(kept);
  return text;
}

std::string result_text(const fast::Found& content) {
  if (content.is_string()) return std::string(fast::text(content));
  return lines_of(content, [](fast::Value block, std::string_view type, std::string& text) {
    if (type == "text" || type == "image") {
      text += type == "text" ? fast::text(block["text"]) : "[image]";
    } else {
      fast::append_python_json(text, block);
    }
    return true;
  });
}

Turn users_turn(const fast::Found& content) {
  Turn turn{Role::user};
  fast::for_each(content, [&](fast::Value block) {
    if (fast::text(block["type"]) != "tool_result") return;
    turn.messages.push_back(
        {Role::tool, result_text(block["content"]), {}, std::string(fast::text(block["tool_use_id"]))});
  });
  std::string text = content.is_string() ? std::string(fast::text(content)) : trimmed_blocks(content, "text");
  if (!text.empty()) turn.messages.push_back({Role::user, std::move(text)});
  return turn;
}

Turn assistants_turn(const fast::Found& content) {
  Message reply{Role::assistant};
  const std::string thinking = trimmed_blocks(content, "thinking");
  std::string text = trimmed_blocks(content, "text");
  if (!thinking.empty()) {
    const std::string_view closing = text.empty() ? "\n</think>" : "\n</think>\n\n";
    reply.content.reserve(thinking.size() + text.size() + 2 * closing.size());
    reply.content.append("<think>\n").append(thinking).append(closing);
  }
  // Some chat templates open the reasoning themselves, so that the model writes only its end.
  if (thinking.empty() && base::contains(text, "\n</think>") && !base::contains(text, "<think>"))
    reply.content = "<think>\n";
  reply.content += text;
  fast::for_each(content, [&](fast::Value block) {
    if (fast::text(block["type"]) != "tool_use") return;
    ToolCall& call = reply.calls.emplace_back(
        ToolCall{std::string(fast::text(block["id"])), std::string(fast::text(block["name"]))});
    block["input"].is_object() ? fast::append_python_json(call.arguments, block["input"].value())
                               : void(call.arguments = "{}");
  });
  Turn turn{Role::assistant,
            {},
            reply.calls.empty() ? std::string(split_reasoning(reply.content).second) : reply.calls[0].id};
  turn.messages.push_back(std::move(reply));
  return turn;
}

}  // namespace

Turn read_turn(const std::string& json) {
  const fast::Found message = parse_recorded(json);
  const std::string_view role = fast::text(message["role"]);
  if (role == "assistant") return assistants_turn(message["content"]);
  if (role != "system") return users_turn(message["content"]);
  return {Role::system, {{Role::system, blocks_of_type(message["content"], "text")}}};
}

void read_envelope(const std::string& json, Message& reply) {
  const fast::Found envelope = parse_recorded(json);
  const fast::Found usage = envelope["usage"];
  if (reply.model.empty()) reply.model = fast::text(envelope["model"]);
  reply.usage = {fast::count(usage["input_tokens"]), fast::count(usage["output_tokens"]),
                 fast::count(usage["cache_read_input_tokens"]), fast::count(usage["cache_creation_input_tokens"])};
}

std::string read_system(const std::string& json) {
  const fast::Found system = parse_recorded(json);
  if (system.is_string()) return std::string(fast::text(system));
  return lines_of(system, [](fast::Value block, std::string_view, std::string& text) {
    const std::string_view part = fast::text(block.is_string() ? fast::Found(fast::Value(block)) : block["text"]);
    text += part;
    return !part.starts_with("x-anthropic-billing-header:");
  });
}

std::string read_tools(const std::string& json) {
  std::string tools = "[";
  fast::for_each(parse_recorded(json), [&](fast::Value tool) {
    tools += tools.size() > 1 ? ", " : "";
    append_quoted(tools += R"({"type": "function", "function": {"name": )", fast::text(tool["name"]));
    append_quoted(tools += R"(, "description": )", fast::text(tool["description"]));
    tools += R"(, "parameters": )";
    tool["input_schema"].is_object() ? fast::append_python_json(tools, tool["input_schema"].value())
                                     : void(tools += R"({"type": "object", "properties": {}})");
    tools += "}}";
  });
  return tools + ']';
}

}  // namespace opsmith::trajectories
