#include "trajectories/wire/reply_flaws.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "trajectories/wire/reply.hpp"

namespace opsmith::trajectories {
namespace {

using base::member;
using base::text_member;

constexpr std::string_view kCallOpening = "<tool_call>";
constexpr std::string_view kCallClosing = "</tool_call>";

bool is_quoted(std::string_view text, size_t at) {
  size_t fences = 0;
  for (size_t fence = text.find("```"); fence < at; fence = text.find("```", fence + 3)) ++fences;
  return fences % 2 == 1 || (at > 0 && text[at - 1] == '`');
}

size_t find_call_markup(std::string_view text) {
  static const RE2 kMarkup(
      R"((<tool_call>\s*(?:\{|<function=|[\w.-]+\s*(?:<arg_key>|</tool_call>))|<function=[\w.-]+>|<invoke name=")"
      R"(|<\|tool_calls?_(?:section_)?begin\|>|<｜tool▁calls?▁begin｜>|<｜DSML｜|\[TOOL_CALLS\]|<\|python_tag\|>)"
      R"re(|^\s*\{\s*"name":\s*"[\w.-]+",\s*"(?:arguments|parameters)":))re");
  re2::StringPiece rest(text.data(), text.size());
  for (re2::StringPiece found; RE2::FindAndConsume(&rest, kMarkup, &found);) {
    const auto at = static_cast<size_t>(found.data() - text.data());
    if (!is_quoted(text, at)) return at;
  }
  return std::string_view::npos;
}

/// Tags hold every value as text, so the tool's schema must say which are not.
Json typed_argument(const std::string& value, const std::string& tool, const std::string& name, const Json& tools) {
  for (const Json& offered : tools) {
    if (text_member(offered, "name") != tool) continue;
    const Json& type = member(member(member(member(offered, "input_schema"), "properties"), name.c_str()), "type");
    if (Json parsed = parse_or_null(value); !type.is_null() && type != "string" && !parsed.is_null()) return parsed;
  }
  return value;
}

/// Reads what stands between the two tags: JSON as Hermes writes it, or Qwen-Coder's tags, or GLM's. Null otherwise.
Json read_tagged_call(const std::string& inside, const Json& tools) {
  static const RE2 kName(R"(\s*(?:<function=([\w.-]+)>|([\w.-]+)))");
  static const RE2 kArgument(
      R"((?s)\s*(?:<parameter=([\w.-]+)>\n?(.*?)\n?</parameter>|<arg_key>([\w.-]+)</arg_key>\s*<arg_value>(.*?)</arg_value>))");
  static const RE2 kEnd(R"(\s*(?:</function>\s*)?)");
  if (const Json call = parse_or_null(inside); call.is_object()) {
    Json input = call.value("arguments", call.value("parameters", Json::object()));
    if (input.is_string()) input = parse_or_null(input.get<std::string>());
    if (!input.is_object() || text_member(call, "name").empty()) return nullptr;
    return {{"name", call["name"]}, {"input", std::move(input)}};
  }
  re2::StringPiece rest = inside;
  std::string qwens, glms, qwens_value, glms_value;
  if (!RE2::Consume(&rest, kName, &qwens, &glms)) return nullptr;
  const std::string tool = qwens + glms;
  Json input = Json::object();
  while (RE2::Consume(&rest, kArgument, &qwens, &qwens_value, &glms, &glms_value))
    input[qwens + glms] = typed_argument(qwens_value + glms_value, tool, qwens + glms, tools);
  return RE2::FullMatch(rest, kEnd) ? Json{{"name", tool}, {"input", std::move(input)}} : Json();
}

/// Moves the calls out of the text. Returns false at markup that it cannot read.
bool take_calls(std::string& text, const Json& tools, std::vector<Json>& calls) {
  const size_t start = text.size() - without_reasoning(text).size();
  for (size_t at = 0; (at = find_call_markup(std::string_view(text).substr(start))) != std::string::npos;) {
    at += start;
    if (text.compare(at, kCallOpening.size(), kCallOpening) != 0) return false;
    const size_t inside = at + kCallOpening.size();
    Json call;
    size_t end = at;
    // An argument may hold the closing tag, and a server may have swallowed it.
    while (call.is_null() && end != std::string::npos) {
      end = text.find(kCallClosing, end + 1);
      call = read_tagged_call(text.substr(inside, end - inside), tools);
    }
    if (call.is_null()) return false;
    calls.push_back(std::move(call));
    text.erase(at, end == std::string::npos ? end : end + kCallClosing.size() - at);
  }
  return true;
}

}  // namespace

std::string_view without_reasoning(std::string_view text) {
  constexpr std::string_view kEnd = "</think>";
  if (const size_t end = text.rfind(kEnd); end != std::string_view::npos) return text.substr(end + kEnd.size());
  return base::trim(text).starts_with("<think>") ? "" : text;
}

bool says_nothing(const Json& message) {
  std::string text;
  for (const Json& block : base::array_member(message, "content")) {
    const std::string type = text_member(block, "type");
    if (type != "text" && !type.ends_with("thinking")) return false;
    text += text_member(block, "text");
  }
  return base::trim(without_reasoning(text)).empty();
}

bool has_call_markup(std::string_view text) {
  return find_call_markup(text) != std::string_view::npos;
}

Json with_calls_parsed(Json message, const Json& tools) {
  Json blocks = Json::array();
  std::vector<Json> calls;
  for (Json block : base::array_member(message, "content")) {
    if (text_member(block, "type") == "text") {
      std::string text = text_member(block, "text");
      if (!take_calls(text, tools, calls)) return nullptr;
      if (base::trim(text).empty()) continue;
      block["text"] = base::trim(text);
    }
    blocks.push_back(std::move(block));
  }
  if (calls.empty()) return nullptr;
  // Some servers parse a call and leave it in the text too.
  std::erase_if(calls, [&](const Json& call) {
    return std::any_of(blocks.begin(), blocks.end(), [&](const Json& block) {
      return member(block, "name") == call["name"] && member(block, "input") == call["input"];
    });
  });
  for (Json& call : calls) {
    call.update({{"type", "tool_use"}, {"id", "call_" + base::random_hex(12)}});
    blocks.push_back(std::move(call));
  }
  message.update({{"content", std::move(blocks)}, {"stop_reason", "tool_use"}});
  return message;
}

}  // namespace opsmith::trajectories
