// Just enough of C++'s lexical rules to find things in AscendC source.
#pragma once

#include <string_view>
#include <vector>

namespace opsmith::sandbox {

// Views of the source, so that each one knows its place.
using Tokens = std::vector<std::string_view>;

// Leaves out comments. Each `>` is a token of its own, since it may close a template or a launch.
Tokens tokenise(std::string_view text);

// Whether the token is an identifier, a keyword or a number.
bool is_word(std::string_view token);

// Through the first newline that no backslash escapes.
size_t line_length(std::string_view text);

}  // namespace opsmith::sandbox
