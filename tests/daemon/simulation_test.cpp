// Whole nights of campaigns, with the real scheduler and allocator, a made-up clock and seeded mishaps.

#include <numeric>
#include <random>

#include "daemon/campaign/scheduler.hpp"
#include "daemon/devices/device_allocator.hpp"
#include "tests/support.hpp"

namespace opsmith::daemon {
namespace {

using namespace std::chrono_literals;

class Night {
 public:
  explicit Night(unsigned seed)
      : random_(seed),
        cards_(up_to(4)),
        slots_(up_to(12)),
        allocator_(slots_, {.send = [this](int id, const Message& message) { mail_.emplace_back(id, message); },
                            .free_memory = [this] { return is_memory_short_ ? 0 : 64 * base::kGiB; }}) {
    for (int id = up_to(4); id > 0; --id) {
      Tenant& tenant = tenants_[id];
      tenant.policy = {up_to(2), up_to(3), {up_to(cards_) - 1, up_to(cards_) - 1}};
      tenant.jobs = static_cast<size_t>(up_to(6));
      tenant.times_finished.resize(static_cast<size_t>(up_to(15)));
      start(id);
    }
  }

  void run() {
    constexpr auto kCalmFrom = 2h;
    const auto is_busy = [](const auto& each) { return !each.second.scheduler->jobs().empty(); };
    for (; std::ranges::any_of(tenants_, is_busy) && !testing::Test::HasFailure(); now_ += 20s) {
      ASSERT_LT(now_, Clock::time_point() + 48h) << "something starves";
      now_ < Clock::time_point() + kCalmFrom ? cause_mishap() : calm_down();
      for (auto& [id, tenant] : tenants_) advance(id, tenant);
      allocator_.review(now_);
      read_mail();
      expect_no_idle_card_while_one_waits();
    }
    for (const auto& [id, tenant] : tenants_) EXPECT_THAT(tenant.times_finished, testing::Each(1));
  }

 private:
  struct Work {
    uint64_t slot = 0;
    int runs_left = 0;
    Clock::time_point until;
    uint64_t ticket = 0;  ///< While it wants or has a card.
    int card = -1;
  };

  struct Tenant {
    AllocationTable::Policy policy;
    size_t jobs = 1;
    std::vector<int> times_finished;
    std::optional<Scheduler> scheduler;
    std::set<uint64_t> slots_asked;
    std::map<Scheduler::Job, Work> running;
  };

  int up_to(int most) { return 1 + static_cast<int>(random_() % static_cast<unsigned>(most)); }
  void say(int id, const Message& message) { allocator_.handle(id, message, now_); }

  /// As after a crash: only what has finished is remembered.
  void start(int id) {
    Tenant& tenant = tenants_.at(id);
    tenant.running.clear();
    tenant.slots_asked.clear();
    tenant.scheduler.emplace(tenant.jobs, 3h);
    for (size_t job = 0; job < tenant.times_finished.size(); ++job) {
      if (tenant.times_finished[job] == 0) tenant.scheduler->enqueue(job);
    }
    allocator_.join(id, "cann", tenant.policy);
  }

  void cause_mishap() {
    const int id = up_to(static_cast<int>(tenants_.size()));
    const int card = *tenants_.at(id).policy.devices.begin();
    const int dice = up_to(150);
    if (dice == 1) {
      allocator_.leave(id, now_);
      start(id);
    } else if (dice == 2) {
      allocator_.drain("cann", card);
      drained_.insert(card);
    } else if (dice == 3) {
      add(card);
    } else if (dice == 4) {
      is_memory_short_ = !is_memory_short_;
    } else if (dice < 8) {
      broken_.contains(card) ? void(broken_.erase(card)) : void(broken_.insert(card));
    }
  }

  void add(int card) {
    drained_.erase(card);
    for (auto& [id, tenant] : tenants_) tenant.policy.devices.insert(card);
    allocator_.add("cann", card);
  }

  void calm_down() {
    while (!drained_.empty()) add(*drained_.begin());
    broken_.clear();
  }

