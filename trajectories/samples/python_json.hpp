#pragma once

#include <string>

#include "base/json.hpp"

namespace opsmith::trajectories {

/// The text of Python's `json.dumps(value, ensure_ascii=False, sort_keys=True)`, which is how the dataset spells
/// tool arguments. A model trained on it learns the spelling too.
std::string python_json(const Json& value);

/// Adds text, which must be UTF-8, as a JSON string.
void append_quoted(std::string& out, std::string_view text);
inline std::string quoted_json(std::string_view text) {
  std::string out;
  append_quoted(out, text);
  return out;
}

}  // namespace opsmith::trajectories
