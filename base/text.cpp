#include "base/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string.hpp>
#include <boost/locale/utf.hpp>
#include <cstdlib>

namespace opsmith::base {
namespace {

constexpr auto kSpaces = std::to_array<std::string_view>(
    {" ",      "\n",     "\t",     "\r",     "\v",     "\f",     "\x1c",   "\x1d",   "\x1e",   "\x1f",
     "\u0085", "\u00a0", "\u1680", "\u2000", "\u2001", "\u2002", "\u2003", "\u2004", "\u2005", "\u2006",
     "\u2007", "\u2008", "\u2009", "\u200a", "\u2028", "\u2029", "\u202f", "\u205f", "\u3000"});

bool is_visible_ascii(char byte) {
  return byte > ' ' && byte <= '~';
}

bool is_continuation(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0) == 0x80;
}

/// The length of the printable character that starts `text`, or 0.
size_t printable_length(std::string_view text) {
  const char* end = text.data();
  const char32_t code = boost::locale::utf::utf_traits<char>::decode(end, text.data() + text.size());
  const bool is_control = (code < 0x20 && code != '\n' && code != '\t') || (code >= 0x7F && code < 0xA0);
  return is_control || !boost::locale::utf::is_valid_codepoint(code) ? 0 : end - text.data();
}

size_t character_start(std::string_view text, size_t at) {
  while (at > 0 && at < text.size() && is_continuation(text[at])) --at;
  return at;
}

}  // namespace

std::string_view trim(std::string_view text) {
  for (size_t before = std::string_view::npos; before != text.size();) {
    before = text.size();
    if (text.empty() || (is_visible_ascii(text.front()) && is_visible_ascii(text.back()))) break;
    for (const std::string_view space : kSpaces) {
      while (text.starts_with(space)) text.remove_prefix(space.size());
      while (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  boost::split(parts, text, [&](char letter) { return letter == separator; });
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  return boost::replace_all_copy(std::string(text), from, to);
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::string_view without_bom(std::string_view text) {
  return text.starts_with("\ufeff") ? text.substr(3) : text;
}

std::string lower_case(std::string text) {
  boost::to_lower(text, std::locale::classic());
  return text;
}

std::string fill_template(std::string_view text, const std::map<std::string, std::string>& values) {
  std::string result;
  for (size_t open = 0; (open = text.find("{{")) != std::string_view::npos;) {
    const size_t close = text.find("}}", open);
    if (close == std::string_view::npos) break;
    const auto value = values.find(std::string(text.substr(open + 2, close - open - 2)));
    const bool known = value != values.end();
    result.append(text.substr(0, open)).append(known ? value->second : "{");
    text.remove_prefix(known ? close + 2 : open + 1);
  }
  return result.append(text);
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    if (text.starts_with("\r\n")) text.remove_prefix(1);
    const size_t length = printable_length(text);
    result.append(length > 0 ? text.substr(0, length) : "\ufffd");
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return result;
}

std::string clip(std::string_view text, size_t limit) {
  if (text.size() <= limit) return std::string(text);
  const size_t head = character_start(text, limit / 2);
  const size_t tail = character_start(text, text.size() - limit / 2);
  return fmt::format("{}\n[... {} bytes left out ...]\n{}", text.substr(0, head), tail - head, text.substr(tail));
}

std::string headline(std::string_view text, size_t limit) {
  text = trim(text);
  const std::string line = replace_all(printable(trim(text.substr(0, text.find('\n')))), "\t", " ");
  return line.size() <= limit ? line : line.substr(0, character_start(line, limit - 3)) + "...";
}

std::string count_of(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string clock_time(int64_t seconds) {
  return seconds < 3600 ? fmt::format("{}:{:02}", seconds / 60, seconds % 60)
                        : fmt::format("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace opsmith::base
