#include "daemon/devices/allocation_table.hpp"

namespace opsmith::daemon {

AllocationTable::AllocationTable(const std::vector<int>& ids) {
  for (const int id : ids) devices_.push_back({.id = id});
}

void AllocationTable::withdraw(Ticket ticket, Clock::time_point now) {
  std::erase_if(waiting_, [&](const Request& request) { return request.ticket == ticket; });
  for (Device& device : devices_) {
    if (!device.lease || device.lease->ticket != ticket) continue;
    device.busy += now - device.since;
    device.since = now;
    device.lease.reset();
  }
}

void AllocationTable::set_ailment(int device, const std::optional<std::string>& ailment) {
  for (Device& known : devices_) {
    if (known.id == device) known.ailment = ailment;
  }
}

std::vector<AllocationTable::Grant> AllocationTable::grant(Clock::time_point now) {
  std::vector<Grant> grants;
  for (; !waiting_.empty(); waiting_.pop_front()) {
    Device* idlest = nullptr;
    for (Device& device : devices_) {
      if (!device.lease && !device.ailment && (idlest == nullptr || device.since < idlest->since)) idlest = &device;
    }
    if (idlest == nullptr) break;
    idlest->lease = std::move(waiting_.front());
    idlest->since = now;
    ++idlest->leases;
    grants.push_back({idlest->lease->ticket, idlest->id});
  }
  return grants;
}

}  // namespace opsmith::daemon
