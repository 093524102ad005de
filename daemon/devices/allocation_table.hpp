#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace opsmith::daemon {

using Clock = std::chrono::steady_clock;

/// Who holds each device, and who waits. Leases are exclusive. A higher priority is served first, and tenants of one
/// priority in proportion to their shares; a tenant's own requests are served in the order they came.
/// It only keeps the books: it has no clock, thread or lock of its own.
class AllocationTable {
 public:
  using TenantId = int;
  using Ticket = uint64_t;  ///< Unique among a tenant's.

  struct Durations {
    Clock::duration usual_lease;  ///< Counted in advance against each lease that is held.
    /// A tenant that has waited this long without a lease is next, whatever its priority.
    Clock::duration longest_wait;
  };

  struct Policy {
    int priority = 0;
    int share = 1;
    std::set<int> devices;  ///< Those that it may have; any of its pool, if empty.
    int pool = 0;           ///< Of a cluster's workers; 0 for this machine.
  };

  struct Request {
    TenantId tenant = 0;
    Ticket ticket = 0;
    std::string holder;
  };

  /// Where a cluster's card is.
  struct Location {
    int pool = 0;
    std::string node;
    std::string job;
  };

  struct Device {
    Location location;
    std::optional<Request> lease;
    Clock::time_point since;                    ///< When it was last taken or given back.
    std::optional<std::string> health_problem;  ///< While it has one, or is drained, it is not lent.
    bool is_drained = false;
    bool is_leaving = false;
    int leases = 0;
    Clock::duration busy{};  ///< Of the leases that have ended.

    bool is_in_service() const { return !health_problem && !is_drained; }
    double busy_seconds(Clock::time_point now) const {
      return std::chrono::duration<double>(lease ? busy + (now - since) : busy).count();
    }
  };

  struct Grant {
    TenantId tenant;
    Ticket ticket;
    int device;
  };

  struct Span {
    int device;
    std::string holder;
    Clock::time_point from;
    Clock::time_point to;
  };

  explicit AllocationTable(Durations durations) : durations_(durations) {}

  /// Adds the device if it is new. Its health problem and whether it is drained are the caller's to set.
  Device& device(int id) { return devices_[id]; }
  /// Removes the device at once, or when its lease ends.
  void remove_device(int id);
  /// Adds a tenant, or changes its policy.
  void set_policy(TenantId tenant, Policy policy);
  /// Ends its leases and requests.
  void remove(TenantId tenant, Clock::time_point now);

  void request(Request request, Clock::time_point now);
  /// Gives back a lease, and names its device; or takes back a request that still waits.
  std::optional<int> withdraw(TenantId tenant, Ticket ticket, Clock::time_point now);
  /// Gives free devices to waiting requests, the longest idle first. In a pool it is last, so that one too many
  /// stays idle and can be given back.
  std::vector<Grant> grant(Clock::time_point now, size_t most = SIZE_MAX);

  const std::map<int, Device>& devices() const { return devices_; }
  /// The latest 2000 leases that have ended, and those that are held.
  std::vector<Span> leases(Clock::time_point now) const;
  const Policy& policy(TenantId tenant) const { return tenants_.at(tenant).policy; }
  size_t waiting() const;
  size_t waiting(TenantId tenant) const { return tenants_.at(tenant).queue.size(); }
  size_t held(TenantId tenant) const { return tenants_.at(tenant).held.size(); }

 private:
  struct Tenant {
    Policy policy;
    std::deque<Request> queue;
    std::map<Ticket, int> held;
    double served = 0;                ///< Seconds of leases, divided by its share.
    Clock::time_point waiting_since;  ///< Its latest grant, or the request that ended its rest.
  };

  void count_service(Clock::time_point now);
  std::optional<int> device_for(const Tenant& tenant) const;
  std::optional<Grant> grant_one(Clock::time_point now);

  Durations durations_;
  std::map<int, Device> devices_;
  std::map<TenantId, Tenant> tenants_;
  /// By priority: how well served the latest winner was. Nobody saves up by resting.
  std::map<int, double> level_;
  Clock::time_point counted_until_;
  std::deque<Span> ended_;
};

}  // namespace opsmith::daemon
