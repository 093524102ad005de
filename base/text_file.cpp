#include "base/text_file.hpp"

#include <simdjson.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace opsmith::base {
namespace {

bool is_utf8_text(std::string_view bytes) {
  return simdjson::validate_utf8(bytes.data(), bytes.size()) && bytes.find('\0') == std::string_view::npos;
}

/// Also measures how deeply the text nests.
std::string with_null_for_specials(std::string_view text, int& deepest) {
  std::string plain;
  bool in_string = false;
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (!in_string && (text[i] == 'N' || text[i] == 'I')) {
      const std::string_view word = text[i] == 'N' ? "NaN" : "Infinity";
      if (!text.substr(i).starts_with(word)) return "";
      if (plain.ends_with('-')) plain.pop_back();
      plain += "null";
      i += word.size() - 1;
      continue;
    }
    plain += text[i];
    if (text[i] == '"') in_string = !in_string;
    if (in_string && text[i] == '\\' && i + 1 < text.size()) {
      plain += text[++i];
    } else if (!in_string && (text[i] == '[' || text[i] == '{')) {
      deepest = std::max(deepest, ++depth);
    } else if (!in_string && (text[i] == ']' || text[i] == '}')) {
      --depth;
    }
  }
  return plain;
}

}  // namespace

std::string read_text_file(const fs::path& path, size_t limit) {
  std::string text = replace_all(replace_all(without_bom(read_file(path, limit)), "\r\n", "\n"), "\r", "\n");
  if (is_utf8_text(text)) return text;
  const std::vector<std::string> lines = split(text, '\n');
  throw Error("{}:{}: this is not UTF-8 text; save the file as UTF-8, or convert it, as with iconv -f GB18030 -t UTF-8",
              path.native(), std::ranges::find_if_not(lines, is_utf8_text) - lines.begin() + 1);
}

OrderedJson parse_python_json(std::string_view text) {
  int depth = 0;
  const std::string plain = with_null_for_specials(text, depth);
  OrderedJson value = depth > kMaxJsonDepth ? OrderedJson() : OrderedJson::parse(plain, nullptr, false);
  return value.is_discarded() ? OrderedJson() : value;
}

}  // namespace opsmith::base
