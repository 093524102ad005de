#include "skills/diagnosis/documents.hpp"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "skills/diagnosis/pattern.hpp"

namespace opsmith::skills {
namespace {

Json json_of(const YAML::Node& node, int levels_left, int& values_left) {
  if (levels_left < 0 || --values_left < 0) throw base::Error("it nests too deeply, or has too many values");
  if (node.IsScalar()) return node.Scalar();
  Json value = node.IsSequence() ? Json::array() : node.IsMap() ? Json::object() : Json();
  for (const auto& child : node) {
    if (node.IsSequence()) {
      value.push_back(json_of(child, levels_left - 1, values_left));
    } else if (value.contains(child.first.Scalar())) {
      throw base::Error("line {}: the key {} comes twice", child.first.Mark().line + 1, child.first.Scalar());
    } else {
      value[child.first.Scalar()] = json_of(child.second, levels_left - 1, values_left);
    }
  }
  return value;
}

// JSON's strings are YAML's too, and hold any text exactly.
std::string yaml_entry(const std::string& key, const Json& value, const std::string& indent) {
  if (!value.is_object()) return fmt::format("{}{}: {}\n", indent, key, base::dump(value));
  std::string text = indent + key + ":\n";
  for (const auto& [name, inner] : value.items()) text += yaml_entry(name, inner, indent + "  ");
  return text;
}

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

Json read_yaml(const fs::path& file) {
  int values_left = 20'000;
  try {
    const std::vector<YAML::Node> documents =
        YAML::LoadAll(base::replace_all(base::read_text_file(file, 256 * base::kKiB), "\u00a0", " "));
    if (documents.size() > 1 && !documents[1].IsNull())
      throw base::Error("it holds several documents; give each a file");
    return documents.empty() ? Json() : json_of(documents[0], 16, values_left);
  } catch (const YAML::Exception& failure) {
    throw base::Error("line {}: {}", failure.mark.line + 1, failure.msg);
  }
}

std::string to_yaml(const Json& object, const std::vector<std::string>& order) {
  std::string text;
  for (const std::string& key : order) {
    if (object.contains(key)) text += yaml_entry(key, object[key], "");
  }
  for (const auto& [key, value] : object.items()) {
    if (std::ranges::count(order, key) == 0) text += yaml_entry(key, value, "");
  }
  return text;
}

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

std::vector<std::string> texts_member(const Json& object, const char* key) {
  std::vector<std::string> texts;
  for (const Json& item : base::array_member(object, key)) {
    if (item.is_string()) texts.push_back(item);
  }
  return texts;
}

}  // namespace opsmith::skills
