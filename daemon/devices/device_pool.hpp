#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>

#include "daemon/devices/allocation_table.hpp"
#include "daemon/event_loop.hpp"
#include "sandbox/judge/backend.hpp"

namespace opsmith::daemon {

/// Lends the allocation table's devices to other threads. The table itself changes only on the event loop.
class DevicePool {
 public:
  /// `on_change` is called on the loop.
  DevicePool(EventLoop& loop, const std::vector<int>& ids, std::function<void(const AllocationTable&)> on_change);

  /// Waits for a device; never call it on the loop. Throws Stopped.
  std::shared_ptr<sandbox::Lease> acquire(const std::string& holder, const std::stop_token& stop);

 private:
  class Claim;

  void settle();

  EventLoop& loop_;
  AllocationTable table_;
  std::function<void(const AllocationTable&)> on_change_;
  std::map<AllocationTable::Ticket, std::weak_ptr<Claim>> waiting_;
  std::atomic<AllocationTable::Ticket> next_ticket_ = 1;
};

}  // namespace opsmith::daemon
