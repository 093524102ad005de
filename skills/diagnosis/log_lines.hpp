#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace opsmith::skills {

/// Cuts a stream of bytes into lines of UTF-8, with no colour codes and with plain quotes, in constant memory.
/// Bytes that are not UTF-8 become U+FFFD.
class LogLines {
 public:
  /// A longer line comes in pieces, which overlap so that no message is cut in all of them.
  static constexpr size_t kLongestLine = 16 << 10;

  explicit LogLines(std::function<void(std::string_view)> on_line) : on_line_(std::move(on_line)) {}

  /// This or `finish` throws if the stream is an archive.
  void add(std::string_view bytes);
  /// Ends a stream. Another may follow.
  void finish();

 private:
  void emit(std::string_view line);

  std::function<void(std::string_view)> on_line_;
  bool has_emitted_ = false;
  bool after_return_ = false;
  std::string line_;
};

}  // namespace opsmith::skills
