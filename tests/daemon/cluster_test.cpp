#include <fcntl.h>
#include <sys/socket.h>

#include <future>
#include <random>

#include "daemon/cluster/cluster_manager.hpp"
#include "daemon/cluster/remote_backend.hpp"
#include "daemon/cluster/remote_task_runner.hpp"
#include "sandbox/execution/run_on_device.hpp"
#include "sandbox/jail/descriptors.hpp"
#include "tests/support.hpp"

namespace opsmith::daemon {
namespace {

using namespace std::chrono_literals;
using namespace messages;
using testing::Field;

class ClusterManagerTest : public testing::Test {
 protected:
  ClusterManagerTest() { join(1); }

  void join(int campaign) {
    const Cluster cluster{.backend = "emulator", .most_workers = 3, .idle = 300s, .patience = 60s};
    allocator_.join(campaign, "emulator", {.pool = cluster_.join(campaign, cluster)});
  }
  void leave(int campaign) {
    allocator_.leave(campaign, now_);
    cluster_.leave(campaign, now_);
  }
  void request(uint64_t ticket, int campaign = 1) { allocator_.handle(campaign, RequestLease{ticket}, now_); }
  void release(uint64_t ticket, int campaign = 1) { allocator_.handle(campaign, ReleaseLease{ticket}, now_); }
  void arrive(int job, const std::string& node = "n1") {
    cluster_.handle_worker_message(job, WorkerReady{node, std::to_string(job)}, now_);
  }
  void send_task(int device, const std::string& name, int campaign = 1) {
    cluster_.handle_campaign_message(campaign, StartTask{name, device}, now_);
  }
  void end_task(int job, const std::string& name) { cluster_.handle_worker_message(job, TaskEnded{name}, now_); }
  /// Workers answer, unless they are silent.
  void pass(std::chrono::seconds time) {
    for (const auto until = now_ + time; now_ < until; now_ += 1s) {
      for (const int job : std::exchange(called_, {})) {
        if (!silent_.contains(job)) cluster_.handle_worker_message(job, Pong(), now_);
      }
      cluster_.review(now_);
    }
  }
  /// The messages of one kind that campaigns were sent since the last call.
  template <typename Kind>
  std::vector<Kind> sent() {
    std::vector<Kind> found;
    for (const Message& message : std::exchange(mail_, {})) {
      if (message.is<Kind>()) found.push_back(*message.as<Kind>());
    }
    return found;
  }
  std::vector<DeviceStatus> devices() const { return allocator_.devices(now_); }

