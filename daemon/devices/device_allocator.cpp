#include "daemon/devices/device_allocator.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"

namespace opsmith::daemon {
namespace {

using namespace std::chrono_literals;

constexpr AllocationTable::Durations kDeviceDurations{.usual_lease = 10s, .longest_wait = 10min};
constexpr AllocationTable::Durations kSlotDurations{.usual_lease = 1h, .longest_wait = 3h};
constexpr Clock::duration kFirstHealthCheck = 5s;
constexpr Clock::duration kRarestHealthCheck = 5min;
/// Left for builds and runs.
constexpr size_t kMemoryKeptFree = base::kGiB;
/// About what Claude Code takes. It is set aside until a new agent has had time to take it.
constexpr size_t kMemoryForAnAgent = 256 * base::kMiB;
constexpr Clock::duration kTimeToSettleIn = 10s;

const char* state_of(const AllocationTable::Device& device) {
  if (device.health_problem) return "quarantined";
  if (device.is_drained) return device.lease ? "draining" : "drained";
  return device.lease ? "leased" : "free";
}

}  // namespace

DeviceAllocator::DeviceAllocator(int slots, Callbacks callbacks)
    : callbacks_(std::move(callbacks)), slots_(kSlotDurations) {
  for (int slot = 0; slot < slots; ++slot) slots_.device(slot);
}

AllocationTable& DeviceAllocator::table_for(const std::string& backend) {
  return tables_.try_emplace(backend, kDeviceDurations).first->second;
}

void DeviceAllocator::join(Campaign campaign, const std::string& backend, const AllocationTable::Policy& policy) {
  backend_of_[campaign] = backend;
  table_for(backend).set_policy(campaign, policy);
  slots_.set_policy(campaign, {policy.priority, policy.share});
  for (const int device : policy.devices) {
    if (table_for(backend).device(device).is_drained)
      callbacks_.send(campaign, messages::Notice{"drained; opsmith devices add would undo that", device});
  }
}

void DeviceAllocator::leave(Campaign campaign, Clock::time_point now) {
  const auto backend = backend_of_.extract(campaign);
  if (!backend) return;
  table_for(backend.mapped()).remove(campaign, now);
  slots_.remove(campaign, now);
  for (auto& [key, check] : health_checks_) {
    if (check.by == campaign) check.by = 0;
  }
  grant_leases(now);
}

void DeviceAllocator::handle(Campaign campaign, const Message& message, Clock::time_point now) {
  const auto backend = backend_of_.find(campaign);
  if (backend == backend_of_.end()) return;
  if (const auto* request = message.as<messages::RequestLease>()) {
    (request->is_slot ? slots_ : table_for(backend->second)).request({campaign, request->ticket, request->holder}, now);
  } else if (const auto* given_back = message.as<messages::ReleaseLease>()) {
    release(campaign, *given_back, now);
  } else if (const auto* checked = message.as<messages::HealthChecked>()) {
    conclude_health_check({backend->second, checked->device}, checked->is_healthy, now);
  }
  grant_leases(now);
}

void DeviceAllocator::release(Campaign campaign, const messages::ReleaseLease& message, Clock::time_point now) {
  const std::string& backend = backend_of_.at(campaign);
  if (slots_.withdraw(campaign, message.ticket, now) && !recent_slots_.empty()) recent_slots_.pop_front();
  const std::optional<int> device = table_for(backend).withdraw(campaign, message.ticket, now);
  if (!device || !message.health_problem || !table_for(backend).devices().contains(*device)) return;
  table_for(backend).device(*device).health_problem = message.health_problem;
  health_checks_[{backend, *device}] = {now + kFirstHealthCheck, kFirstHealthCheck};
  notify_users({backend, *device}, "quarantined: " + *message.health_problem);
}

void DeviceAllocator::conclude_health_check(const DeviceKey& key, bool is_healthy, Clock::time_point now) {
  const auto found = health_checks_.find(key);
  if (found == health_checks_.end()) return;
  if (!is_healthy) {
    const Clock::duration pause = std::min(2 * found->second.pause, kRarestHealthCheck);
    found->second = {now + pause, pause};
    return;
  }
  health_checks_.erase(found);
  table_for(key.first).device(key.second).health_problem.reset();
  notify_users(key, "well again");
}

void DeviceAllocator::review(Clock::time_point now) {
  for (auto& [key, check] : health_checks_) {
    const std::vector<Campaign> users = users_of(key);
    const bool is_drained = table_for(key.first).device(key.second).is_drained;
    if (check.by != 0 || now < check.due || users.empty() || is_drained) continue;
    check.by = users.front();
    callbacks_.send(check.by, messages::CheckHealth{key.second});
  }
  grant_leases(now);
}

void DeviceAllocator::grant_leases(Clock::time_point now) {
  const auto announce = [this](const std::vector<AllocationTable::Grant>& grants) {
    for (const auto& [campaign, ticket, device] : grants)
      callbacks_.send(campaign, messages::LeaseGranted{ticket, device});
    return grants.size();
  };
  for (auto& [backend, table] : tables_) announce(table.grant(now));
  const size_t allowed = slots_.waiting() > 0 ? slots_that_memory_allows(now) : 0;
  recent_slots_.insert(recent_slots_.end(), announce(slots_.grant(now, allowed)), now);
}

size_t DeviceAllocator::slots_that_memory_allows(Clock::time_point now) {
  while (!recent_slots_.empty() && now - recent_slots_.front() > kTimeToSettleIn) recent_slots_.pop_front();
  const size_t free = callbacks_.free_memory();
  const size_t fitting = (free - std::min(free, kMemoryKeptFree)) / kMemoryForAnAgent;
  is_memory_short_ = fitting == 0;
  // One attempt may always run: waiting would free nothing.
  const bool is_idle =
      std::ranges::all_of(backend_of_, [this](const auto& each) { return slots_.held(each.first) == 0; });
  return std::max<size_t>(fitting - std::min(fitting, recent_slots_.size()), is_idle ? 1 : 0);
}

void DeviceAllocator::add(const std::string& backend, int device) {
  if (std::exchange(table_for(backend).device(device).is_drained, false))
    notify_users({backend, device}, "in service again");
  for (const auto& [campaign, its_backend] : backend_of_) {
    if (its_backend == backend) give(campaign, device);
  }
}

void DeviceAllocator::give(Campaign campaign, int device) {
  AllocationTable& table = table_for(backend_of_.at(campaign));
  AllocationTable::Policy policy = table.policy(campaign);
  if (policy.pool != 0 || !policy.devices.insert(device).second) return;
  table.set_policy(campaign, policy);
  callbacks_.send(campaign, messages::DeviceAdded{device});
}

void DeviceAllocator::drain(const std::string& backend, int device) {
  if (!std::exchange(table_for(backend).device(device).is_drained, true)) notify_users({backend, device}, "drained");
}

int DeviceAllocator::add_cluster_device(const std::string& backend, const AllocationTable::Location& location,
                                        Clock::time_point now) {
  int device = kFirstWorker;
  while (table_for(backend).devices().contains(device)) ++device;
  table_for(backend).device(device) = {.location = location, .since = now};
  notify_users({backend, device}, fmt::format("on {}, as Slurm job {}", location.node, location.job));
  grant_leases(now);
  return device;
}

void DeviceAllocator::remove_cluster_device(const std::string& backend, int device, const std::string& notice) {
  notify_users({backend, device}, notice);
  health_checks_.erase({backend, device});
  table_for(backend).remove_device(device);
}

std::vector<DeviceAllocator::Campaign> DeviceAllocator::users_of(const DeviceKey& key) const {
  const AllocationTable& its_table = table(key.first);
  const int pool = its_table.devices().at(key.second).location.pool;
  std::vector<Campaign> users;
  for (const auto& [campaign, backend] : backend_of_) {
    if (backend != key.first) continue;
    const AllocationTable::Policy& policy = its_table.policy(campaign);
    if (pool != 0 ? policy.pool == pool : policy.devices.contains(key.second)) users.push_back(campaign);
  }
  return users;
}

void DeviceAllocator::notify_users(const DeviceKey& key, const std::string& notice) {
  for (const Campaign campaign : users_of(key)) callbacks_.send(campaign, messages::Notice{notice, key.second});
}

std::string DeviceAllocator::obstacle(Campaign campaign) const {
  const auto backend = backend_of_.find(campaign);
  if (backend == backend_of_.end()) return "";
  const AllocationTable& table = tables_.at(backend->second);
  const auto is_in_service = [&](int id) { return table.devices().at(id).is_in_service(); };
  const AllocationTable::Policy& policy = table.policy(campaign);
  if (policy.pool == 0 && table.waiting(campaign) > 0 && std::ranges::none_of(policy.devices, is_in_service))
    return "each of its cards is quarantined or drained";
  return is_memory_short_ && slots_.waiting(campaign) > 0 ? "memory is too short for a further agent" : "";
}

std::vector<DeviceStatus> DeviceAllocator::devices(Clock::time_point now) const {
  std::vector<DeviceStatus> all;
  for (const auto& [backend, table] : tables_) {
    for (const auto& [id, device] : table.devices()) {
      all.push_back({id, backend, device.location.node, device.location.job, state_of(device), device.health_problem,
                     device.lease ? std::optional(device.lease->holder) : std::nullopt,
                     device.lease ? device.lease->tenant : 0, device.leases, device.busy_seconds(now)});
    }
  }
  return all;
}

int64_t DeviceAllocator::waiting() const {
  size_t count = 0;
  for (const auto& [backend, table] : tables_) count += table.waiting();
  return static_cast<int64_t>(count);
}

std::vector<LeaseSpan> DeviceAllocator::leases(Clock::time_point now, int64_t now_ms) const {
  const auto in_ms = [&](Clock::time_point time) { return now_ms - (now - time) / 1ms; };
  std::vector<LeaseSpan> all;
  for (const auto& [backend, table] : tables_) {
    for (const auto& [device, holder, from, to] : table.leases(now))
      all.push_back({device, backend, holder, in_ms(from), in_ms(to)});
  }
  return all;
}

}  // namespace opsmith::daemon
