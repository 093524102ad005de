#include "sandbox/emulator/launch_rewrite.hpp"

#include <algorithm>
#include <optional>
#include <vector>

namespace opsmith::sandbox {
namespace {

// The kernel's name goes into a lambda, where overloads and template arguments resolve as in an ordinary call.
constexpr std::string_view before_kernel = "opsmith::emulator::launch([&](auto&... opsmith_arguments) { ";
constexpr std::string_view after_kernel = "(opsmith_arguments...); }, ";

// Far more than a kernel's name or launch configuration takes. It keeps malformed input from costing quadratic time.
constexpr size_t max_tokens_scanned = 512;

using Tokens = std::vector<std::string_view>;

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

// Each `>` is a token of its own, since it may close a template or a launch.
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

// Whether the token can be part of a kernel's name, and is not a keyword or the macro that is being defined.
bool is_name(const Tokens& tokens, size_t index) {
  const std::string_view token = tokens[index];
  if (!std::ranges::all_of(token, is_word_char)) return false;
  if (token == "operator" || token == "return" || token == "else" || token == "do") return false;
  return index == 0 || (tokens[index - 1] != "#" && tokens[index - 1] != "define");
}

// The `<` or `(` that the token at `close` closes.
std::optional<size_t> find_opener(const Tokens& tokens, size_t close) {
  int parentheses = 0;
  int angles = 0;
  for (size_t back = 0; back <= std::min(close, max_tokens_scanned); ++back) {
    const std::string_view token = tokens[close - back];
    if (token == ";") break;
    parentheses += int{token == ")"} - int{token == "("};
    if (parentheses == 0) angles += int{token == ">"} - int{token == "<"};
    if (parentheses == 0 && angles == 0) return close - back;
  }
  return std::nullopt;
}

// The first token of the kernel's name, which ends just before `end`.
std::optional<size_t> find_name_start(const Tokens& tokens, size_t end) {
  std::optional<size_t> start;
  while (end > 0) {
    size_t last = end - 1;
    const bool is_parenthesised = !start && tokens[last] == ")";
    if (tokens[last] == ">" || is_parenthesised) {
      const std::optional<size_t> opener = find_opener(tokens, last);
      if (!opener || *opener == 0 || !is_name(tokens, *opener - 1)) return is_parenthesised ? opener : start;
      last = *opener - 1;
    }
    if (!is_name(tokens, last)) break;
    start = last;
    if (last > 0 && tokens[last - 1] == "template") --last;
    if (last == 0 || (tokens[last - 1] != "::" && tokens[last - 1] != "##")) break;
    start = end = last - 1;
  }
  return start;
}

// The first token of the `>>>` that ends the configuration.
std::optional<size_t> find_configuration_end(const Tokens& tokens, size_t open) {
  int parentheses = 0;
  for (size_t i = open + 1; i + 3 < tokens.size() && i < open + max_tokens_scanned; ++i) {
    parentheses += int{tokens[i] == "("} - int{tokens[i] == ")"};
    if (parentheses < 0 || tokens[i] == ";" || tokens[i] == "<<<") break;
    const bool is_triple = tokens[i] == ">" && tokens[i + 1] == ">" && tokens[i + 2] == ">" &&
                           tokens[i + 2].data() == tokens[i].data() + 2;
    if (parentheses == 0 && is_triple && tokens[i + 3] != ">") return i;
  }
  return std::nullopt;
}

}  // namespace

std::string rewrite_launches(std::string_view source) {
  const Tokens tokens = tokenise(source);
  const auto offset_of = [&](size_t token) { return static_cast<size_t>(tokens[token].data() - source.data()); };
  std::string result;
  size_t copied = 0;
  const auto replace = [&](size_t token, size_t length, std::string_view replacement) {
    result.append(source.substr(copied, offset_of(token) - copied)).append(replacement);
    copied = offset_of(token) + length;
  };
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i] != "<<<") continue;
    const std::optional<size_t> name = find_name_start(tokens, i);
    const std::optional<size_t> end = find_configuration_end(tokens, i);
    if (!name || !end || offset_of(*name) < copied) continue;
    replace(*name, 0, before_kernel);
    replace(i, 3, after_kernel);
    replace(*end, 3, ")");
  }
  return result.append(source.substr(copied));
}

}  // namespace opsmith::sandbox
