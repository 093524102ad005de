#pragma once

#include <string>
#include <vector>

#include "base/files.hpp"
#include "base/json.hpp"

namespace opsmith::sandbox {

// Plain scalars become numbers, booleans and null, as PyYAML reads them. JSON has no `.inf` and `.nan`, so those become
// "inf", "-inf" and "nan". Errors start with the file's name, and with the line if one is at fault.

/// The value under `key` at the top of a YAML file.
OrderedJson read_yaml_member(const fs::path& file, const std::string& key);

struct YamlItem {
  size_t line = 0;
  OrderedJson value;
};

/// The same for a list.
std::vector<YamlItem> read_yaml_items(const fs::path& file, const std::string& key);

}  // namespace opsmith::sandbox
