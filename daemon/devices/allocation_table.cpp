#include "daemon/devices/allocation_table.hpp"

#include <tuple>

namespace opsmith::daemon {
namespace {

constexpr size_t kLeasesRemembered = 2000;

double in_seconds(Clock::duration time) {
  return std::chrono::duration<double>(time).count();
}

}  // namespace

void AllocationTable::set_policy(TenantId tenant, Policy policy) {
  for (const int id : policy.devices) devices_.try_emplace(id);
  tenants_[tenant].policy = std::move(policy);
}

void AllocationTable::remove_device(int id) {
  Device& device = devices_.at(id);
  device.is_drained = device.is_leaving = true;
  if (!device.lease) devices_.erase(id);
}

void AllocationTable::remove(TenantId tenant, Clock::time_point now) {
  const auto found = tenants_.find(tenant);
  if (found == tenants_.end()) return;
  while (!found->second.held.empty()) withdraw(tenant, found->second.held.begin()->first, now);
  tenants_.erase(found);
}

void AllocationTable::request(Request request, Clock::time_point now) {
  count_service(now);
  Tenant& tenant = tenants_.at(request.tenant);
  if (tenant.queue.empty()) {
    tenant.waiting_since = now;
    tenant.served = std::max(tenant.served, level_[tenant.policy.priority]);
  }
  tenant.queue.push_back(std::move(request));
}

std::optional<int> AllocationTable::withdraw(TenantId tenant, Ticket ticket, Clock::time_point now) {
  count_service(now);
  Tenant& known = tenants_.at(tenant);
  const auto lease = known.held.extract(ticket);
  if (!lease) {
    std::erase_if(known.queue, [&](const Request& request) { return request.ticket == ticket; });
    return std::nullopt;
  }
  Device& device = devices_.at(lease.mapped());
  ended_.push_back({lease.mapped(), device.lease->holder, device.since, now});
  if (ended_.size() > kLeasesRemembered) ended_.pop_front();
  device.busy += now - device.since;
  device.since = now;
  device.lease.reset();
  if (device.is_leaving) devices_.erase(lease.mapped());
  return lease.mapped();
}

std::vector<AllocationTable::Grant> AllocationTable::grant(Clock::time_point now, size_t most) {
  count_service(now);
  std::vector<Grant> grants;
  while (const std::optional<Grant> next = grants.size() < most ? grant_one(now) : std::nullopt)
    grants.push_back(*next);
  return grants;
}

std::vector<AllocationTable::Span> AllocationTable::leases(Clock::time_point now) const {
  std::vector<Span> spans(ended_.begin(), ended_.end());
  for (const auto& [id, device] : devices_) {
    if (device.lease) spans.push_back({id, device.lease->holder, device.since, now});
  }
  return spans;
}

size_t AllocationTable::waiting() const {
  size_t count = 0;
  for (const auto& [id, tenant] : tenants_) count += tenant.queue.size();
  return count;
}

void AllocationTable::count_service(Clock::time_point now) {
  const double elapsed = in_seconds(now - counted_until_);
  counted_until_ = now;
  for (auto& [id, tenant] : tenants_)
    tenant.served += elapsed * static_cast<double>(tenant.held.size()) / tenant.policy.share;
}

std::optional<int> AllocationTable::device_for(const Tenant& tenant) const {
  const std::pair<const int, Device>* best = nullptr;
  const int pool = tenant.policy.pool;
  for (const auto& entry : devices_) {
    const auto& [id, device] = entry;
    if (device.lease || !device.is_in_service() || device.location.pool != pool) continue;
    if (!tenant.policy.devices.empty() && !tenant.policy.devices.contains(id)) continue;
    if (best == nullptr || (pool == 0 ? device.since < best->second.since : device.since > best->second.since))
      best = &entry;
  }
  return best != nullptr ? std::optional(best->first) : std::nullopt;
}

std::optional<AllocationTable::Grant> AllocationTable::grant_one(Clock::time_point now) {
  const auto place_in_line = [&](const Tenant& tenant) {
    const bool starves = now - tenant.waiting_since >= durations_.longest_wait;
    const double promised =
        in_seconds(durations_.usual_lease) * static_cast<double>(tenant.held.size()) / tenant.policy.share;
    return std::tuple(starves ? tenant.waiting_since : Clock::time_point::max(), -tenant.policy.priority,
                      tenant.served + promised, tenant.waiting_since);
  };
  Tenant* winner = nullptr;
  int prize = 0;
  for (auto& [id, tenant] : tenants_) {
    if (tenant.queue.empty() || (winner != nullptr && place_in_line(tenant) >= place_in_line(*winner))) continue;
    if (const std::optional<int> device = device_for(tenant)) std::tie(winner, prize) = std::pair(&tenant, *device);
  }
  if (winner == nullptr) return std::nullopt;

  Device& device = devices_.at(prize);
  device.lease = std::move(winner->queue.front());
  device.since = now;
  ++device.leases;
  winner->queue.pop_front();
  winner->held[device.lease->ticket] = prize;
  winner->waiting_since = now;
  level_[winner->policy.priority] = winner->served;
  return Grant{device.lease->tenant, device.lease->ticket, prize};
}

}  // namespace opsmith::daemon
