#include <algorithm>
#include <numeric>
#include <random>
#include <set>

#include "base/time.hpp"
#include "daemon/campaign/scheduler.hpp"
#include "daemon/campaign/until.hpp"
#include "daemon/devices/allocation_table.hpp"
#include "daemon/devices/lease_client.hpp"
#include "daemon/devices/local_leases.hpp"
#include "daemon/service/coordinator_link.hpp"
#include "tests/support.hpp"

namespace opsmith::daemon {
namespace {

using namespace std::chrono_literals;

constexpr AllocationTable::Durations kDurations{.usual_lease = 10s, .longest_wait = 600s};

std::vector<Scheduler::Job> start_all(Scheduler& scheduler) {
  std::vector<Scheduler::Job> started;
  while (scheduler.startable() > 0) started.push_back(scheduler.start_next());
  return started;
}

/// Seconds on one card that each tenant gets in ten hours, if all always want it, for leases of these lengths.
std::vector<int> seconds_served(const std::vector<std::pair<AllocationTable::Policy, int>>& tenants) {
  AllocationTable table(kDurations);
  table.device(0);
  Clock::time_point now;
  AllocationTable::Ticket next = 0;
  for (int id = 0; id < std::ssize(tenants); ++id) {
    table.set_policy(id, tenants[id].first);
    for (int each = 0; each < 2; ++each) table.request({id, next++}, now);
  }
  std::vector<int> served(tenants.size());
  while (now < Clock::time_point() + 10h) {
    const AllocationTable::Grant grant = table.grant(now).at(0);
    served[grant.tenant] += tenants[grant.tenant].second;
    now += std::chrono::seconds(tenants[grant.tenant].second);
    table.withdraw(grant.tenant, grant.ticket, now);
    table.request({grant.tenant, next++}, now);
  }
  return served;
}

TEST(Scheduling, AHungJobHoldsUpOnlyItsOwnPlace) {
  const Clock::time_point start;
  Scheduler scheduler(2, 100s);
  for (Scheduler::Job job = 0; job < 4; ++job) scheduler.enqueue(job);
  EXPECT_THAT(start_all(scheduler), ElementsAre(0, 1));
  EXPECT_THAT(scheduler.take_overdue(start + 1000s), ElementsAre());
  scheduler.start_clock(0, start + 5s);
  scheduler.finish(1);
  EXPECT_THAT(start_all(scheduler), ElementsAre(2));

  EXPECT_THAT(scheduler.take_overdue(start + 104s), ElementsAre());
  scheduler.excuse(0, 60s);
  EXPECT_THAT(scheduler.take_overdue(start + 164s), ElementsAre());
  scheduler.excuse(0, 0s);
  EXPECT_THAT(scheduler.take_overdue(start + 105s), ElementsAre(0));
  EXPECT_THAT(scheduler.take_overdue(start + 106s), ElementsAre());
  EXPECT_THAT(start_all(scheduler), ElementsAre());
  scheduler.finish(0);
  EXPECT_THAT(start_all(scheduler), ElementsAre(3));
}

TEST(Scheduling, LeasesAreExclusiveFirstComeAndNeverIdleWhileOneWaits) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    std::mt19937 random(seed);
    std::vector<int> ids(1 + random() % 6);
    std::iota(ids.begin(), ids.end(), 4);
    AllocationTable table(kDurations);
    table.set_policy(1, {.devices = {ids.begin(), ids.end()}});
    std::deque<AllocationTable::Ticket> waiting;
    std::map<int, AllocationTable::Ticket> held;
    Clock::time_point now;
    for (AllocationTable::Ticket next = 1; next < 200; now += 1s) {
      if (random() % 2 == 0) {
        table.request({1, next, "holder"}, now);
        waiting.push_back(next++);
      } else {
        const AllocationTable::Ticket gone = next - random() % 12;
        table.withdraw(1, gone, now);
        std::erase(waiting, gone);
        std::erase_if(held, [&](const auto& lease) { return lease.second == gone; });
      }
      for (const auto& [tenant, ticket, device] : table.grant(now)) {
        ASSERT_EQ(ticket, waiting.front());
        waiting.pop_front();
        ASSERT_TRUE(held.emplace(device, ticket).second) << "two holders";
      }
      ASSERT_TRUE(waiting.empty() || held.size() == ids.size());
      ASSERT_EQ(table.waiting(), waiting.size());
    }
  }
}

