#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace opsmith::skills {

/// Cuts a stream of bytes into lines of UTF-8, with no colour codes and with plain quotes, in constant memory.
/// A line that is not UTF-8 is taken for GBK, since one log often has both. UTF-16 needs its byte-order mark.
class LogLines {
 public:
  /// A longer line comes in pieces, which overlap so that no message is cut in all of them.
  static constexpr size_t kLongestLine = 16 << 10;

  explicit LogLines(std::function<void(std::string_view)> on_line);
  ~LogLines();

  /// Throws if the stream is an archive.
  void add(std::string_view bytes);
  /// Ends a stream. Another may follow.
  void finish();

 private:
  class Converter;

  void choose_encoding();
  void cut(std::string_view bytes);
  void emit(std::string_view line);

  std::function<void(std::string_view)> on_line_;
  std::unique_ptr<Converter> from_utf8_, from_gbk_, from_utf16_;
  bool knows_encoding_ = false;
  bool after_return_ = false;
  std::string undecoded_;
  std::string line_;
};

}  // namespace opsmith::skills
