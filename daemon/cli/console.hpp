#pragma once

#include <mutex>
#include <string>
#include <thread>

#include "daemon/campaign/board.hpp"

namespace opsmith::daemon {

/// A campaign on standard output: one line for each event and, on a terminal, live progress below them.
class Console {
 public:
  explicit Console(const SharedBoard& board) : board_(board) {}
  ~Console() { stop_progress(); }

  /// From any thread. The line is made safe for a terminal.
  void print(const std::string& line);
  /// The same, after the time of day.
  void event(const std::string& line);

  void start_progress();
  void stop_progress();

 private:
  void draw(const std::string& above);

  const SharedBoard& board_;
  std::mutex mutex_;
  bool live_ = false;
  size_t lines_drawn_ = 0;
  std::jthread ticker_;
};

}  // namespace opsmith::daemon
