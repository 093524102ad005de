#include "daemon/event_loop.hpp"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <csignal>

namespace opsmith::daemon {

namespace asio = boost::asio;

struct EventLoop::Parts {
  asio::io_context context;
  asio::executor_work_guard<asio::io_context::executor_type> keep_running{context.get_executor()};
  asio::steady_timer alarm{context};
  asio::signal_set interrupts{context};
};

EventLoop::EventLoop() : parts_(std::make_unique<Parts>()) {
  std::signal(SIGHUP, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
}

EventLoop::~EventLoop() = default;

void EventLoop::post(Task task) {
  asio::post(parts_->context, std::move(task));
}

void EventLoop::set_alarm(std::optional<std::chrono::steady_clock::time_point> when, Task task) {
  parts_->alarm.cancel();
  if (!when) return;
  parts_->alarm.expires_at(*when);
  parts_->alarm.async_wait([task = std::move(task)](boost::system::error_code cancelled) {
    if (!cancelled) task();
  });
}

void EventLoop::on_interrupt(std::function<void(int)> handler) {
  for (const int signal : {SIGINT, SIGTERM}) {
    parts_->interrupts.add(signal);
    // Asio's handler would otherwise make a blocking call on any thread fail with EINTR.
    struct sigaction action = {};
    ::sigaction(signal, nullptr, &action);
    action.sa_flags |= SA_RESTART;
    ::sigaction(signal, &action, nullptr);
  }
  parts_->interrupts.async_wait([handler = std::move(handler)](boost::system::error_code cancelled, int signal) {
    if (!cancelled) handler(signal);
  });
}

asio::io_context& EventLoop::context() {
  return parts_->context;
}

void EventLoop::run() {
  parts_->context.run();
}

void EventLoop::stop() {
  parts_->context.stop();
}

}  // namespace opsmith::daemon
