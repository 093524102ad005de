#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace opsmith::base {

/// Removes Unicode white space from both ends, exactly as Python's `str.strip` does.
std::string_view trim(std::string_view text);
std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
bool contains(std::string_view text, std::string_view part);
std::string_view without_bom(std::string_view text);
std::string lower_case(std::string text);

/// Replaces each `{{name}}` that has a value. Values are not searched for further names.
std::string fill_template(std::string_view text, const std::map<std::string, std::string>& values);

/// Replaces bytes that are not UTF-8, and control characters other than newline and tab, with U+FFFD.
std::string printable(std::string_view text);
/// Keeps the start and the end of a text longer than `limit` bytes, and says how much is left out.
std::string clip(std::string_view text, size_t limit);
/// The first line, printable, of at most `limit` bytes.
std::string headline(std::string_view text, size_t limit = 200);

/// For example "1 round" or "3 rounds".
std::string count_of(size_t count, std::string_view noun);
/// For example "2:05" or "1:02:05".
std::string clock_time(int64_t seconds);

/// Empty when unset.
std::string environment_variable(const char* name);

}  // namespace opsmith::base
