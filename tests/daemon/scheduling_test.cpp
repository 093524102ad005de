#include <algorithm>
#include <numeric>
#include <random>
#include <set>

#include "daemon/campaign/scheduler.hpp"
#include "daemon/devices/device_pool.hpp"
#include "tests/support.hpp"

namespace opsmith::daemon {
namespace {

using namespace std::chrono_literals;

TEST(Scheduling, AHungJobHoldsUpOnlyItsOwnPlace) {
  const Clock::time_point start;
  Scheduler scheduler(2, 100s);
  for (Scheduler::Job job = 0; job < 4; ++job) scheduler.enqueue(job);
  EXPECT_THAT(scheduler.start_ready(), ElementsAre(0, 1));
  EXPECT_THAT(scheduler.take_overdue(start + 1000s), ElementsAre());
  scheduler.start_clock(0, start + 5s);
  scheduler.finish(1);
  EXPECT_THAT(scheduler.start_ready(), ElementsAre(2));

  EXPECT_THAT(scheduler.take_overdue(start + 104s), ElementsAre());
  scheduler.excuse(0, 60s);
  EXPECT_THAT(scheduler.take_overdue(start + 164s), ElementsAre());
  scheduler.excuse(0, 0s);
  EXPECT_THAT(scheduler.take_overdue(start + 105s), ElementsAre(0));
  EXPECT_THAT(scheduler.take_overdue(start + 106s), ElementsAre());
  EXPECT_THAT(scheduler.start_ready(), ElementsAre());
  scheduler.finish(0);
  EXPECT_THAT(scheduler.start_ready(), ElementsAre(3));
}

TEST(Scheduling, LeasesAreExclusiveFirstComeAndNeverIdleWhileOneWaits) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    std::mt19937 random(seed);
    std::vector<int> ids(1 + random() % 6);
    std::iota(ids.begin(), ids.end(), 4);
    AllocationTable table(ids);
    std::deque<AllocationTable::Ticket> waiting;
    std::map<int, AllocationTable::Ticket> held;
    Clock::time_point now;
    for (AllocationTable::Ticket next = 1; next < 200; now += 1s) {
      if (random() % 2 == 0) {
        table.request({next, "holder"});
        waiting.push_back(next++);
      } else {
        const AllocationTable::Ticket gone = next - random() % 12;
        table.withdraw(gone, now);
        std::erase(waiting, gone);
        std::erase_if(held, [&](const auto& lease) { return lease.second == gone; });
      }
      for (const auto& [ticket, device] : table.grant(now)) {
        ASSERT_EQ(ticket, waiting.front());
        waiting.pop_front();
        ASSERT_TRUE(held.emplace(device, ticket).second) << "two holders";
      }
      ASSERT_TRUE(waiting.empty() || held.size() == ids.size());
      ASSERT_EQ(table.waiting(), waiting.size());
    }
  }
}

TEST(Scheduling, ThreadsShareThePoolAndAStoppedWaiterLeaksNothing) {
  EventLoop loop;
  DevicePool pool(loop, {0, 1}, {.on_change = [](const AllocationTable&) {}});
  const std::jthread looping([&] { loop.run(); });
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
  loop.stop();
}

}  // namespace
}  // namespace opsmith::daemon
