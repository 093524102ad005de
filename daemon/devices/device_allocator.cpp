#include "daemon/devices/device_allocator.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"

namespace opsmith::daemon {
namespace {

using namespace std::chrono_literals;

constexpr AllocationTable::Pace kPaceOfDevices{.usual_lease = 10s, .patience = 10min};
constexpr AllocationTable::Pace kPaceOfSlots{.usual_lease = 1h, .patience = 3h};
constexpr Clock::duration kFirstExamination = 5s;
constexpr Clock::duration kRarestExamination = 5min;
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
    : callbacks_(std::move(callbacks)), slots_(kPaceOfSlots) {
  for (int slot = 0; slot < slots; ++slot) slots_.device(slot);
}

AllocationTable& DeviceAllocator::tables(const std::string& backend) {
  return tables_.try_emplace(backend, kPaceOfDevices).first->second;
}

void DeviceAllocator::join(Campaign campaign, const std::string& backend, const AllocationTable::Terms& terms) {
  backend_of_[campaign] = backend;
  tables(backend).set_terms(campaign, terms);
  slots_.set_terms(campaign, {terms.priority, terms.share});
  for (const int device : terms.devices) {
    if (tables(backend).device(device).is_drained)
      callbacks_.send(campaign,
                      {{"do", "news"}, {"device", device}, {"text", "drained; opsmith devices add would undo that"}});
  }
}

void DeviceAllocator::leave(Campaign campaign, Clock::time_point now) {
  const auto backend = backend_of_.extract(campaign);
  if (!backend) return;
  tables(backend.mapped()).remove(campaign, now);
  slots_.remove(campaign, now);
  for (auto& [key, examination] : examinations_) {
    if (examination.by == campaign) examination.by = 0;
  }
  lend(now);
}

bool DeviceAllocator::handle(Campaign campaign, const Json& message, Clock::time_point now) {
  const std::string what = base::text_member(message, "do");
  const auto backend = backend_of_.find(campaign);
  if (backend == backend_of_.end()) return false;
  if (what == "request") {
    AllocationTable& table = base::member(message, "seat") == true ? slots_ : tables(backend->second);
    table.request({campaign, message.at("ticket"), base::text_member(message, "holder")}, now);
  } else if (what == "release") {
    release(campaign, message, now);
  } else if (what == "examined") {
    conclude_examination({backend->second, message.at("device")}, message.at("well"), now);
  } else {
    return false;
  }
  lend(now);
  return true;
}

void DeviceAllocator::release(Campaign campaign, const Json& message, Clock::time_point now) {
  const std::string& backend = backend_of_.at(campaign);
  if (slots_.withdraw(campaign, message.at("ticket"), now) && !recent_slots_.empty()) recent_slots_.pop_front();
  const std::optional<int> device = tables(backend).withdraw(campaign, message.at("ticket"), now);
  if (!device || !message.contains("ailment") || !tables(backend).devices().contains(*device)) return;
  const std::string health_problem = base::text_member(message, "ailment");
  tables(backend).device(*device).health_problem = health_problem;
  examinations_[{backend, *device}] = {now + kFirstExamination, kFirstExamination};
  notify_users({backend, *device}, "quarantined: " + health_problem);
}

void DeviceAllocator::conclude_examination(const DeviceKey& key, bool is_well, Clock::time_point now) {
  const auto found = examinations_.find(key);
  if (found == examinations_.end()) return;
  if (!is_well) {
    const Clock::duration pause = std::min(2 * found->second.pause, kRarestExamination);
    found->second = {now + pause, pause};
    return;
  }
  examinations_.erase(found);
  tables(key.first).device(key.second).health_problem.reset();
  notify_users(key, "well again");
}

void DeviceAllocator::review(Clock::time_point now) {
  for (auto& [key, examination] : examinations_) {
    const std::vector<Campaign> users = users_of(key);
    const bool is_drained = tables(key.first).device(key.second).is_drained;
    if (examination.by != 0 || now < examination.due || users.empty() || is_drained) continue;
    examination.by = users.front();
    callbacks_.send(examination.by, {{"do", "examine"}, {"device", key.second}});
  }
  lend(now);
}

void DeviceAllocator::lend(Clock::time_point now) {
  const auto announce = [this](const std::vector<AllocationTable::Grant>& grants) {
    for (const auto& [campaign, ticket, device] : grants)
      callbacks_.send(campaign, {{"do", "grant"}, {"ticket", ticket}, {"device", device}});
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
  if (std::exchange(tables(backend).device(device).is_drained, false))
    notify_users({backend, device}, "in service again");
  for (const auto& [campaign, its_backend] : backend_of_) {
    if (its_backend == backend) give(campaign, device);
  }
}

void DeviceAllocator::give(Campaign campaign, int device) {
  AllocationTable& table = tables(backend_of_.at(campaign));
  AllocationTable::Terms terms = table.terms(campaign);
  if (terms.pool != 0 || !terms.devices.insert(device).second) return;
  table.set_terms(campaign, terms);
  callbacks_.send(campaign, {{"do", "added"}, {"device", device}});
}

void DeviceAllocator::drain(const std::string& backend, const std::vector<int>& devices) {
  for (const int device : devices) {
    if (!tables_.contains(backend) || !tables(backend).devices().contains(device))
      throw base::Error("NPU {} is not in the table, so none was drained; see opsmith devices", device);
  }
  for (const int device : devices) {
    if (!std::exchange(tables(backend).device(device).is_drained, true)) notify_users({backend, device}, "drained");
  }
}

int DeviceAllocator::add_cluster_device(const std::string& backend, const AllocationTable::Home& home,
                                        Clock::time_point now) {
  int device = kFirstWorker;
  while (tables(backend).devices().contains(device)) ++device;
  tables(backend).device(device) = {.home = home, .since = now};
  notify_users({backend, device}, fmt::format("on {}, as Slurm job {}", home.node, home.job));
  lend(now);
  return device;
}

void DeviceAllocator::remove_cluster_device(const std::string& backend, int device, const std::string& news) {
  notify_users({backend, device}, news);
  examinations_.erase({backend, device});
  tables(backend).remove_device(device);
}

std::vector<DeviceAllocator::Campaign> DeviceAllocator::users_of(const DeviceKey& key) const {
  const AllocationTable& its_table = table(key.first);
  const int pool = its_table.devices().at(key.second).home.pool;
  std::vector<Campaign> users;
  for (const auto& [campaign, backend] : backend_of_) {
    if (backend != key.first) continue;
    const AllocationTable::Terms& terms = its_table.terms(campaign);
    if (pool != 0 ? terms.pool == pool : terms.devices.contains(key.second)) users.push_back(campaign);
  }
  return users;
}

void DeviceAllocator::notify_users(const DeviceKey& key, const std::string& news) {
  for (const Campaign campaign : users_of(key))
    callbacks_.send(campaign, {{"do", "news"}, {"device", key.second}, {"text", news}});
}

std::string DeviceAllocator::obstacle(Campaign campaign) const {
  const auto backend = backend_of_.find(campaign);
  if (backend == backend_of_.end()) return "";
  const AllocationTable& table = tables_.at(backend->second);
  const auto is_in_service = [&](int id) { return table.devices().at(id).is_in_service(); };
  const AllocationTable::Terms& terms = table.terms(campaign);
  if (terms.pool == 0 && table.waiting(campaign) > 0 && std::ranges::none_of(terms.devices, is_in_service))
    return "each of its cards is quarantined or drained";
  return is_memory_short_ && slots_.waiting(campaign) > 0 ? "memory is too short for a further agent" : "";
}

Json DeviceAllocator::describe(Clock::time_point now) const {
  Json devices = Json::array();
  size_t waiting = 0;
  for (const auto& [backend, table] : tables_) {
    waiting += table.waiting();
    for (const auto& [id, device] : table.devices()) {
      devices.push_back({{"id", id},
                         {"backend", backend},
                         {"node", device.home.pool != 0 ? Json(device.home.node) : Json()},
                         {"job", device.home.pool != 0 ? Json(device.home.job) : Json()},
                         {"state", state_of(device)},
                         {"ailment", device.health_problem ? Json(*device.health_problem) : Json()},
                         {"holder", device.lease ? Json(device.lease->holder) : Json()},
                         {"campaign", device.lease ? Json(device.lease->tenant) : Json()},
                         {"leases", device.leases},
                         {"busy_seconds", device.busy_seconds(now)}});
    }
  }
  return {{"devices", std::move(devices)}, {"waiting", waiting}};
}

Json DeviceAllocator::leases(Clock::time_point now, int64_t now_ms) const {
  const auto in_ms = [&](Clock::time_point time) { return now_ms - (now - time) / 1ms; };
  Json all = Json::array();
  for (const auto& [backend, table] : tables_) {
    for (const auto& [device, holder, from, to] : table.leases(now))
      all.push_back({{"device", device},
                     {"backend", backend},
                     {"holder", holder},
                     {"from_ms", in_ms(from)},
                     {"to_ms", in_ms(to)}});
  }
  return all;
}

}  // namespace opsmith::daemon
