#include "base/text_file.hpp"

#include <iconv.h>

#include <optional>

#include "base/error.hpp"
#include "base/text.hpp"

namespace opsmith::base {
namespace {

using namespace std::string_view_literals;

std::optional<std::string> to_utf8(std::string bytes, const char* encoding) {
  iconv_t converter = ::iconv_open("UTF-8", encoding);
  if (reinterpret_cast<intptr_t>(converter) == -1) return std::nullopt;
  std::string text(2 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  size_t unread = bytes.size();
  size_t room = text.size();
  ::iconv(converter, &from, &unread, &to, &room);
  ::iconv_close(converter);
  text.resize(text.size() - room);
  return unread == 0 ? std::optional(text) : std::nullopt;
}

std::vector<const char*> likely_encodings(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE\0\0"sv) || bytes.starts_with("\0\0\xFE\xFF"sv)) return {"UTF-32"};
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) return {"UTF-16"};
  return {"UTF-8", "GB18030", "ISO-8859-1"};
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
  const std::string bytes = read_file(path, limit);
  for (const char* encoding : likely_encodings(bytes)) {
    if (const auto text = to_utf8(bytes, encoding)) {
      return replace_all(replace_all(without_bom(*text), "\r\n", "\n"), "\r", "\n");
    }
  }
  throw Error("{} is not text in any encoding that opsmith knows; save it as UTF-8", path.native());
}

OrderedJson parse_python_json(std::string_view text) {
  int depth = 0;
  const std::string plain = with_null_for_specials(text, depth);
  OrderedJson value = depth > kMaxJsonDepth ? OrderedJson() : OrderedJson::parse(plain, nullptr, false);
  return value.is_discarded() ? OrderedJson() : value;
}

}  // namespace opsmith::base
