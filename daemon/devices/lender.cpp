#include "daemon/devices/lender.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"

namespace opsmith::daemon {
namespace {

using namespace std::chrono_literals;

constexpr AllocationTable::Pace kPaceOfCards{.usual_lease = 10s, .patience = 10min};
constexpr AllocationTable::Pace kPaceOfSeats{.usual_lease = 1h, .patience = 3h};
constexpr Clock::duration kFirstExamination = 5s;
constexpr Clock::duration kRarestExamination = 5min;
/// Left for builds and runs.
constexpr size_t kMemoryKeptFree = base::kGiB;
/// About what Claude Code takes. It is set aside until a new agent has had time to take it.
constexpr size_t kMemoryForAnAgent = 256 * base::kMiB;
constexpr Clock::duration kTimeToSettleIn = 10s;

const char* state_of(const AllocationTable::Device& device) {
  if (device.ailment) return "quarantined";
  if (device.is_drained) return device.lease ? "draining" : "drained";
  return device.lease ? "leased" : "free";
}

}  // namespace

Lender::Lender(int seats, Outlets outlets) : outlets_(std::move(outlets)), seats_(kPaceOfSeats) {
  for (int seat = 0; seat < seats; ++seat) seats_.device(seat);
}

AllocationTable& Lender::cards(const std::string& backend) {
  return cards_.try_emplace(backend, kPaceOfCards).first->second;
}

void Lender::join(Campaign campaign, const std::string& backend, const AllocationTable::Terms& terms) {
  backend_of_[campaign] = backend;
  cards(backend).set_terms(campaign, terms);
  seats_.set_terms(campaign, {terms.priority, terms.share});
  for (const int device : terms.devices) {
    if (cards(backend).device(device).is_drained)
      outlets_.send(campaign,
                    {{"do", "news"}, {"device", device}, {"text", "drained; opsmith devices add would undo that"}});
  }
}

void Lender::leave(Campaign campaign, Clock::time_point now) {
  const auto backend = backend_of_.extract(campaign);
  if (!backend) return;
  cards(backend.mapped()).remove(campaign, now);
  seats_.remove(campaign, now);
  for (auto& [card, examination] : examinations_) {
    if (examination.by == campaign) examination.by = 0;
  }
  lend(now);
}

bool Lender::hear(Campaign campaign, const Json& message, Clock::time_point now) {
  const std::string what = base::text_member(message, "do");
  const auto backend = backend_of_.find(campaign);
  if (backend == backend_of_.end()) return false;
  if (what == "request") {
    AllocationTable& table = base::member(message, "seat") == true ? seats_ : cards(backend->second);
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

void Lender::release(Campaign campaign, const Json& message, Clock::time_point now) {
  const std::string& backend = backend_of_.at(campaign);
  if (seats_.withdraw(campaign, message.at("ticket"), now) && !recent_seats_.empty()) recent_seats_.pop_front();
  const std::optional<int> device = cards(backend).withdraw(campaign, message.at("ticket"), now);
  if (!device || !message.contains("ailment") || !cards(backend).devices().contains(*device)) return;
  const std::string ailment = base::text_member(message, "ailment");
  cards(backend).device(*device).ailment = ailment;
  examinations_[{backend, *device}] = {now + kFirstExamination, kFirstExamination};
  tell_users({backend, *device}, "quarantined: " + ailment);
}

void Lender::conclude_examination(const Card& card, bool is_well, Clock::time_point now) {
  const auto found = examinations_.find(card);
  if (found == examinations_.end()) return;
  if (!is_well) {
    const Clock::duration pause = std::min(2 * found->second.pause, kRarestExamination);
    found->second = {now + pause, pause};
    return;
  }
  examinations_.erase(found);
  cards(card.first).device(card.second).ailment.reset();
  tell_users(card, "well again");
}

void Lender::review(Clock::time_point now) {
  for (auto& [card, examination] : examinations_) {
    const std::vector<Campaign> users = users_of(card);
    const bool is_drained = cards(card.first).device(card.second).is_drained;
    if (examination.by != 0 || now < examination.due || users.empty() || is_drained) continue;
    examination.by = users.front();
    outlets_.send(examination.by, {{"do", "examine"}, {"device", card.second}});
  }
  lend(now);
}

void Lender::lend(Clock::time_point now) {
  const auto announce = [this](const std::vector<AllocationTable::Grant>& grants) {
    for (const auto& [campaign, ticket, device] : grants)
      outlets_.send(campaign, {{"do", "grant"}, {"ticket", ticket}, {"device", device}});
    return grants.size();
  };
  for (auto& [backend, table] : cards_) announce(table.grant(now));
  const size_t allowed = seats_.waiting() > 0 ? seats_that_memory_allows(now) : 0;
  recent_seats_.insert(recent_seats_.end(), announce(seats_.grant(now, allowed)), now);
}

size_t Lender::seats_that_memory_allows(Clock::time_point now) {
  while (!recent_seats_.empty() && now - recent_seats_.front() > kTimeToSettleIn) recent_seats_.pop_front();
  const size_t free = outlets_.free_memory();
  const size_t fitting = (free - std::min(free, kMemoryKeptFree)) / kMemoryForAnAgent;
  is_memory_short_ = fitting == 0;
  // One attempt may always run: waiting would free nothing.
  const bool is_idle =
      std::ranges::all_of(backend_of_, [this](const auto& each) { return seats_.held(each.first) == 0; });
  return std::max<size_t>(fitting - std::min(fitting, recent_seats_.size()), is_idle ? 1 : 0);
}

void Lender::add(const std::string& backend, int device) {
  if (std::exchange(cards(backend).device(device).is_drained, false)) tell_users({backend, device}, "in service again");
  for (const auto& [campaign, its_backend] : backend_of_) {
    if (its_backend == backend) give(campaign, device);
  }
}

void Lender::give(Campaign campaign, int device) {
  AllocationTable& table = cards(backend_of_.at(campaign));
  AllocationTable::Terms terms = table.terms(campaign);
  if (terms.pool != 0 || !terms.devices.insert(device).second) return;
  table.set_terms(campaign, terms);
  outlets_.send(campaign, {{"do", "added"}, {"device", device}});
}

void Lender::drain(const std::string& backend, const std::vector<int>& devices) {
  for (const int device : devices) {
    if (!cards_.contains(backend) || !cards(backend).devices().contains(device))
      throw base::Error("NPU {} is not in the table, so none was drained; see opsmith devices", device);
  }
  for (const int device : devices) {
    if (!std::exchange(cards(backend).device(device).is_drained, true)) tell_users({backend, device}, "drained");
  }
}

int Lender::enlist(const std::string& backend, const AllocationTable::Home& home, Clock::time_point now) {
  int device = kFirstWorker;
  while (cards(backend).devices().contains(device)) ++device;
  cards(backend).device(device) = {.home = home, .since = now};
  tell_users({backend, device}, fmt::format("on {}, as Slurm job {}", home.node, home.job));
  lend(now);
  return device;
}

void Lender::dismiss(const std::string& backend, int device, const std::string& news) {
  tell_users({backend, device}, news);
  examinations_.erase({backend, device});
  cards(backend).remove_device(device);
}

std::vector<Lender::Campaign> Lender::users_of(const Card& card) const {
  const AllocationTable& its_table = table(card.first);
  const int pool = its_table.devices().at(card.second).home.pool;
  std::vector<Campaign> users;
  for (const auto& [campaign, backend] : backend_of_) {
    if (backend != card.first) continue;
    const AllocationTable::Terms& terms = its_table.terms(campaign);
    if (pool != 0 ? terms.pool == pool : terms.devices.contains(card.second)) users.push_back(campaign);
  }
  return users;
}

void Lender::tell_users(const Card& card, const std::string& news) {
  for (const Campaign campaign : users_of(card))
    outlets_.send(campaign, {{"do", "news"}, {"device", card.second}, {"text", news}});
}

std::string Lender::obstacle(Campaign campaign) const {
  const auto backend = backend_of_.find(campaign);
  if (backend == backend_of_.end()) return "";
  const AllocationTable& table = cards_.at(backend->second);
  const auto is_in_service = [&](int id) { return table.devices().at(id).is_in_service(); };
  const AllocationTable::Terms& terms = table.terms(campaign);
  if (terms.pool == 0 && table.waiting(campaign) > 0 && std::ranges::none_of(terms.devices, is_in_service))
    return "each of its cards is quarantined or drained";
  return is_memory_short_ && seats_.waiting(campaign) > 0 ? "memory is too short for a further agent" : "";
}

Json Lender::describe(Clock::time_point now) const {
  Json devices = Json::array();
  size_t waiting = 0;
  for (const auto& [backend, table] : cards_) {
    waiting += table.waiting();
    for (const auto& [id, device] : table.devices()) {
      devices.push_back({{"id", id},
                         {"backend", backend},
                         {"node", device.home.pool != 0 ? Json(device.home.node) : Json()},
                         {"job", device.home.pool != 0 ? Json(device.home.job) : Json()},
                         {"state", state_of(device)},
                         {"ailment", device.ailment ? Json(*device.ailment) : Json()},
                         {"holder", device.lease ? Json(device.lease->holder) : Json()},
                         {"campaign", device.lease ? Json(device.lease->tenant) : Json()},
                         {"leases", device.leases},
                         {"busy_seconds", device.busy_seconds(now)}});
    }
  }
  return {{"devices", std::move(devices)}, {"waiting", waiting}};
}

Json Lender::leases(Clock::time_point now, int64_t now_ms) const {
  const auto in_ms = [&](Clock::time_point time) { return now_ms - (now - time) / 1ms; };
  Json all = Json::array();
  for (const auto& [backend, table] : cards_) {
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
