#include "daemon/devices/device_pool.hpp"

#include <condition_variable>
#include <mutex>

#include "base/time.hpp"

namespace opsmith::daemon {

/// A place in the queue that becomes a lease. Dropping it gives back whichever it is by then.
class DevicePool::Claim : public sandbox::Lease {
 public:
  Claim(DevicePool& pool, AllocationTable::Ticket ticket) : pool_(pool), ticket_(ticket) {}

  ~Claim() override {
    reservation_.reset();
    pool_.loop_.post([&pool = pool_, ticket = ticket_, device = device_, ailment = ailment()] {
      if (ailment) pool.quarantine(device, *ailment);
      pool.waiting_.erase(ticket);
      pool.table_.withdraw(ticket, Clock::now());
      pool.settle();
    });
  }

  void grant(int device) {
    const std::scoped_lock lock(mutex_);
    device_ = device;
    granted_.notify_one();
  }

  void wait(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    if (!granted_.wait(lock, stop, [this] { return device_ >= 0; })) throw base::Stopped();
  }

 private:
  DevicePool& pool_;
  AllocationTable::Ticket ticket_;
  std::mutex mutex_;
  std::condition_variable_any granted_;
};

DevicePool::DevicePool(EventLoop& loop, const std::vector<int>& ids, Hooks hooks)
    : loop_(loop), table_(ids), hooks_(std::move(hooks)) {
  hooks_.on_change(table_);
}

std::shared_ptr<sandbox::Lease> DevicePool::acquire(const std::string& holder, const std::stop_token& stop) {
  const AllocationTable::Ticket ticket = next_ticket_++;
  const auto claim = std::make_shared<Claim>(*this, ticket);
  loop_.post([this, ticket, holder, waiter = std::weak_ptr(claim)] {
    waiting_[ticket] = waiter;
    table_.request({ticket, holder});
    settle();
  });
  claim->wait(stop);
  return claim;
}

void DevicePool::quarantine(int device, const std::string& ailment) {
  table_.set_ailment(device, ailment);
  nurses_[device] = std::jthread([this, device](const std::stop_token& stop) { nurse(device, stop); });
  loop_.post([this, device, ailment] { hooks_.on_health(device, "quarantined: " + ailment); });
}

void DevicePool::nurse(int device, const std::stop_token& stop) {
  using namespace std::chrono_literals;
  for (std::chrono::seconds pause = 5s; base::sleep_for(pause, stop); pause = std::min(2 * pause, 300s)) {
    try {
      if (!hooks_.has_recovered(device, stop)) continue;
    } catch (const std::exception&) {
      continue;  // What could not be examined has not been shown to be well.
    }
    return loop_.post([this, device] {
      table_.set_ailment(device, std::nullopt);
      settle();
      hooks_.on_health(device, "well again");
    });
  }
}

void DevicePool::settle() {
  for (const auto& [ticket, device] : table_.grant(Clock::now())) {
    if (const auto claim = waiting_.extract(ticket).mapped().lock()) claim->grant(device);
  }
  hooks_.on_change(table_);
}

}  // namespace opsmith::daemon
