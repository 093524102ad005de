#pragma once

#include <functional>

#include "daemon/devices/allocation_table.hpp"
#include "daemon/service/messages.hpp"

namespace opsmith::daemon {

/// The coordinator's side of leases: cards, one table for each backend, and slots, of which each attempt needs one.
/// It answers the messages of each campaign's `LeaseClient`, and has no clock or thread of its own.
class DeviceAllocator {
 public:
  using Campaign = AllocationTable::TenantId;
  static constexpr int kMostSlots = 4096;
  /// Above any id of this machine's cards.
  static constexpr int kFirstWorker = 1024;

  struct Callbacks {
    std::function<void(Campaign, const Message&)> send;
    std::function<size_t()> free_memory;
  };

  DeviceAllocator(int slots, Callbacks callbacks);

  void join(Campaign campaign, const std::string& backend, const AllocationTable::Policy& policy);
  void leave(Campaign campaign, Clock::time_point now);
  /// Takes RequestLease, ReleaseLease and HealthChecked.
  void handle(Campaign campaign, const Message& message, Clock::time_point now);
  /// Gives out what has come free, and has unhealthy cards examined. Call it several times a second.
  void review(Clock::time_point now);

  /// Takes a card into service. It goes to every campaign of that backend, unless it has a cluster's.
  void add(const std::string& backend, int device);
  void give(Campaign campaign, int device);
  /// Its lease runs to its end.
  void drain(const std::string& backend, int device);

  /// Enters a worker's card, under the lowest id that is free from kFirstWorker on, which it returns.
  int add_cluster_device(const std::string& backend, const AllocationTable::Location& location, Clock::time_point now);
  /// It leaves the table when its lease, if any, has been given back.
  void remove_cluster_device(const std::string& backend, int device, const std::string& notice);
  const AllocationTable& table(const std::string& backend) const { return tables_.at(backend); }

  /// Why the campaign can get nothing of what it waits for, or empty.
  std::string obstacle(Campaign campaign) const;
  std::vector<DeviceStatus> devices(Clock::time_point now) const;
  /// How many requests for a device do.
  int64_t waiting() const;
  /// The latest ones, by the clock on the wall, which shows `now_ms`.
  std::vector<LeaseSpan> leases(Clock::time_point now, int64_t now_ms) const;

 private:
  using DeviceKey = std::pair<std::string, int>;

  struct HealthCheck {
    Clock::time_point due;
    Clock::duration pause;
    Campaign by = 0;  ///< While one is under way.
  };

  AllocationTable& table_for(const std::string& backend);
  std::vector<Campaign> users_of(const DeviceKey& key) const;
  void notify_users(const DeviceKey& key, const std::string& notice);
  void release(Campaign campaign, const messages::ReleaseLease& message, Clock::time_point now);
  void conclude_health_check(const DeviceKey& key, bool is_healthy, Clock::time_point now);
  void grant_leases(Clock::time_point now);
  size_t slots_that_memory_allows(Clock::time_point now);

  Callbacks callbacks_;
  AllocationTable slots_;
  std::map<std::string, AllocationTable> tables_;
  std::map<Campaign, std::string> backend_of_;
  std::map<DeviceKey, HealthCheck> health_checks_;
  std::deque<Clock::time_point> recent_slots_;
  bool is_memory_short_ = false;
};

}  // namespace opsmith::daemon
