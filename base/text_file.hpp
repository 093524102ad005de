#pragma once

#include <string>

#include "base/files.hpp"
#include "base/json.hpp"

namespace opsmith::base {

/// A file that a person may have saved, with `\n` line ends and no byte-order mark. Throws unless it is UTF-8.
std::string read_text_file(const fs::path& path, size_t limit);

/// JSON with its keys in order, and null for the NaN and Infinity that Python writes. Null if it is not JSON, or nests
/// deeper than kMaxJsonDepth.
OrderedJson parse_python_json(std::string_view text);

}  // namespace opsmith::base
