#pragma once

#include <string>
#include <vector>

#include "base/files.hpp"
#include "base/json.hpp"

namespace opsmith::skills {

/// Every scalar is text. Throws past 256 KiB, 16 levels or 20,000 values, counting those that aliases repeat.
Json read_yaml(const fs::path& file);

/// For an object of texts, lists of texts, and such objects. `order` has the keys that come first.
std::string to_yaml(const Json& object, const std::vector<std::string>& order);

std::vector<std::string> texts_member(const Json& object, const char* key);

}  // namespace opsmith::skills
