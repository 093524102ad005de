#include "daemon/devices/device_pool.hpp"

#include <condition_variable>
#include <mutex>

namespace opsmith::daemon {

/// A place in the queue that becomes a lease. Dropping it gives back whichever it is by then.
class DevicePool::Claim : public sandbox::Lease {
 public:
  Claim(DevicePool& pool, AllocationTable::Ticket ticket) : pool_(pool), ticket_(ticket) {}

  ~Claim() override {
    pool_.loop_.post([&pool = pool_, ticket = ticket_] {
      pool.waiting_.erase(ticket);
      pool.table_.withdraw(ticket, Clock::now());
      pool.settle();
    });
  }

  int device() const override { return device_.value_or(-1); }

  void grant(int device) {
    const std::scoped_lock lock(mutex_);
    device_ = device;
    granted_.notify_one();
  }

  void wait(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    if (!granted_.wait(lock, stop, [this] { return device_.has_value(); })) throw base::Stopped();
  }

 private:
  DevicePool& pool_;
  AllocationTable::Ticket ticket_;
  std::mutex mutex_;
  std::condition_variable_any granted_;
  std::optional<int> device_;
};

DevicePool::DevicePool(EventLoop& loop, const std::vector<int>& ids,
                       std::function<void(const AllocationTable&)> on_change)
    : loop_(loop), table_(ids), on_change_(std::move(on_change)) {
  on_change_(table_);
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

void DevicePool::settle() {
  for (const auto& [ticket, device] : table_.grant(Clock::now())) {
    if (const auto claim = waiting_.extract(ticket).mapped().lock()) claim->grant(device);
  }
  on_change_(table_);
}

}  // namespace opsmith::daemon
