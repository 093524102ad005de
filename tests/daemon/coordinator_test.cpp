#include <thread>

#include "base/headroom.hpp"
#include "base/time.hpp"
#include "daemon/service/messages.hpp"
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
  save_registry(at("campaigns.json"), registry);
  EXPECT_NE(load_registry(at("campaigns.json"), {}).campaigns.at(7).keys, "digest")
      << "what was redacted must not be run";
  EXPECT_THAT(base::read_file(at("campaigns.json")), Not(HasSubstr("secret")));
  const Invocation loaded =
      load_registry(at("campaigns.json"), {{"PATH", "/ours"}, {"MY_KEY", "ours"}}).campaigns.at(7).invocation;
  EXPECT_THAT(loaded.arguments, ElementsAre("clean"));
  EXPECT_EQ(loaded.environment, (sandbox::Environment{{"PATH", "/theirs"}, {"MY_KEY", "ours"}}));

  base::write_file(at("campaigns.json"), R"({"format": 2})");
  EXPECT_THAT(error_of([&] { load_registry(at("campaigns.json"), {}); }), HasSubstr("use a newer opsmith"));
}

TEST(Messages, EachKindComesBackAsItWasSent) {
  const auto expect_round_trip = [](const Message& message) {
    const std::string line = encode(messages::Envelope{message, 3, 4});
    EXPECT_EQ(encode(messages::decode(line)), line);
  };
  [&]<typename... Kinds>(messages::List<Kinds...>) { (expect_round_trip(Kinds()), ...); }(messages::AllKinds());

  const CampaignProgress progress{
      .run = {{"claude", "m", "cann"}, "thorough", "/b", "why", "", "", {{"e", "m", "429", 9, 1, 2}}},
      .totals = {.total = 5, .passed = 2, .spend = {3, {1, 2, 3, 4, true}, 0.25}},
      .running = {{"3_Add", 2, "judging", 7}},
      .until_ms = 99};
  expect_round_trip(
      ServiceStatus{.campaigns = {{.id = 1, .pid = 8, .exit_code = 0, .error = "算", .progress = progress}},
                    .devices = {{1024, "cann", "n1", "7", "leased", "hot", "3_Add", 1, 2, 0.5}}});
}

TEST(Messages, AnotherVersionCanBeStoppedAndIsNamedOtherwise) {
  EXPECT_EQ(encode(messages::Envelope{messages::Stop(), 1}), R"({"do":"stop","number":1})");
  EXPECT_TRUE(messages::decode(R"({"answers": 1})").message.is<messages::Done>());
  for (const char* line : {R"({"answers": 1, "error": "unknown"})", R"({"do": "glance"})", R"({"do": "join"})"})
    EXPECT_THAT(messages::decode(line).message.get<messages::Failure>().error, HasSubstr("another version"));
}

TEST(Overview, TimeLeftIsNeverLessThanTheLongestAttemptsAndSpendIsLive) {
  const Overview overview({.operators = {{{.name = "a", .result = Result{.ended_ms = 3'600'000}}}}});
  const auto look = [&](int queued, const std::vector<int64_t>& seconds_so_far) {
    CampaignProgress progress{.attempts_running = static_cast<int>(seconds_so_far.size()), .attempts_queued = queued};
    progress.totals.spend.usage.input = 7;
    for (const int64_t seconds : seconds_so_far)
      progress.running.push_back({.since_ms = base::now_ms() - 1000 * seconds});
    const CampaignListing listing{.progress = progress};
    return overview.campaign(&listing);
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
    std::vector<sandbox::BuildPool::Slot> taken;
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
