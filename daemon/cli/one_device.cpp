#include "daemon/cli/one_device.hpp"

#include <condition_variable>
#include <deque>
#include <exception>
#include <thread>

#include "daemon/event_loop.hpp"

namespace opsmith::daemon {
namespace {

struct Shelf {
  std::mutex mutex;
  std::condition_variable_any returned;
  std::deque<int> free;
  size_t well = 0;
  std::string last_health_problem;

  void take_back(const sandbox::Lease& lease) {
    const std::scoped_lock lock(mutex);
    if (lease.health_problem()) {
      --well;
      last_health_problem = fmt::format("NPU {} is ill: {}", lease.device(), *lease.health_problem());
    } else {
      free.push_back(lease.device());
    }
    returned.notify_all();
  }
};

class Loan : public sandbox::Lease {
 public:
  Loan(int device, std::shared_ptr<Shelf> shelf) : Lease(device), shelf_(std::move(shelf)) {}
  ~Loan() override {
    reservation_.reset();
    shelf_->take_back(*this);
  }

 private:
  std::shared_ptr<Shelf> shelf_;
};

}  // namespace

sandbox::LeaseSource leases_of(const std::vector<int>& devices) {
  const auto shelf = std::make_shared<Shelf>();
  shelf->free.assign(devices.begin(), devices.end());
  shelf->well = devices.size();
  return [shelf](const std::stop_token& stop) {
    std::unique_lock lock(shelf->mutex);
    if (!shelf->returned.wait(lock, stop, [&] { return !shelf->free.empty() || shelf->well == 0; }))
      throw base::Stopped();
    if (shelf->well == 0) throw base::Error("{}", shelf->last_health_problem);
    const int device = shelf->free.front();
    shelf->free.pop_front();
    return std::make_shared<Loan>(device, shelf);
  };
}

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
