#include "base/text_rewriter.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>

namespace opsmith::base {
namespace {

/// The escape itself, what base::printable leaves of it, and how JSON and programs spell it.
constexpr std::array<std::string_view, 8> kEscapes{"\x1b",  "\xEF\xBF\xBD", "\\u001b", "\\u001B",
                                                   "\\033", "\\x1b",        "\\x1B",   "\\e"};

/// Far quicker than the pattern, and most text has none.
bool may_have_codes(std::string_view text) {
  for (size_t at = 1; (at = text.find('[', at)) != std::string_view::npos; ++at) {
    const auto precedes = [&](std::string_view escape) {
      return text[at - 1] == escape.back() && text.substr(0, at).ends_with(escape);
    };
    if (std::ranges::any_of(kEscapes, precedes)) return true;
  }
  return false;
}

bool is_word_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

}  // namespace

TextRewriter::TextRewriter(std::string text) {
  static const RE2 kCode(R"(((?:\x1b|\xEF\xBF\xBD|\\+(?:u001[bB]|033|x1[bB]|e))(?:\[[\d;:?]*[A-Za-z]|\(B)))",
                         RE2::Latin1);
  if (!may_have_codes(text)) {
    text_ = std::move(text);
    return;
  }
  size_t copied = 0;
  re2::StringPiece rest = text;
  for (re2::StringPiece code; RE2::FindAndConsume(&rest, kCode, &code);) {
    // In JSON, the pairs before an odd backslash are the text's own.
    const size_t backslashes = std::string_view(code.data(), code.size()).find_first_not_of('\\');
    if (backslashes % 2 == 1) code.remove_prefix(backslashes - 1);
    text_.append(text, copied, code.data() - text.data() - copied);
    codes_.push_back({text_.size(), std::string(code)});
    copied = rest.data() - text.data();
  }
  text_.append(text, copied);
}

bool TextRewriter::starts_a_word(size_t at) const {
  if (at == 0 || !is_word_letter(text_[at - 1]) || (at > 1 && text_[at - 2] == '\\')) return true;
  const auto moves_the_cursor = [](const Code& code) {
    return !code.bytes.ends_with('m') && !code.bytes.ends_with('K') && !code.bytes.ends_with("(B");
  };
  return std::ranges::any_of(std::ranges::equal_range(codes_, at, {}, &Code::at), moves_the_cursor);
}

bool TextRewriter::starts_a_path(size_t at, size_t size) const {
  const std::string_view before = std::string_view(text_).substr(0, at);
  const std::string_view after = std::string_view(text_).substr(at + size);
  const bool is_after_a_flag = before.ends_with("-I") || before.ends_with("-L");
  const std::string_view next = after.substr(after.starts_with('.') ? 1 : 0);
  const bool goes_on = after.starts_with('-') || (!next.empty() && is_word_letter(next[0]));
  return (is_after_a_flag || (starts_a_word(at) && !before.ends_with('.') && !before.ends_with('}'))) && !goes_on;
}

void TextRewriter::replace(size_t at, size_t size, std::string_view with) {
  if (text_.compare(at, size, with) != 0) edits_.push_back({at, size, std::string(with)});
}

void TextRewriter::apply() {
  if (edits_.empty()) return;
  std::string out;
  out.reserve(text_.size() + edits_.size() * edits_[0].with.size());
  size_t copied = 0;
  auto code = codes_.begin();
  const auto copy_to = [&](size_t end) {
    for (; code != codes_.end() && code->at <= end; ++code) code->at = out.size() + std::max(code->at, copied) - copied;
    out.append(text_, copied, end - copied);
  };
  for (const Edit& edit : edits_) {
    copy_to(edit.at);
    out += edit.with;
    copied = edit.at + edit.size;
  }
  copy_to(text_.size());
  text_ = std::move(out);
  edits_.clear();
}

std::string TextRewriter::finish() && {
  if (codes_.empty()) return std::move(text_);
  std::string out;
  size_t copied = 0;
  for (const Code& code : codes_) {
    out.append(text_, copied, code.at - copied).append(code.bytes);
    copied = code.at;
  }
  out.append(text_, copied);
  return out;
}

}  // namespace opsmith::base
