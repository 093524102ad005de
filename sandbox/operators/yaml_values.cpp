#include "sandbox/operators/yaml_values.hpp"

#include <yaml-cpp/yaml.h>

#include <cmath>

#include "base/error.hpp"
#include "base/text_file.hpp"
#include "sandbox/operators/operator.hpp"

namespace opsmith::sandbox {
namespace {

OrderedJson typed_scalar(const YAML::Node& node) {
  if (node.Tag() != "?") return node.Scalar();
  // yaml-cpp also takes `y` and `n` for booleans, and outputs are often called y.
  if (bool truth = false; node.Scalar().size() > 1 && YAML::convert<bool>::decode(node, truth)) return truth;
  if (int64_t whole = 0; YAML::convert<int64_t>::decode(node, whole)) return whole;
  double number = 0;
  if (!YAML::convert<double>::decode(node, number)) return node.Scalar();
  return std::isfinite(number) ? OrderedJson(number) : OrderedJson(fmt::format("{}", number));
}

/// Aliases can make a short file stand for endless values, so they are counted.
class YamlConverter {
 public:
  OrderedJson convert(const YAML::Node& node, int levels_left = 32) {
    if (levels_left < 0 || --values_left_ < 0)
      throw YAML::Exception(node.Mark(), "it nests too deeply, or has too many values");
    if (node.IsScalar()) return typed_scalar(node);
    OrderedJson value = node.IsSequence() ? OrderedJson::array() : node.IsMap() ? OrderedJson::object() : OrderedJson();
    for (const auto& child : node) {
      if (node.IsSequence()) {
        value.push_back(convert(child, levels_left - 1));
      } else if (child.first.Scalar() == "<<") {
        merge(convert(child.second, levels_left - 1), value);
      } else {
        value[child.first.Scalar()] = convert(child.second, levels_left - 1);
      }
    }
    return value;
  }

 private:
  static void merge(const OrderedJson& from, OrderedJson& into) {
    for (const OrderedJson& each : from.is_array() ? from : OrderedJson::array({from})) {
      for (const auto& [key, value] : each.items()) into.emplace(key, OrderedJson(value));
    }
  }

  int values_left_ = 1'000'000;
};

template <typename Read>
auto with_yaml_member(const fs::path& file, const std::string& key, Read read) try {
  const YAML::Node top = YAML::Load(base::read_text_file(file, kMaxOperatorFileBytes));
  if (!top.IsMap() || !top[key]) throw base::Error("{}: the key '{}' is missing", file.filename().native(), key);
  return read(top[key]);
} catch (const YAML::Exception& failure) {
  throw base::Error("{}:{}: {}", file.filename().native(), failure.mark.line + 1, failure.msg);
}

}  // namespace

OrderedJson read_yaml_member(const fs::path& file, const std::string& key) {
  return with_yaml_member(file, key, [](const YAML::Node& node) { return YamlConverter().convert(node); });
}

std::vector<YamlItem> read_yaml_items(const fs::path& file, const std::string& key) {
  return with_yaml_member(file, key, [&](const YAML::Node& node) {
    if (!node.IsSequence()) throw YAML::Exception(node.Mark(), fmt::format("'{}' must be a list", key));
    YamlConverter converter;
    std::vector<YamlItem> items;
    for (const YAML::Node& item : node)
      items.push_back({static_cast<size_t>(item.Mark().line + 1), converter.convert(item)});
    return items;
  });
}

}  // namespace opsmith::sandbox