TEST(Scheduling, SharesAreOfTimeAndNotOfLeases) {
  const std::vector<int> served = seconds_served({{{.share = 1}, 30}, {{.share = 3}, 2}});
  EXPECT_NEAR(served[0], 9000, 100);
  EXPECT_NEAR(served[1], 27000, 100);
}

TEST(Scheduling, AHigherPriorityTakesAllButWhatKeepsALowerFromStarving) {
  const std::vector<int> served = seconds_served({{{.priority = 0, .share = 100}, 10}, {{.priority = 1}, 10}});
  EXPECT_NEAR(served[0], 600, 20);
}

TEST(Scheduling, UntilIsTheNextSuchTimeOrTheDatedOne) {
  const int64_t evening = parse_until("2026-02-28 22:30", 0);
  const auto read = [&](const char* text) { return base::local_time(parse_until(text, evening)); };
  EXPECT_EQ(read("08:00"), "2026-03-01 08:00:00");
  EXPECT_EQ(read(" 8：00 "), "2026-03-01 08:00:00");
  EXPECT_EQ(read("22:30"), "2026-03-01 22:30:00");
  EXPECT_EQ(read("22:30:05"), "2026-02-28 22:30:05");
  EXPECT_EQ(read("2026/1/2T03:04"), "2026-01-02 03:04:00");
  for (const char* bad : {"", "8", "24:00", "08:60", "8am", "2026-02-30 08:00", "2026-13-01 08:00"})
    EXPECT_THAT(error_of([&] { read(bad); }), HasSubstr("--until")) << bad;
}

TEST(Scheduling, ThreadsShareACoordinatorsDevicesAndAStoppedWaiterLeaksNothing) {
  EmbeddedCoordinator coordinator(false, [](const std::string&) {});
  LeaseClient pool({.send = [&](const Message& message) { coordinator.link().send(message); }});
  coordinator.link().listen([&](const Message& message) { pool.handle(message); });
  coordinator.link().ask(messages::Join{.backend = "emulator", .devices = {0, 1}});
  std::array<std::atomic<int>, 2> holders{};
  std::vector<std::jthread> users(8);
  for (std::jthread& user : users) {
    user = std::jthread([&] {
      for (int use = 0; use < 50; ++use) {
        const auto lease = pool.acquire("user", {});
        EXPECT_EQ(++holders.at(lease->device()), 1);
        std::this_thread::yield();
        --holders.at(lease->device());
      }
    });
  }
  users.clear();

  auto first = pool.acquire("first", {});
  const auto second = pool.acquire("second", {});
  std::stop_source stop;
  stop.request_stop();
  EXPECT_THROW(pool.acquire("impatient", stop.get_token()), base::Stopped);
  const int freed = std::exchange(first, nullptr)->device();
  EXPECT_EQ(pool.acquire("third", {})->device(), freed);
  coordinator.link().listen({});
}

TEST(Scheduling, WithoutACoordinatorUnhealthyDevicesAreSkippedUntilNoneIsLeft) {
  const sandbox::LeaseSource leases = local_leases({3, 5});
  std::shared_ptr<sandbox::Lease> first = leases({});
  const int unhealthy = first->device();
  std::exchange(first, nullptr)->quarantine("no heartbeat");
  first = leases({});
  EXPECT_EQ(first->device() + unhealthy, 8);
  std::jthread waiting([&] { EXPECT_THAT(error_of([&] { leases({}); }), HasSubstr("is unhealthy: no heartbeat")); });
  std::exchange(first, nullptr)->quarantine("no heartbeat");
}

}  // namespace
}  // namespace opsmith::daemon
