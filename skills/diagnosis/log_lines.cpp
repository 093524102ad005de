#include "skills/diagnosis/log_lines.hpp"

#include <iconv.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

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

}  // namespace

class LogLines::Converter {
 public:
  explicit Converter(const char* encoding) : handle_(::iconv_open("UTF-8", encoding)) {}
  Converter(const Converter&) = delete;
  Converter& operator=(const Converter&) = delete;
  ~Converter() {
    if (is_open()) ::iconv_close(handle_);
  }

  /// Converts up to the first byte that does not fit, and leaves the rest in `bytes`.
  std::string take(std::string_view& bytes) {
    if (!is_open()) return {};
    std::string text(2 * bytes.size(), '\0');
    char* from = const_cast<char*>(bytes.data());
    char* to = text.data();
    size_t unread = bytes.size();
    size_t room = text.size();
    ::iconv(handle_, &from, &unread, &to, &room);
    bytes.remove_prefix(bytes.size() - unread);
    text.resize(text.size() - room);
    return text;
  }

 private:
  bool is_open() const { return reinterpret_cast<intptr_t>(handle_) != -1; }

  iconv_t handle_;
};

LogLines::LogLines(std::function<void(std::string_view)> on_line)
    : on_line_(std::move(on_line)),
      from_utf8_(std::make_unique<Converter>("UTF-8")),
      from_gbk_(std::make_unique<Converter>("GB18030")) {}

LogLines::~LogLines() = default;

void LogLines::add(std::string_view bytes) {
  constexpr size_t kLongestMark = 4;
  if (knows_encoding_ && !from_utf16_ && undecoded_.empty()) return cut(bytes);
  undecoded_ += bytes;
  if (!knows_encoding_ && undecoded_.size() < kLongestMark) return;
  if (!knows_encoding_) choose_encoding();
  if (!from_utf16_) return cut(std::exchange(undecoded_, ""));
  std::string_view rest = undecoded_;
  // What stops the converter with this much left is half a surrogate pair, and no character that the chunk has cut.
  for (cut(from_utf16_->take(rest)); rest.size() >= kLongestMark; cut(from_utf16_->take(rest))) rest.remove_prefix(2);
  undecoded_ = std::string(rest);
}

void LogLines::finish() {
  if (!knows_encoding_) cut(std::exchange(undecoded_, ""));
  if (!line_.empty()) emit(std::exchange(line_, ""));
  knows_encoding_ = after_return_ = false;
  from_utf16_.reset();
  undecoded_.clear();
}

void LogLines::choose_encoding() {
  knows_encoding_ = true;
  for (const std::string_view mark : {"\x1f\x8b", "PK\x03\x04", "\x28\xb5\x2f\xfd", "\xfd\x37\x7a\x58"}) {
    if (undecoded_.starts_with(mark))
      throw base::Error("the log is compressed; unpack it, as in: zcat LOG | opsmith diagnose -");
  }
  if (undecoded_.starts_with("\xff\xfe") || undecoded_.starts_with("\xfe\xff"))
    from_utf16_ = std::make_unique<Converter>("UTF-16");
  undecoded_ = std::string(base::without_bom(undecoded_));
}

void LogLines::cut(std::string_view bytes) {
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
  const auto is_plain = [](char byte) { return (byte >= ' ' && byte < '\x7f') || byte == '\t'; };
  if (std::ranges::all_of(line, is_plain)) return on_line_(line);

  std::string text(line);
  for (Converter* converter : {from_utf8_.get(), from_gbk_.get()}) {
    std::string_view rest = line;
    std::string converted = converter->take(rest);
    if (!rest.empty()) continue;
    text = std::move(converted);
    break;
  }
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
