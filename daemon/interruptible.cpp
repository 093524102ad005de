#include "daemon/interruptible.hpp"

#include <exception>
#include <thread>

#include "daemon/event_loop.hpp"

namespace opsmith::daemon {

int run_interruptibly(const std::function<void(const std::stop_token&)>& work) {
  EventLoop loop;
  std::exception_ptr failure;
  std::jthread working([&](const std::stop_token& stop) {
    try {
      work(stop);
    } catch (...) {
      failure = std::current_exception();
    }
    loop.stop();
  });
  int interruption = 0;
  loop.on_interrupt([&](int signal) {
    interruption = signal;
    working.request_stop();
  });
  loop.run();
  working.join();
  if (failure && interruption == 0) std::rethrow_exception(failure);
  return interruption;
}

}  // namespace opsmith::daemon