  Clock::time_point now_;
  std::vector<Message> mail_;
  std::map<int, std::set<std::string>> jobs_;  ///< With the nodes that each avoids.
  std::set<int> called_;
  std::set<int> silent_;
  DeviceAllocator allocator_{1, {.send = [this](int, const Message& message) { mail_.push_back(message); }}};
  ClusterManager cluster_{allocator_,
                          {.start = [this](int job, const Cluster&, const auto& excluded) { jobs_[job] = excluded; },
                           .end = [this](int job, bool) { jobs_.erase(job); },
                           .send_to_worker = [this](int job, const Message&) { called_.insert(job); },
                           .send_to_campaign = [this](int, const Message& message) { mail_.push_back(message); }}};
};

TEST_F(ClusterManagerTest, RefusesTheLateResultOfAWorkerThatWasGivenUp) {
  request(1);
  pass(1s);
  arrive(1);
  send_task(1024, "first");
  silent_.insert(1);
  pass(62s);
  EXPECT_THAT(sent<TaskLost>(), ElementsAre(Field(&TaskLost::why, "lost: silent for 60 s")));

  release(1);
  request(2);
  pass(1s);
  EXPECT_THAT(jobs_, ElementsAre(testing::Pair(2, ElementsAre("n1"))));
  arrive(2, "n2");
  send_task(1024, "second");
  end_task(1, "first");
  end_task(1, "second");
  arrive(1);
  end_task(2, "first");
  EXPECT_THAT(sent<TaskEnded>(), testing::IsEmpty());
  end_task(2, "second");
  EXPECT_THAT(sent<TaskEnded>(), ElementsAre(Field(&TaskEnded::task, "second")));
  EXPECT_EQ(devices().size(), 1);
}

TEST_F(ClusterManagerTest, AQueuedJobAvoidsANodeOnlyForAWhile) {
  request(1);
  pass(1s);
  cluster_.handle_worker_message(1, WorkerUnfit{"n1", "no Python"}, now_);
  pass(590s);
  EXPECT_THAT(jobs_, ElementsAre(testing::Pair(2, ElementsAre("n1"))));
  EXPECT_EQ(cluster_.obstacle(1), "Slurm has given it no worker: on n1, no Python; n1 is avoided for now");
  pass(20s);
  EXPECT_THAT(jobs_, ElementsAre(testing::Pair(3, testing::IsEmpty())));
}

TEST_F(ClusterManagerTest, SaysForHowLongATaskWasHeldUp) {
  request(1);
  pass(1s);
  arrive(1);
  for (const int seconds : {0, 20}) {
    send_task(1024, "run");
    pass(30s);
    silent_.insert(1);
    pass(std::chrono::seconds(seconds));
    silent_.clear();
    end_task(1, "run");
    EXPECT_NEAR(sent<TaskEnded>().at(0).result.outcome.held_up.count(), 1000 * seconds, 1000);
  }
}

TEST_F(ClusterManagerTest, GivesUpAtTheStartOnARefusalButNotOnAnOutage) {
  request(1);
  for (const char* why : {"Unable to contact slurm controller", "Invalid account"}) {
    for (int minute = 0; minute < 5; ++minute) {
      pass(61s);
      cluster_.handle_job_end(jobs_.begin()->first, why, now_);
    }
    EXPECT_EQ(sent<NoWorkers>().empty(), why[0] == 'U');
  }
}

TEST_F(ClusterManagerTest, ShrinksWhenLightWorkGoesOn) {
  for (int ticket = 1; ticket <= 5; ++ticket) request(ticket);
  pass(1s);
  ASSERT_EQ(jobs_.size(), 3);
  arrive(1);
  arrive(2);
  for (int ticket = 5; ticket >= 1; --ticket) release(ticket);
  for (int ticket = 6; ticket < 20; ++ticket) {
    request(ticket);
    pass(10s);
    release(ticket);
    pass(20s);
  }
  EXPECT_EQ(jobs_.size(), 1);
  EXPECT_EQ(devices().size(), 1);
}

TEST_F(ClusterManagerTest, SharesWorkersButOnlyUnderALease) {
  join(2);
  allocator_.join(3, "emulator", {.devices = {0}});
  allocator_.add("emulator", 1);
  request(1);
  pass(1s);
  EXPECT_THAT(sent<LeaseGranted>(), testing::IsEmpty());
  arrive(1);
  send_task(1024, "stolen", 2);
  EXPECT_EQ(sent<TaskLost>().size(), 1);

  request(1, 2);
  leave(1);
  EXPECT_THAT(sent<LeaseGranted>(), ElementsAre(Field(&LeaseGranted::device, 1024)));
  leave(2);
  EXPECT_THAT(jobs_, testing::IsEmpty());
}

TEST_F(ClusterManagerTest, WaitsOutAnOutageOnceItHasHadAWorker) {
  request(1);
  pass(1s);
  arrive(1);
  request(2);
  request(3);
  int refusals = 0;
  for (int second = 0; second < 3600; ++second) {
    for (const auto& [job, excluded] : std::map(jobs_)) cluster_.handle_job_end(job, "no controller", now_), ++refusals;
    pass(1s);
  }
  EXPECT_LT(refusals, 80);
  EXPECT_THAT(sent<NoWorkers>(), testing::IsEmpty());
  EXPECT_EQ(cluster_.obstacle(1), "Slurm has given it no worker: no controller");
  pass(60s);
  arrive(jobs_.begin()->first);
  EXPECT_THAT(sent<LeaseGranted>(), ElementsAre(Field(&LeaseGranted::ticket, 2)));
}

TEST_F(ClusterManagerTest, EndsEachTaskOnceWhateverHappensToItsWorker) {
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed): so that a failure comes again.
  std::map<std::string, int> endings;
  std::map<std::string, uint64_t> ticket_of;
  for (int step = 1; step < 4000 || !ticket_of.empty() || !jobs_.empty(); ++step) {
    ASSERT_LT(step, 20000) << "a task or a job never ends";
    if (step < 4000 && random() % 20 == 0) request(step);
    const int job = jobs_.empty() ? 0 : std::next(jobs_.begin(), static_cast<int>(random() % jobs_.size()))->first;
    const unsigned luck = random() % 100;
    if (luck == 0) silent_.insert(job);
    if (luck == 1) cluster_.handle_job_end(job, "pre-empted", now_);
    if (luck == 2) cluster_.handle_worker_message(job, WorkerUnfit(), now_);
    if (luck > 50 && !silent_.contains(job)) arrive(job);
    for (const auto& [name, ticket] : ticket_of) {
      if (luck > 70 && !silent_.contains(job)) end_task(job, name);
    }
    pass(1s);
    ASSERT_LE(jobs_.size(), 3);
    for (const Message& message : std::exchange(mail_, {})) {
      if (const auto* granted = message.as<LeaseGranted>()) {
        ticket_of[std::to_string(granted->ticket)] = granted->ticket;
        send_task(granted->device, std::to_string(granted->ticket));
      } else if (const std::string* task = message.task()) {
        ASSERT_EQ(++endings[*task], 1);
        release(ticket_of.extract(*task).mapped());
      }
    }
  }
  EXPECT_GT(endings.size(), 100);
  EXPECT_TRUE(devices().empty());
}

/// A node's backend, whose jail is a function of its channel.
class ScriptedNode : public sandbox::Backend {
 public:
  std::string name() const override { return "scripted"; }
  std::string soc() const override { return "Ascend910B2"; }
  void build(const sandbox::Candidate& /*candidate*/, const fs::path& /*tree*/,
             const std::stop_token& /*stop*/) override {}
  fs::path headers() const override { return {}; }
  sandbox::Outcome run_worker(int /*device*/, const std::string& /*worker*/,
                              const std::vector<std::string>& /*arguments*/, sandbox::Access access,
                              std::chrono::seconds /*time_limit*/, const std::stop_token& /*stop*/) override {
    jail(access.channel);
    return {.output = "done"};
  }

