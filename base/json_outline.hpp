#pragma once

#include <functional>

#include "base/files.hpp"
#include "base/json.hpp"

namespace opsmith::base {

/// Which part of an object with one long list is needed: all but the list's objects, and these keys of theirs.
struct JsonOutline {
  std::string list;
  std::vector<std::string> keys;
};

/// Parses the file, lets `edit` change it and dumps it on one line, several times as fast as those steps would.
/// `edit` may be shown the outline alone, and must leave the list its length. Throws as `parse_json` does.
std::string edit_json_file(const fs::path& file, const JsonOutline& outline, const std::function<void(Json&)>& edit);

}  // namespace opsmith::base
