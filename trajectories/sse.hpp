#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace opsmith::trajectories {

/// Splits a server-sent event stream, cut at any byte, into the data of each event.
class SseParser {
 public:
  explicit SseParser(std::function<void(std::string_view data)> on_event) : on_event_(std::move(on_event)) {}

  void feed(std::string_view bytes);
  /// Delivers a last event that no blank line followed.
  void finish() { feed("\n\n"); }

 private:
  void end_line();

  std::function<void(std::string_view)> on_event_;
  std::string line_;
  std::string data_;
  bool after_carriage_return_ = false;
};

}  // namespace opsmith::trajectories
