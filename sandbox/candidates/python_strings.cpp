#include "sandbox/candidates/python_strings.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace opsmith::sandbox {
namespace {

struct PythonToken {
  std::string text;
  bool is_string = false;
};

struct PythonStatement {
  std::vector<PythonToken> tokens;
  size_t line = 0;
  bool is_indented = false;
};

std::string utf8_of(unsigned code) {
  if (code > 0x10FFFF || (code >= 0xD800 && code < 0xE000)) return "\uFFFD";
  const unsigned over = code - 0x10000;
  const std::string escaped = code < 0x10000
                                  ? fmt::format("\\u{:04x}", code)
                                  : fmt::format("\\u{:04x}\\u{:04x}", 0xD800 + (over >> 10U), 0xDC00 + (over & 0x3FFU));
  return Json::parse('"' + escaped + '"');
}

std::string without_escapes(re2::StringPiece rest) {
  static const RE2 kPlain(R"(([^\\]+))", RE2::Latin1);
  static const RE2 kOctal(R"(\\([0-7]{1,3}))");
  static const RE2 kHex(R"(\\(x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|U[[:xdigit:]]{8}))");
  constexpr std::string_view kLetters = "\\'\"abfnrtv";
  constexpr std::string_view kMeanings = "\\'\"\a\b\f\n\r\t\v";
  std::string text;
  for (std::string part; !rest.empty();) {
    if (RE2::Consume(&rest, kPlain, &part)) {
      text += part;
    } else if (RE2::Consume(&rest, kOctal, &part)) {
      text += utf8_of(static_cast<unsigned>(std::stoul(part, nullptr, 8)));
    } else if (RE2::Consume(&rest, kHex, &part)) {
      text += utf8_of(static_cast<unsigned>(std::stoul(part.substr(1), nullptr, 16)));
    } else {  // A string cannot end with a lone backslash.
      const size_t known = kLetters.find(rest[1]);
      if (known != std::string_view::npos) {
        text += kMeanings[known];
      } else if (rest[1] != '\n') {
        text.append(rest.data(), 2);
      }
      rest.remove_prefix(2);
    }
  }
  return text;
}

/// `rest` follows the opening quote. Bytes, and an f-string with a field, become a token that is no string.
PythonToken read_python_string(re2::StringPiece& rest, const std::string& prefix, const std::string& quote,
                               size_t line) {
  const std::string_view source(rest.data(), rest.size());
  size_t end = 0;
  for (; !source.substr(std::min(end, source.size())).starts_with(quote); end += source[end] == '\\' ? 2 : 1) {
    if (end >= source.size() || (quote.size() == 1 && source[end] == '\n'))
      throw base::Error("the string that starts on line {} never ends", line);
  }
  rest.remove_prefix(end + quote.size());
  std::string text(source.substr(0, end));
  if (base::contains(prefix, "b")) return {"bytes"};
  if (base::contains(prefix, "f")) {
    if (base::replace_all(base::replace_all(text, "{{", ""), "}}", "").find_first_of("{}") != std::string::npos)
      return {"{}"};
    text = base::replace_all(base::replace_all(text, "{{", "{"), "}}", "}");
  }
  return {base::contains(prefix, "r") ? text : without_escapes(text), true};
}

std::vector<PythonStatement> python_statements(std::string_view source) {
  static const RE2 kSpace(R"([ \t\f]+|#[^\n]*|\\\n)", RE2::Latin1);
  static const RE2 kQuote(R"re(((?i)[rubf]{0,2})("""|'''|"|'))re", RE2::Latin1);
  static const RE2 kOther(R"((?s)(\w+|[+=]=|.))", RE2::Latin1);
  std::vector<PythonStatement> statements{{.line = 1}};
  re2::StringPiece rest(source.data(), source.size());
  size_t line = 1;
  int depth = 0;
  for (std::string word, quote; !rest.empty();) {
    const char* const start = rest.data();
    if (RE2::Consume(&rest, kQuote, &word, &quote)) {
      statements.back().tokens.push_back(read_python_string(rest, base::lower_case(word), quote, line));
    } else if (!RE2::Consume(&rest, kSpace) && RE2::Consume(&rest, kOther, &word)) {
      depth += base::contains("([{", word) ? 1 : base::contains(")]}", word) && depth > 0 ? -1 : 0;
      if (depth == 0 && word == ";") {
        statements.push_back({.line = line, .is_indented = statements.back().is_indented});
      } else if (depth == 0 && word == "\n") {
        statements.push_back({.line = line + 1, .is_indented = rest.starts_with(" ") || rest.starts_with("\t")});
      } else if (word != "\n") {
        statements.back().tokens.push_back({word});
      }
    }
    line += static_cast<size_t>(std::count(start, rest.data(), '\n'));
  }
  return statements;
}

std::optional<std::string> joined_strings(std::span<const PythonToken> tokens,
                                          const std::map<std::string, AssignedString>& known) {
  constexpr size_t kMostBytes = 16U << 20U;  // `a += a` doubles it on each line.
  std::string text;
  for (size_t i = 0; i < tokens.size(); ++i) {
    const PythonToken& token = tokens[i];
    const auto named = known.find(token.text);
    const bool is_a_strip = i + 4 == tokens.size() && token.text == "." && tokens[i + 1].text == "strip";
    if (token.is_string) {
      text += token.text;
    } else if (named != known.end() && named->second.is_literal) {
      text += named->second.text;
    } else if (is_a_strip) {
      return std::string(base::trim(text));
    } else if (token.text != "+" && token.text != "(" && token.text != ")") {
      return std::nullopt;
    }
    if (text.size() > kMostBytes) throw base::Error("a string is longer than {} MiB", kMostBytes >> 20U);
  }
  return text;
}

}  // namespace

std::map<std::string, AssignedString> assigned_strings(std::string_view source) {
  constexpr size_t kMostBytesInAll = 64U << 20U;
  std::map<std::string, AssignedString> assigned;
  size_t bytes = 0;
  for (auto& [tokens, line, is_indented] : python_statements(source)) {
    if (tokens.size() > 3 && tokens[1].text == ":" && tokens[2].text == "str")
      tokens.erase(tokens.begin() + 1, tokens.begin() + 3);
    if (tokens.size() < 3 || tokens[0].is_string || (tokens[1].text != "=" && tokens[1].text != "+=")) continue;
    if (tokens[1].text == "+=") tokens.insert(tokens.begin() + 2, PythonToken(tokens[0]));
    // Whether an indented statement runs depends on the code around it.
    const auto text = is_indented ? std::nullopt : joined_strings(std::span(tokens).subspan(2), assigned);
    bytes += text ? text->size() : 0;
    if (bytes > kMostBytesInAll) throw base::Error("its strings exceed {} MiB", kMostBytesInAll >> 20U);
    assigned[tokens[0].text] = {text.value_or(""), line, text.has_value()};
  }
  return assigned;
}

}  // namespace opsmith::sandbox
