#pragma once

#include <mutex>
#include <string>
#include <thread>

#include "daemon/service/coordinator_client.hpp"

namespace opsmith::daemon {

/// A campaign on standard output: one line for each event and, on a terminal, live progress below them.
class Console {
 public:
  ~Console() { stop_progress(); }

  /// From any thread. The line is made safe for a terminal.
  void print(const std::string& line, messages::OutputLine::Kind kind = messages::OutputLine::Kind::text);
  /// The same, after the time of day.
  void event(const std::string& line);

  /// The coordinator is asked twice a second, on another thread.
  void start_progress(CoordinatorClient& coordinator, int campaign);
  void stop_progress();

 private:
  void draw(const std::string& above, std::FILE* stream = stdout);

  std::mutex mutex_;
  std::vector<std::string> progress_;
  size_t lines_drawn_ = 0;
  std::jthread ticker_;
};

/// Each is one line on standard error.
void print_error(std::string_view message);
void print_warning(std::string_view message);

/// For a campaign that the daemon started: unless it is null, the daemon gets every line in place of the terminal.
void send_output_to(CoordinatorClient* daemon);

/// An operator with its time and activity.
std::string running_line(const RunningOperator& op);

}  // namespace opsmith::daemon