  std::function<void(int channel)> jail;
};

class RemoteTaskTest : public InFolder {
 protected:
  RemoteTaskTest() {
    remote_.remote_tasks().connect([this](const Message& message) {
      const std::scoped_lock lock(mutex_);
      runner_.handle(decode(encode({message})).message);
    });
  }

  sandbox::Outcome run(sandbox::Access access) { return remote_.run_worker(0, "", {}, std::move(access), 1s, {}); }

  /// Waits for the next piece.
  static std::pair<std::string, base::Fd> receive(int socket) {
    char first = 0;
    ::recv(socket, &first, 1, MSG_PEEK);
    return sandbox::receive_with_descriptor(socket, base::kMiB);
  }

  ScriptedNode node_;
  RemoteBackend remote_{std::make_unique<ScriptedNode>(), {}};
  std::mutex mutex_;
  RemoteTaskRunner runner_{
      {"n1", "7"},
      0,
      {.send_to_coordinator =
           [this](const Message& message) { remote_.remote_tasks().handle(decode(encode({message})).message); },
       .backend_for = [this](const WorkerSetup&) -> sandbox::Backend& { return node_; }}};
};

TEST_F(RemoteTaskTest, CarriesAnyBytesBothWaysAndFilesOnlyToTheJail) {
  base::write_file(at("输入"), "inputs");
  std::string answer(3 * base::kMiB, 0);
  std::ranges::generate(answer, [state = 1U]() mutable { return static_cast<char>((state *= 2654435761U) >> 24U); });
  node_.jail = [&](int channel) {
    const auto [order, file] = receive(channel);
    sandbox::send_with_descriptor(channel, order + base::read_all(file, "it", 100), file.get());
    EXPECT_EQ(::send(channel, answer.data(), answer.size(), 0), answer.size());
  };
  const auto ends = sandbox::make_socket_pair();
  auto outcome = std::async([&] { return run({.channel = ends.second.get()}); });
  const base::Fd file(::open(at("输入").c_str(), O_RDONLY | O_CLOEXEC));
  sandbox::send_with_descriptor(ends.first.get(), "order\n", file.get());

  const std::string expected = "order\ninputs" + answer;
  std::string heard;
  while (heard.size() < expected.size()) {
    const auto [bytes, descriptor] = receive(ends.first.get());
    EXPECT_FALSE(descriptor);
    heard += bytes;
  }
  EXPECT_TRUE(heard == expected);
  EXPECT_EQ(outcome.get().output, "done");
}

TEST_F(RemoteTaskTest, TheFirstCheckNamesAFolderThatIsNotShared) {
  const auto leases = [&](const std::stop_token&) {
    base::remove_tree(at("local"));
    return std::make_shared<sandbox::Lease>(0);
  };
  EXPECT_EQ(
      error_of([&] { remote_.check_first_worker({at("shared"), at("local")}, {}, 1, leases, {}); }),
      "on n1, " + at("local").native() + " is not the daemon's; it must be on a file system that the nodes share");
}

TEST(DeviceLost, IsNobodysFaultUntilItComesAgainAndAgain) {
  ScriptedNode backend;
  const auto run_losing = [&](int losses) {
    sandbox::run_on_device(
        backend, [](const std::stop_token&) { return std::make_shared<sandbox::Lease>(0); }, {},
        [&](int /*device*/) {
          return losses-- > 0 ? throw sandbox::DeviceLost("gone") : sandbox::DeviceSymptom::none;
        });
  };
  EXPECT_NO_THROW(run_losing(7));
  EXPECT_THAT(error_of([&] { run_losing(8); }), HasSubstr("8 workers in a row were lost"));
}

}  // namespace
}  // namespace opsmith::daemon
