#pragma once

#include <simdjson.h>

#include <string>
#include <string_view>

#include "base/files.hpp"
#include "base/json.hpp"

// Training sets run to gigabytes, which simdjson reads several times as fast as base/json.hpp does.
namespace opsmith::trajectories::fast {

using Value = simdjson::dom::element;
/// A member that may be missing.
using Found = simdjson::simdjson_result<Value>;

/// Refuses what nests deeper than that. A value is valid until the next call.
class Parser {
 public:
  explicit Parser(size_t depth = base::kMaxJsonDepth) {
    if (parser_.allocate(base::kKiB, depth + 1) != simdjson::SUCCESS) throw std::bad_alloc();
  }
  Found parse(std::string_view text) { return parser_.parse(text.data(), text.size()); }

 private:
  simdjson::dom::parser parser_;
};

/// Each of these reads a value of another type as empty.
inline std::string_view text(const Found& value) {
  std::string_view text;
  return value.get(text) == simdjson::SUCCESS ? text : "";
}

inline int64_t count(const Found& value) {
  int64_t number = 0;
  return value.get(number) == simdjson::SUCCESS && number > 0 && number < (int64_t{1} << 32) ? number : 0;
}

template <typename Visit>
void for_each(const Found& value, const Visit& visit) {
  simdjson::dom::array items;
  if (value.get(items) != simdjson::SUCCESS) return;
  for (const Value item : items) visit(item);
}

/// Spelt as `python_json` does, with the keys in the order that they have.
void append_python_json(std::string& out, Value value);

}  // namespace opsmith::trajectories::fast
