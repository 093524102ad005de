#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

namespace opsmith::daemon {

using Clock = std::chrono::steady_clock;

/// Who holds each device, and who waits. Leases are exclusive and go to requests in the order they came.
/// It only keeps the books: it has no clock, thread or lock of its own.
class AllocationTable {
 public:
  using Ticket = uint64_t;

  struct Request {
    Ticket ticket = 0;
    std::string holder;
  };

  struct Device {
    int id = 0;
    std::optional<Request> lease;
    Clock::time_point since;             ///< When it was last taken or given back.
    std::optional<std::string> ailment;  ///< While it has one, it is not lent.
    int leases = 0;
    Clock::duration busy{};  ///< Of the leases that have ended.

    double busy_seconds(Clock::time_point now) const {
      return std::chrono::duration<double>(lease ? busy + (now - since) : busy).count();
    }
  };

  struct Grant {
    Ticket ticket;
    int device;
  };

  explicit AllocationTable(const std::vector<int>& ids);

  void request(Request request) { waiting_.push_back(std::move(request)); }
  /// Gives back a lease, or takes back a request that still waits.
  void withdraw(Ticket ticket, Clock::time_point now);
  /// Quarantines a device, or with no ailment takes it back.
  void set_ailment(int device, const std::optional<std::string>& ailment);
  /// Gives each free device to a waiting request, the longest idle first.
  std::vector<Grant> grant(Clock::time_point now);

  const std::vector<Device>& devices() const { return devices_; }
  size_t waiting() const { return waiting_.size(); }

 private:
  std::vector<Device> devices_;
  std::deque<Request> waiting_;
};

}  // namespace opsmith::daemon
