#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace opsmith::trajectories {

/// Splits a server-sent event stream, cut at any byte, into the data of each event.
class SseParser {
 public:
  using Reader = std::function<void(std::string_view)>;

  /// `on_stray_line` gets each line that is no comment and none of the format's fields.
  SseParser(Reader on_event, Reader on_stray_line)
      : on_event_(std::move(on_event)), on_stray_line_(std::move(on_stray_line)) {}

  void feed(std::string_view bytes);
  /// Delivers a last event that no blank line followed.
  void finish() { feed("\n\n"); }

 private:
  void end_line();

  Reader on_event_;
  Reader on_stray_line_;
  std::string line_;
  std::string data_;
  bool after_carriage_return_ = false;
};

}  // namespace opsmith::trajectories
