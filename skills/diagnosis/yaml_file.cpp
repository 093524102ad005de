#include "skills/diagnosis/yaml_file.hpp"

#include <yaml-cpp/yaml.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"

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

std::vector<std::string> texts_member(const Json& object, const char* key) {
  std::vector<std::string> texts;
  for (const Json& item : base::array_member(object, key)) {
    if (item.is_string()) texts.push_back(item);
  }
  return texts;
}

}  // namespace opsmith::skills