  void advance(int id, Tenant& tenant) {
    for (const auto& [job, before] : std::map(tenant.running)) {
      Work& work = tenant.running.at(job);
      if (now_ < work.until || (work.ticket != 0 && work.card < 0)) continue;
      if (work.card >= 0) {
        give_back(id, work);
      } else if (work.runs_left > 0) {
        say(id, messages::RequestLease{work.ticket = ++tickets_});
      } else {
        say(id, messages::ReleaseLease{work.slot});
        ++tenant.times_finished[job];
        tenant.scheduler->finish(job);
        tenant.running.erase(job);
      }
    }
    while (tenant.slots_asked.size() < tenant.scheduler->startable())
      say(id, messages::RequestLease{*tenant.slots_asked.insert(++tickets_).first, true});
  }

  void give_back(int id, Work& work) {
    messages::ReleaseLease release{work.ticket};
    if (broken_.contains(work.card)) {
      release.health_problem = "broken";
      quarantined_.insert(work.card);
    }
    work = {work.slot, work.runs_left - (broken_.contains(work.card) ? 0 : 1), now_ + 1min * up_to(up_to(up_to(40)))};
    say(id, release);
  }

  void read_mail() {
    for (; !mail_.empty(); mail_.pop_front()) {
      const auto [id, message] = mail_.front();
      if (const auto* granted = message.as<messages::LeaseGranted>())
        take(tenants_.at(id), granted->ticket, granted->device);
      const auto* check = message.as<messages::CheckHealth>();
      if (check == nullptr) continue;
      if (!broken_.contains(check->device)) quarantined_.erase(check->device);
      say(id, messages::HealthChecked{check->device, !broken_.contains(check->device)});
    }
  }

  void take(Tenant& tenant, uint64_t ticket, int card) {
    if (tenant.slots_asked.erase(ticket) > 0) {
      tenant.running[tenant.scheduler->start_next()] = {ticket, up_to(3), now_};
      size_t running = 0;
      for (const auto& [id, each] : tenants_) running += each.running.size();
      EXPECT_LE(running, slots_);
      EXPECT_LE(tenant.running.size(), tenant.jobs);
      return;
    }
    EXPECT_FALSE(is_held(card)) << "two holders";
    EXPECT_TRUE(tenant.policy.devices.contains(card) && !drained_.contains(card) && !quarantined_.contains(card));
    const auto asker = std::ranges::find(tenant.running, ticket, [](const auto& each) { return each.second.ticket; });
    ASSERT_NE(asker, tenant.running.end());
    asker->second.card = card;
    asker->second.until = now_ + 20s * up_to(6);
  }

  bool is_held(int card) const {
    for (const auto& [id, tenant] : tenants_) {
      if (std::ranges::count(tenant.running, card, [](const auto& each) { return each.second.card; }) > 0) return true;
    }
    return false;
  }

  void expect_no_idle_card_while_one_waits() const {
    const auto waits = [](const auto& each) { return each.second.ticket != 0 && each.second.card < 0; };
    for (const auto& [id, tenant] : tenants_) {
      if (std::ranges::none_of(tenant.running, waits)) continue;
      for (const int card : tenant.policy.devices)
        EXPECT_TRUE(is_held(card) || drained_.contains(card) || quarantined_.contains(card));
    }
  }

  std::mt19937 random_;
  int cards_;
  int slots_;
  DeviceAllocator allocator_;
  Clock::time_point now_;
  std::map<int, Tenant> tenants_;
  std::deque<std::pair<int, Message>> mail_;
  std::set<int> drained_, broken_, quarantined_;
  bool is_memory_short_ = false;
  uint64_t tickets_ = 0;
};

TEST(Simulation, NoCardHasTwoHoldersNothingStarvesAndEachJobFinishesOnce) {
  for (unsigned seed = 0; seed < 60 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Night(seed).run();
  }
}

TEST(Simulation, ShortMemoryAdmitsOneAttemptAndSaysSo) {
  size_t memory = 0;
  int granted = 0;
  DeviceAllocator allocator(10,
                            {.send = [&](int, const Message&) { ++granted; }, .free_memory = [&] { return memory; }});
  allocator.join(1, "emulator", {});
  for (uint64_t ticket = 1; ticket <= 8; ++ticket) allocator.handle(1, messages::RequestLease{ticket, true}, {});
  EXPECT_EQ(granted, 1);
  EXPECT_THAT(allocator.obstacle(1), HasSubstr("memory"));
  memory = 2 * base::kGiB;
  allocator.review(Clock::time_point() + 1min);
  allocator.review(Clock::time_point() + 1min + 1s);
  EXPECT_EQ(granted, 5) << "a gigabyte stays free, and those just admitted have yet to take their share";
}

}  // namespace
}  // namespace opsmith::daemon
