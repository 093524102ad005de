#include "trajectories/wire/openai_request.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "trajectories/samples/python_json.hpp"
#include "trajectories/wire/chat_messages.hpp"
#include "trajectories/wire/provider_fields.hpp"

namespace opsmith::trajectories {
namespace {

using base::array_member;
using base::member;
using base::text_member;

void copy_members(const Json& from, Json& to, std::initializer_list<std::pair<const char*, const char*>> names) {
  for (const auto& [old_name, new_name] : names) {
    if (const Json& value = member(from, old_name); !value.is_null()) to[new_name] = value;
  }
}

// Many chat templates refuse a system message after the first, and two user messages in a row.
void add_user_text(Json& messages, const std::string& text) {
  if (text.empty()) return;
  if (!messages.empty() && messages.back()["role"] == "user" && messages.back()["content"].is_string()) {
    messages.back()["content"].get_ref<std::string&>().append("\n\n").append(text);
  } else {
    messages.push_back({{"role", "user"}, {"content", text}});
  }
}

void add_user_turn(Json& messages, const Json& content) {
  Json images = Json::array();
  for (const Json& block : content) {
    const std::string type = text_member(block, "type");
    if (type == "tool_result") {
      messages.push_back({{"role", "tool"},
                          {"tool_call_id", text_member(block, "tool_use_id")},
                          {"content", tool_result_text(member(block, "content"))}});
    } else if (type == "image") {
      const Json& source = member(block, "source");
      const std::string url =
          source.contains("url")
              ? text_member(source, "url")
              : fmt::format("data:{};base64,{}", text_member(source, "media_type"), text_member(source, "data"));
      images.push_back({{"type", "image_url"}, {"image_url", {{"url", url}}}});
    }
  }
  if (images.empty()) return add_user_text(messages, joined_blocks(content, "text"));
  images.push_back(text_block(joined_blocks(content, "text")));
  messages.push_back({{"role", "user"}, {"content", std::move(images)}});
}

void add_chat_tools(const Json& request, Json& chat) {
  for (const Json& tool : array_member(request, "tools")) {
    if (!tool.contains("input_schema")) continue;  // One that Anthropic's servers would run.
    Json function;
    copy_members(tool, function, {{"name", "name"}, {"description", "description"}, {"input_schema", "parameters"}});
    chat["tools"].push_back({{"type", "function"}, {"function", std::move(function)}});
  }
  if (!chat.contains("tools")) return;
  const Json& choice = member(request, "tool_choice");
  const std::string type = text_member(choice, "type");
  if (type == "any" || type == "none") chat["tool_choice"] = type == "any" ? "required" : "none";
  if (type == "tool") chat["tool_choice"] = {{"type", "function"}, {"function", {{"name", member(choice, "name")}}}};
}

Json blocks_of_parts(const Json& content) {
  Json blocks = Json::array();
  for (const Json& part : content) {
    const std::string text = part.is_string() ? part.get<std::string>() : text_member(part, "text");
    const std::string url = text_member(member(part, "image_url"), "url");
    if (!text.empty()) blocks.push_back(text_block(text));
    if (url.empty()) continue;
    const size_t end = url.starts_with("data:") ? url.find(";base64,") : std::string::npos;
    blocks.push_back({{"type", "image"},
                      {"source", end == std::string::npos ? Json{{"type", "url"}, {"url", url}}
                                                          : Json{{"type", "base64"},
                                                                 {"media_type", url.substr(5, end - 5)},
                                                                 {"data", url.substr(end + 8)}}}});
  }
  return blocks;
}

Json object_in(const Json& arguments) {
  try {
    Json input = arguments.is_string() ? base::parse_json(arguments.get<std::string>(), "arguments") : arguments;
    return input.is_object() ? input : Json::object();
  } catch (const base::Error&) {
    return Json::object();
  }
}

Json blocks_of_turn(const Json& message) {
  Json blocks = blocks_of_parts(member(message, "content"));
  const Json& signed_blocks = array_member(message, "thinking_blocks");
  blocks.insert(blocks.begin(), signed_blocks.begin(), signed_blocks.end());
  for (const char* field : kReasoningFields) {
    if (!signed_blocks.empty() || text_member(message, field).empty()) continue;
    blocks.insert(blocks.begin(), Json{{"type", "thinking"},
                                       {"thinking", member(message, field)},
                                       {"signature", std::string(kReasoningSignature) + field}});
    break;
  }
  for (const Json& call : array_member(message, "tool_calls")) {
    const Json& function = member(call, "function");
    blocks.push_back({{"type", "tool_use"},
                      {"id", text_member(call, "id")},
                      {"name", text_member(function, "name")},
                      {"input", object_in(member(function, "arguments"))}});
  }
  return blocks;
}

void add_blocks(Json& messages, const char* role, const Json& blocks) {
  if (blocks.empty()) return;
  if (messages.empty() || messages.back()["role"] != role) messages.push_back({{"role", role}});
  for (const Json& block : blocks) messages.back()["content"].push_back(block);
}

void add_messages_tools(const Json& chat, Json& request) {
  for (const Json& tool : array_member(chat, "tools")) {
    Json definition{{"input_schema", {{"type", "object"}}}};
    copy_members(member(tool, "function"), definition,
                 {{"name", "name"}, {"description", "description"}, {"parameters", "input_schema"}});
    request["tools"].push_back(std::move(definition));
  }
  const Json& choice = member(chat, "tool_choice");
  if (choice == "required" || choice == "none") request["tool_choice"] = {{"type", choice == "none" ? "none" : "any"}};
  if (choice.is_object())
    request["tool_choice"] = {{"type", "tool"}, {"name", member(member(choice, "function"), "name")}};
}

}  // namespace

Json to_chat_turn(const Json& content) {
  Json turn{{"role", "assistant"}, {"content", joined_blocks(content, "text")}};
  for (const Json& block : content) {
    const std::string type = text_member(block, "type");
    if (type == "thinking") {
      const std::string signature = text_member(block, "signature");
      if (signature == kReasoningSignature) continue;
      const char* field = kReasoningFields[0];
      for (const char* other : kReasoningFields) {
        if (signature == std::string(kReasoningSignature) + other) field = other;
      }
      turn[field] = text_member(turn, field) + text_member(block, "thinking");
    } else if (type == "tool_use") {
      const Json& input = member(block, "input");
      turn["tool_calls"].push_back(
          {{"id", text_member(block, "id")},
           {"type", "function"},
           {"function",
            {{"name", text_member(block, "name")}, {"arguments", input.is_object() ? python_json(input) : "{}"}}}});
    }
  }
  for (const Json& block : content) restore_provider_fields(block, turn);
  return turn;
}

Json to_chat_request(const Json& request) {
  Json messages = Json::array();
  if (std::string system = joined_blocks(member(request, "system"), "text"); !system.empty()) {
    messages.push_back({{"role", "system"}, {"content", std::move(system)}});
  }
  for (const Json& message : array_member(request, "messages")) {
    const std::string role = text_member(message, "role");
    const Json& content = member(message, "content");
    if (role == "assistant") {
      messages.push_back(to_chat_turn(content));
    } else if (role == "system") {
      const std::string text = joined_blocks(content, "text");
      if (!text.empty()) add_user_text(messages, "<system-reminder>\n" + text + "\n</system-reminder>");
    } else {
      add_user_turn(messages, content);
    }
  }
  Json chat;
  chat["messages"] = std::move(messages);
  copy_members(request, chat,
               {{"model", "model"},
                {"max_tokens", "max_tokens"},
                {"temperature", "temperature"},
                {"top_p", "top_p"},
                {"stop_sequences", "stop"},
                {"stream", "stream"}});
  add_chat_tools(request, chat);
  return chat;
}

Json from_chat_request(const Json& chat) {
  Json request{{"messages", Json::array()}};
  for (const Json& message : array_member(chat, "messages")) {
    Json& messages = request["messages"];
    const std::string role = text_member(message, "role");
    const Json& content = member(message, "content");
    if (role == "assistant") {
      add_blocks(messages, "assistant", blocks_of_turn(message));
    } else if (role == "tool") {
      add_blocks(messages, "user",
                 Json::array({{{"type", "tool_result"},
                               {"tool_use_id", text_member(message, "tool_call_id")},
                               {"content", joined_blocks(content, "text")}}}));
    } else if (role != "user" && messages.empty()) {
      for (const Json& block : blocks_of_parts(content)) request["system"].push_back(block);
    } else {
      add_blocks(messages, "user", blocks_of_parts(content));
    }
  }
  copy_members(chat, request,
               {{"model", "model"},
                {"max_tokens", "max_tokens"},
                {"max_completion_tokens", "max_tokens"},
                {"temperature", "temperature"},
                {"top_p", "top_p"},
                {"stream", "stream"}});
  for (const Json& sequence : member(chat, "stop")) request["stop_sequences"].push_back(sequence);
  add_messages_tools(chat, request);
  return request;
}

}  // namespace opsmith::trajectories
