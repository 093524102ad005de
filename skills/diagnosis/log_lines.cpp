#include "skills/diagnosis/log_lines.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"

namespace opsmith::skills {
namespace {

constexpr std::array kCompilersWords{
    std::pair(": 致命错误：", ": fatal error: "),
    std::pair(": 错误：", ": error: "),
    std::pair(": 警告：", ": warning: "),
    std::pair(": 附注：", ": note: "),
    std::pair(":  ", ": "),
    std::pair("在此作用域中尚未声明", " was not declared in this scope"),
    std::pair("不是一个类型名", " does not name a type"),
    std::pair("：没有那个文件或目录", ": No such file or directory"),
};

void refuse_other_formats(std::string_view start) {
  for (const std::string_view mark : {"\x1f\x8b", "PK\x03\x04", "\x28\xb5\x2f\xfd", "\xfd\x37\x7a\x58"}) {
    if (start.starts_with(mark))
      throw base::Error("the log is compressed; unpack it, as in: zcat LOG | opsmith diagnose -");
  }
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff"))
    throw base::Error("the log is in UTF-16; convert it, as in: iconv -f UTF-16 LOG | opsmith diagnose -");
}

}  // namespace

void LogLines::finish() {
  if (!line_.empty()) emit(std::exchange(line_, ""));
  has_emitted_ = after_return_ = false;
}

void LogLines::add(std::string_view bytes) {
  constexpr size_t kOverlap = 512;
  while (!bytes.empty()) {
    if (std::exchange(after_return_, false) && bytes[0] == '\n') {
      bytes.remove_prefix(1);
      continue;
    }
    const std::string_view room = bytes.substr(0, kLongestLine - line_.size());
    const std::string_view to_newline = room.substr(0, room.find('\n'));
    const size_t end = std::min(to_newline.find('\r'), to_newline.size());
    line_ += room.substr(0, end);
    if (end < room.size()) {
      after_return_ = room[end] == '\r';
      emit(line_);
      line_.clear();
    } else if (line_.size() == kLongestLine) {
      emit(line_);
      line_.erase(0, kLongestLine - kOverlap);
    }
    bytes.remove_prefix(std::min(end + 1, room.size()));
  }
}

void LogLines::emit(std::string_view line) {
  if (!std::exchange(has_emitted_, true)) {
    refuse_other_formats(line);
    line = base::without_bom(line);
  }
  const auto is_plain = [](char byte) { return (byte >= ' ' && byte < '\x7f') || byte == '\t'; };
  if (std::ranges::all_of(line, is_plain)) return on_line_(line);

  std::string text(line);
  static const RE2 kEscape(R"(\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|\(B)|\x00+)", RE2::Latin1);
  RE2::GlobalReplace(&text, kEscape, "");
  // g++ prints curly quotes, and a log that was copied from a web page has no-break spaces.
  for (const auto& [fancy, plain] : {std::pair("‘", "'"), std::pair("’", "'"), std::pair("\u00a0", " ")})
    text = base::replace_all(text, fancy, plain);
  // In a Chinese locale it also translates its labels, and the commonest messages.
  static const RE2 kLabel(R"(: (?:致命错误|错误|警告|附注)：)");
  if (RE2::PartialMatch(text, kLabel)) {
    for (const auto& [chinese, english] : kCompilersWords) text = base::replace_all(text, chinese, english);
  }
  on_line_(base::printable(text));
}

}  // namespace opsmith::skills
