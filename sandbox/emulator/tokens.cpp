#include "sandbox/emulator/tokens.hpp"

#include <algorithm>
#include <string>

namespace opsmith::sandbox {
namespace {

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

bool is_word_char(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' ||
         static_cast<unsigned char>(c) >= 0x80;
}

size_t length_through(std::string_view text, std::string_view terminator, size_t from) {
  const size_t found = text.find(terminator, from);
  return found == std::string_view::npos ? text.size() : found + terminator.size();
}

// Up to `closer` or the end of the line, whichever comes first; a backslash escapes either.
size_t escaped_length(std::string_view text, char closer) {
  for (size_t i = 1; i < text.size(); ++i) {
    if (text[i] == closer || text[i] == '\n') return i + 1;
    if (text[i] != '\\') continue;
    if (text.substr(i + 1).starts_with("\r\n")) {
      i += 2;
    } else if (closer != '\n' || text.substr(i + 1).starts_with('\n')) {
      ++i;
    }
  }
  return text.size();
}

// A number, an identifier, or a raw string with its prefix.
size_t word_length(std::string_view text) {
  const bool is_number = is_digit(text[0]);
  size_t length = 1;
  while (length < text.size() && (is_word_char(text[length]) || (is_number && text[length] == '\''))) ++length;
  const std::string_view word = text.substr(0, length);
  const bool is_raw_prefix = word == "R" || word == "LR" || word == "uR" || word == "UR" || word == "u8R";
  if (!is_raw_prefix || !text.substr(length).starts_with('"')) return length;
  constexpr size_t max_delimiter = 16;
  const std::string_view head = text.substr(length + 1, max_delimiter + 1);
  const size_t open = head.find('(');
  if (open == std::string_view::npos) return length;
  return length_through(text, ")" + std::string(head.substr(0, open)) + "\"", length + open + 2);
}

size_t token_length(std::string_view text) {
  if (text[0] == '"' || text[0] == '\'') return escaped_length(text, text[0]);
  if (is_word_char(text[0])) return word_length(text);
  if (text.starts_with("<<<")) return 3;
  return text.starts_with("::") || text.starts_with("##") ? 2 : 1;
}

}  // namespace

Tokens tokenise(std::string_view text) {
  Tokens tokens;
  while (!text.empty()) {
    size_t length = 1;
    if (text.starts_with("//")) {
      length = escaped_length(text, '\n');
    } else if (text.starts_with("/*")) {
      length = length_through(text, "*/", 2);
    } else if (std::string_view(" \t\r\n\f\v\\").find(text[0]) == std::string_view::npos) {
      length = token_length(text);
      tokens.push_back(text.substr(0, length));
    }
    text.remove_prefix(length);
  }
  return tokens;
}

bool is_word(std::string_view token) {
  return std::ranges::all_of(token, is_word_char);
}

size_t line_length(std::string_view text) {
  return escaped_length(text, '\n');
}

}  // namespace opsmith::sandbox
