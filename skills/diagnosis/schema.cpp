#include "skills/diagnosis/schema.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "skills/diagnosis/pattern.hpp"
#include "skills/diagnosis/yaml_file.hpp"

namespace opsmith::skills {
namespace {

void check_string(const std::string& text, const Json& schema, const std::string& name,
                  std::vector<std::string>& faults) {
  const int64_t length = std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
  if (length < base::integer_member(schema, "minLength")) faults.push_back(name + " is empty");
  if (const int64_t most = base::integer_member(schema, "maxLength", length); length > most)
    faults.push_back(fmt::format("{} has {} characters; the limit is {}", name, length, most));
  thread_local std::map<std::string, Pattern> compiled;  // Compiling it for each case took a fifth of a diagnosis.
  if (const std::string form = base::text_member(schema, "pattern");
      !form.empty() && !compiled.try_emplace(form, form).first->second.is_in(text))
    faults.push_back(fmt::format("{} must match {}", name, form));
  const std::vector<std::string> choices = texts_member(schema, "enum");
  if (!choices.empty() && std::ranges::count(choices, text) == 0)
    faults.push_back(fmt::format("{} is '{}'; choose from {}", name, base::headline(text), base::join(choices, ", ")));
}

}  // namespace

std::vector<std::string> check_schema(const Json& value, const Json& schema, const std::string& name) {
  const std::string type = base::text_member(schema, "type");
  if (type != value.type_name())
    return {fmt::format("{} must be {}", name, type == "string" ? "text" : type == "array" ? "a list" : "a mapping")};
  std::vector<std::string> faults;
  const auto descend = [&](const Json& inner, const Json& its_schema, const std::string& its_name) {
    std::ranges::move(check_schema(inner, its_schema, its_name), std::back_inserter(faults));
  };
  if (value.is_string()) check_string(value, schema, name, faults);
  if (value.is_array()) {
    const auto size = static_cast<int64_t>(value.size());
    if (const int64_t most = base::integer_member(schema, "maxItems", size); size > most)
      return {fmt::format("{} has {} entries; the limit is {}", name, size, most)};
    for (const Json& item : value) descend(item, schema.at("items"), "an entry of " + name);
  }
  if (!value.is_object()) return faults;
  for (const std::string& key : texts_member(schema, "required")) {
    if (!value.contains(key)) faults.push_back(fmt::format("{} lacks {}", name, key));
  }
  for (const auto& [key, inner] : value.items()) {
    if (schema.at("properties").contains(key)) {
      descend(inner, schema["properties"][key], key);
    } else if (base::member(schema, "additionalProperties") == false) {
      faults.push_back(fmt::format("{} has the unknown key {}", name, base::headline(key)));
    }
  }
  return faults;
}

}  // namespace opsmith::skills
