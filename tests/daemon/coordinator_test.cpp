#include <thread>

#include "base/headroom.hpp"
#include "base/log.hpp"
#include "base/time.hpp"
#include "daemon/service/campaign_registry.hpp"
#include "daemon/web/overview.hpp"
#include "sandbox/execution/build_pool.hpp"
#include "tests/support.hpp"

namespace opsmith::daemon {
namespace {

using CoordinatorFiles = InFolder;

TEST_F(CoordinatorFiles, TheRegistryKeepsPathsAndModelsButNoKey) {
  const Invocation invocation{{"--base-url=http://me:secret@host"}, "/", {{"PATH", "/theirs"}, {"MY_KEY", "secret"}}};
  CampaignRegistry registry;
  registry.campaigns[7] = {.id = 7, .invocation = invocation, .keys = "digest", .kept_arguments = {"clean"}};
  save_registry(at("roster"), registry);
  EXPECT_NE(load_registry(at("roster"), {}).campaigns.at(7).keys, "digest") << "what was redacted must not be run";
  EXPECT_THAT(base::read_file(at("roster")), Not(HasSubstr("secret")));
  const Invocation loaded =
      load_registry(at("roster"), {{"PATH", "/ours"}, {"MY_KEY", "ours"}}).campaigns.at(7).invocation;
  EXPECT_THAT(loaded.arguments, ElementsAre("clean"));
  EXPECT_EQ(loaded.environment, (sandbox::Environment{{"PATH", "/theirs"}, {"MY_KEY", "ours"}}));

  base::write_file(at("roster"), R"({"format": 2})");
  EXPECT_THAT(error_of([&] { load_registry(at("roster"), {}); }), HasSubstr("use a newer opsmith"));
}

TEST(Overview, TimeLeftIsNeverLessThanTheLongestAttemptsAndSpendIsLive) {
  const Overview overview(
      Json::parse(R"({"operators": [{"name": "a", "status": "PASSED", "seconds": 3600, "ended_ms": 1}]})"));
  const auto look = [&](int queued, const std::vector<int64_t>& seconds_so_far) {
    Json in_coordinator{{"attempts_queued", queued}, {"attempts_running", seconds_so_far.size()}};
    in_coordinator["summary"]["spend"]["tokens"] = 7;
    for (const int64_t seconds : seconds_so_far)
      in_coordinator["running"].push_back({{"since_ms", base::now_ms() - 1000 * seconds}});
    return overview.campaign(in_coordinator);
  };
  EXPECT_NEAR(look(0, {3590, 3590, 600}).at("seconds_left").get<double>(), 3000, 60);
  EXPECT_NEAR(look(10, {0, 3600}).at("seconds_left").get<double>(), 19800, 60);
  EXPECT_TRUE(look(0, {4000}).at("seconds_left").is_null());
  EXPECT_EQ(look(0, {1}).at("summary").at("spend").at("tokens"), 7);
}

TEST_F(CoordinatorFiles, FreeMemoryIsTheLeastOfTheMachinesAndTheContainers) {
  base::write_file(at("proc/meminfo"), "MemTotal: 9000 kB\nMemAvailable:  4000 kB\n");
  base::write_file(at("sys/fs/cgroup/memory.max"), "max\n");
  EXPECT_EQ(base::available_memory(folder()), 4000 * base::kKiB);
  base::write_file(at("sys/fs/cgroup/memory.max"), "1000\n");
  base::write_file(at("sys/fs/cgroup/memory.current"), "900\n");
  base::write_file(at("sys/fs/cgroup/memory.stat"), "anon 1\ninactive_file 300\n");
  EXPECT_EQ(base::available_memory(folder()), 400);
}

TEST_F(CoordinatorFiles, LimitsComeFromOurCgroupAndThoseAboveItInEitherVersion) {
  const auto write = [&](const char* file, const char* text) { base::write_file(at("sys/fs/cgroup") / file, text); };
  base::write_file(at("proc/meminfo"), "MemTotal: 9000 kB\n");
  base::write_file(at("proc/self/cgroup"), "4:memory:/docker/id\n2:cpu,cpuacct:/job\n0::/slice/unit\n");
  write("cpu.max", "max 100000");
  write("cpu/cpu.cfs_quota_us", "-1");
  EXPECT_EQ(base::total_memory(folder()), 9000 * base::kKiB);
  EXPECT_EQ(base::usable_cores(folder()), base::usable_cores(at("none")));
  write("slice/memory.max", "5000");
  write("slice/unit/memory.max", "max");
  write("slice/unit/cpu.max", "50000 100000");
  EXPECT_EQ(std::pair(base::total_memory(folder()), base::usable_cores(folder())), std::pair(5000UL, 1UL));
  write("slice/unit/cpu.max", "max 100000");
  write("memory/memory.limit_in_bytes", "3000");
  write("cpu/job/cpu.cfs_quota_us", "100000");
  write("cpu/job/cpu.cfs_period_us", "100000");
  EXPECT_EQ(std::pair(base::total_memory(folder()), base::usable_cores(folder())), std::pair(3000UL, 1UL));
}

TEST_F(CoordinatorFiles, PoolsWithOneFolderShareItsPlacesAndShortMemoryLeavesOne) {
  for (const auto& [memory, places] : {std::pair{64 * base::kGiB, 2}, {base::kGiB, 1}}) {
    const auto free_memory = [memory = memory] { return memory; };
    sandbox::BuildPool ours(folder(), 2, free_memory), theirs(folder(), 2, free_memory);
    std::vector<sandbox::BuildPool::Place> taken;
    taken.reserve(places);
    for (int place = 0; place < places; ++place) taken.push_back(ours.take({}));
    std::atomic<bool> has_place = false;
    std::jthread waiting([&] {
      const auto place = theirs.take({});
      has_place = true;
    });
    std::this_thread::sleep_for(std::chrono::milliseconds(60));
    EXPECT_FALSE(has_place);
    taken.pop_back();
    waiting.join();
    EXPECT_TRUE(has_place);
  }
}

}  // namespace
}  // namespace opsmith::daemon
