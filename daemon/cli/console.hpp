#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <thread>

#include "base/json.hpp"

namespace opsmith::daemon {

/// A campaign on standard output: one line for each event and, on a terminal, live progress below them.
class Console {
 public:
  ~Console() { stop_progress(); }

  /// From any thread. The line is made safe for a terminal.
  void print(const std::string& line);
  /// The same, on standard error.
  void print_error(const std::string& line);
  /// The same, after the time of day.
  void event(const std::string& line);

  /// `hub_status` is asked twice a second, on another thread.
  void start_progress(std::function<Json()> coordinator_status, int campaign);
  void stop_progress();

 private:
  void draw(const std::string& above, std::FILE* stream = stdout);

  std::mutex mutex_;
  std::vector<std::string> progress_;
  size_t lines_drawn_ = 0;
  std::jthread ticker_;
};

/// One of the operators that the coordinator lists as running, with its time and activity.
std::string running_line(const Json& row);

}  // namespace opsmith::daemon
