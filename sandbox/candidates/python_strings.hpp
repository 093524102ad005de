#pragma once

#include <map>
#include <string>
#include <string_view>

namespace opsmith::sandbox {

struct AssignedString {
  std::string text;
  size_t line = 0;
  bool is_literal = true;  ///< Otherwise only running the code would give its text.
};

/// What Python source assigns to plain names at its top level, read without running it. It follows string literals,
/// names that were given one, `+` and `strip()`. Throws an Error at a string that never ends.
std::map<std::string, AssignedString> assigned_strings(std::string_view source);

}  // namespace opsmith::sandbox
