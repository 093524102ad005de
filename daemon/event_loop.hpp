#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>

namespace boost::asio {
class io_context;
}

namespace opsmith::daemon {

/// The one thread on which a campaign, or the coordinator, changes. It keeps Boost.Asio out of headers.
class EventLoop {
 public:
  using Task = std::function<void()>;

  /// From here on, neither a lost terminal nor a closed pipe ends the process.
  EventLoop();
  ~EventLoop();

  /// From any thread.
  void post(Task task);
  /// Replaces the alarm that was set before.
  void set_alarm(std::optional<std::chrono::steady_clock::time_point> when, Task task);
  /// From here on, SIGINT and SIGTERM wait for `run`. The handler gets the first of them.
  void on_interrupt(std::function<void(int signal)> handler);

  /// Returns after `stop`. If a task throws, so does this, and it may be called again.
  void run();
  void stop();

  boost::asio::io_context& context();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace opsmith::daemon
