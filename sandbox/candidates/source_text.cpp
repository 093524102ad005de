#include "sandbox/candidates/source_text.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/text.hpp"

namespace opsmith::sandbox {

std::string without_prose(std::string text, bool is_python) {
  static const RE2 kPython(
      R"re((?s)(#[^\n]*|"""(?:\\.|[^\\])*?"""|'''(?:\\.|[^\\])*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'))re",
      RE2::Latin1);
  static const RE2 kCpp(R"re((?s)(//[^\n]*|/\*.*?\*/|R"\(.*?\)"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'))re",
                        RE2::Latin1);
  re2::StringPiece rest = text;
  for (re2::StringPiece piece; RE2::FindAndConsume(&rest, is_python ? kPython : kCpp, &piece);) {
    const auto begin = text.begin() + (piece.data() - text.data());
    const auto end = begin + static_cast<ptrdiff_t>(piece.size());
    const bool is_string = *begin != '#' && *begin != '/';
    const bool is_formatted = is_python && is_string && begin != text.begin() && (begin[-1] == 'f' || begin[-1] == 'F');
    if (is_formatted || (is_string && std::find(begin, end, ' ') == end)) continue;
    std::replace_if(begin, end, [](char letter) { return letter != '\n'; }, ' ');
  }
  return text;
}

void PythonNames::add(const std::string& source) {
  static const RE2 kImport(R"((?:\bfrom[ \t]+(\S+)[ \t]+)?\bimport\b[ \t]*(\([^)]*\)|(?:\\\r?\n|[^\n;])*))",
                           RE2::Latin1);
  static const RE2 kString(R"re(["']([^"'\s]+)["'])re", RE2::Latin1);
  static const RE2 kWord(R"(([\w\x80-\xff]+))", RE2::Latin1);
  static const RE2 kPrefix(R"((?:^|\.)(\w+[_\d])(?:$|[{%]))", RE2::Latin1);
  const auto add_words = [&](const std::string& text) {
    re2::StringPiece rest = text;
    for (std::string word; RE2::FindAndConsume(&rest, kWord, &word);) imported_.insert(word);
  };
  const std::string code = without_prose(source, true);
  re2::StringPiece rest = code;
  for (std::string from, listed; RE2::FindAndConsume(&rest, kImport, &from, &listed);) add_words(from + ' ' + listed);

  const bool imports_strings = base::contains(code, "import_module") || base::contains(code, "__import__");
  rest = code;
  for (std::string text; RE2::FindAndConsume(&rest, kString, &text);) {
    for (std::string& part : base::split(text, '/')) quoted_.insert(std::move(part));
    if (!imports_strings) continue;
    add_words(text);
    if (std::string prefix; RE2::PartialMatch(text, kPrefix, &prefix)) prefixes_.push_back(prefix);
  }
}

bool PythonNames::has_module(const std::string& stem) const {
  return imported_.contains(stem) || quoted_.contains(stem + ".py") ||
         std::ranges::any_of(prefixes_, [&](const std::string& prefix) { return stem.starts_with(prefix); });
}

}  // namespace opsmith::sandbox
