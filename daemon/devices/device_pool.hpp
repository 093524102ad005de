#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <thread>

#include "daemon/devices/allocation_table.hpp"
#include "daemon/event_loop.hpp"
#include "sandbox/judge/backend.hpp"

namespace opsmith::daemon {

/// Lends the allocation table's devices to other threads. The table itself changes only on the event loop.
class DevicePool {
 public:
  struct Hooks {
    /// These two are called on the loop.
    std::function<void(const AllocationTable&)> on_change;
    std::function<void(int device, const std::string& news)> on_health;
    /// Called on another thread, ever more rarely, for as long as a device is in quarantine.
    std::function<bool(int device, const std::stop_token&)> has_recovered;
  };

  DevicePool(EventLoop& loop, const std::vector<int>& ids, Hooks hooks);

  /// Waits for a device; never call it on the loop. Throws Stopped.
  std::shared_ptr<sandbox::Lease> acquire(const std::string& holder, const std::stop_token& stop);

 private:
  class Claim;

  void quarantine(int device, const std::string& ailment);
  void nurse(int device, const std::stop_token& stop);
  void settle();

  EventLoop& loop_;
  AllocationTable table_;
  Hooks hooks_;
  std::map<AllocationTable::Ticket, std::weak_ptr<Claim>> waiting_;
  std::atomic<AllocationTable::Ticket> next_ticket_ = 1;
  std::map<int, std::jthread> nurses_;
};

}  // namespace opsmith::daemon
