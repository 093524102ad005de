// Picks apart the text that clang prints.
#pragma once

#include <algorithm>
#include <charconv>
#include <string>
#include <string_view>
#include <vector>

namespace opsmith::emulator {

inline std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    const size_t end = std::min(text.find(separator), text.size());
    parts.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return parts;
}

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// What follows the first `opener`, up to any of `closers`. Empty if there is no opener.
inline std::string_view after(std::string_view text, std::string_view opener, std::string_view closers) {
  const size_t at = text.find(opener);
  if (at == std::string_view::npos) return {};
  text.remove_prefix(at + opener.size());
  return text.substr(0, text.find_first_of(closers));
}

// `words` are separated by spaces.
inline bool is_among(std::string_view word, std::string_view words) {
  const std::vector<std::string_view> all = split(words, ' ');
  return std::ranges::find(all, word) != all.end();
}

// The names after each @ (a symbol) or $ (its group) outside strings, without their quotes if they have any.
inline std::vector<std::string_view> symbols_on(std::string_view line) {
  std::vector<std::string_view> symbols;
  for (size_t at = 0; (at = line.find_first_of("@$\"", at)) < line.size() - 1;) {
    const bool is_symbol = line[at] != '"';
    if (is_symbol) ++at;
    const bool is_quoted = line[at] == '"';
    if (is_quoted) ++at;
    const std::string_view name = line.substr(at, line.find_first_of(is_quoted ? "\"" : " ,()]}", at) - at);
    if (is_symbol) symbols.push_back(name);
    at += name.size() + 1;
  }
  return symbols;
}

// LLVM doubles a backslash, and writes a quote or a byte beyond ASCII in hexadecimal, as \E7.
inline std::string unescaped(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    unsigned char byte = text[0];
    const std::string_view piece = text.substr(0, text.starts_with(R"(\\)") ? 2 : byte == '\\' ? 3 : 1);
    if (piece.size() == 3) std::from_chars(piece.begin() + 1, piece.end(), byte, 16);
    plain += static_cast<char>(byte);
    text.remove_prefix(piece.size());
  }
  return plain;
}

}  // namespace opsmith::emulator
