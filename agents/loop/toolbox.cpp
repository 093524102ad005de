#include <algorithm>

#include "agents/loop/tool.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace opsmith::agents {
namespace {

constexpr size_t kMaxResultBytes = 60'000;

bool has_type(const Json& value, std::string_view type) {
  return type == "string" ? value.is_string() : type == "boolean" ? value.is_boolean() : value.is_number_integer();
}

}  // namespace

Json Toolbox::definitions() const {
  Json definitions = Json::array();
  for (const Tool& tool : tools_) {
    Json schema{{"type", "object"}, {"properties", Json::object()}, {"required", Json::array()}};
    for (const ToolParameter& parameter : tool.parameters) {
      schema["properties"][parameter.name] = {{"type", parameter.type}, {"description", parameter.description}};
      if (parameter.required) schema["required"].push_back(parameter.name);
    }
    definitions.push_back({{"name", tool.name}, {"description", tool.description}, {"input_schema", schema}});
  }
  return definitions;
}

Json Toolbox::answer(const Json& call) const {
  Json result{{"type", "tool_result"}, {"tool_use_id", base::text_member(call, "id")}};
  std::string text;
  try {
    text = run(base::text_member(call, "name"), base::member(call, "input"));
  } catch (const std::exception& failure) {
    text = failure.what();
    result["is_error"] = true;
  }
  result["content"] = text.empty() ? "(no output)" : base::printable(base::clip(text, kMaxResultBytes));
  return result;
}

std::string Toolbox::run(const std::string& name, const Json& arguments) const {
  const auto tool = std::find_if(tools_.begin(), tools_.end(), [&](const Tool& known) { return known.name == name; });
  if (tool == tools_.end()) throw base::Error("There is no tool named {}.", name);
  for (const ToolParameter& parameter : tool->parameters) {
    const Json& value = base::member(arguments, parameter.name);
    if (value.is_null() && parameter.required) {
      throw base::Error("{} needs `{}`. If the arguments were not valid JSON, call it again.", name, parameter.name);
    }
    if (!value.is_null() && !has_type(value, parameter.type)) {
      throw base::Error("`{}` must be of type {}.", parameter.name, parameter.type);
    }
  }
  return tool->run(arguments);
}

}  // namespace opsmith::agents
