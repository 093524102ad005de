#include "sandbox/jail/jail.hpp"

#include <fcntl.h>

#include <csignal>
#include <thread>

#include "sandbox/installation.hpp"
#include "tests/support.hpp"

namespace opsmith::sandbox {
namespace {

using namespace std::chrono_literals;

class Jailed : public InFolder {
 protected:
  void SetUp() override {
    base::write_file(at("shown/file"), "public");
    base::write_file(at("shown/secret/key"), "private");
    base::write_file(at("shown/secret/mine/file"), "mine");
    base::write_file(at("elsewhere"), "private");
    fs::create_directory(at("work"));
    jail_ = make_bubblewrap_jail({Installation::locate().keeper(), {at("shown/secret")}});
  }

  Outcome shell(const std::string& script, const Supervision& supervision = {.time_limit = 60s}, Limits limits = {}) {
    return jail_->run({{"bash", "-c", script}, {}, at("work")},
                      {.readable = {at("shown"), at("shown/secret/mine")}, .writable = {at("work")}, .limits = limits},
                      supervision);
  }

  /// Whether a process that took the lock of `kSurvivor` still lives.
  bool has_survivor() const { return !base::FileLock::try_acquire(at("work/lock")); }
  static constexpr const char* kSurvivor =
      "setsid flock lock bash -c 'trap \"\" TERM; touch locked; sleep 300' & until [ -e locked ]; do sleep 0.01; "
      "done; ";

  std::unique_ptr<Jail> jail_;
};

TEST_F(Jailed, ReportsExitsAndSignalsApart) {
  const Outcome exited = shell("echo out; echo err >&2; exit 139");
  EXPECT_EQ(exited.end, Outcome::End::exited);
  EXPECT_EQ(exited.code, 139);
  EXPECT_EQ(exited.output, "out\nerr\n");
  const Outcome crashed = shell("kill -SEGV $$");
  EXPECT_EQ(crashed.end, Outcome::End::signalled);
  EXPECT_EQ(crashed.code, SIGSEGV);
}

TEST_F(Jailed, AMissingProgramIsAnErrorAndNotAnOutcome) {
  EXPECT_THAT(error_of([&] { jail_->run({{"no-such-program"}}, {}, {}); }), HasSubstr("cannot start no-such-program"));
}

TEST_F(Jailed, ArgumentsArriveUnchanged) {
  EXPECT_EQ(jail_->run({{"printf", "[%s]", "", "a b", "\"q\"", "$HOME", "算子"}}, {}, {}).output,
            "[][a b][\"q\"][$HOME][算子]");
}

TEST_F(Jailed, SeesOnlyWhatItIsGiven) {
  EXPECT_EQ(shell("cat ../shown/file ../shown/secret/mine/file").output, "publicmine");
  EXPECT_THAT(shell("cat ../elsewhere ../shown/secret/key").output, Not(HasSubstr("private")));
  EXPECT_FALSE(shell("test -e /etc/shadow").succeeded());
}

TEST_F(Jailed, WritesOnlyItsWorkspace) {
  EXPECT_TRUE(shell("echo x > made").succeeded());
  EXPECT_EQ(base::read_file(at("work/made")), "x\n");
  EXPECT_FALSE(shell("echo x > ../shown/file").succeeded());
  EXPECT_EQ(shell("for p in /usr /usr/bin / /proc/sys/kernel/core_pattern; do test -w $p && echo $p; done").output, "");
}

TEST_F(Jailed, InheritsNoVariableDescriptorPrivilegeOrNetwork) {
  ::setenv("OPSMITH_TEST_SECRET", "1", 1);
  const base::Fd inheritable(::open(at("elsewhere").c_str(), O_RDONLY));
  EXPECT_THAT(shell("env").output, Not(HasSubstr("OPSMITH_TEST_SECRET")));
  EXPECT_EQ(shell("exec ls /proc/self/fd").output, "0\n1\n2\n3\n");  // The last is the listing's own.
  EXPECT_EQ(shell("id -u; grep CapEff /proc/self/status").output, "1000\nCapEff:\t0000000000000000\n");
  EXPECT_EQ(shell("tail -n +3 /proc/net/dev | cut -d: -f1 | tr -d ' ' | grep -E '^(lo|eth|en|wl)'").output, "lo\n");
  EXPECT_THAT(shell("unshare --user true").output, HasSubstr("not permitted"));
}

TEST_F(Jailed, NothingSurvivesANormalExit) {
  EXPECT_TRUE(shell(kSurvivor).succeeded());
  EXPECT_FALSE(has_survivor());
}

TEST_F(Jailed, NothingSurvivesAStop) {
  std::stop_source stop;
  const auto on_output = [&](std::string_view) {
    EXPECT_TRUE(has_survivor());
    stop.request_stop();
  };
  const Outcome outcome =
      shell(std::string(kSurvivor) + "echo ready; sleep 300", {.stop = stop.get_token(), .on_output = on_output});
  EXPECT_EQ(outcome.end, Outcome::End::stopped);
  EXPECT_FALSE(has_survivor());
}

TEST_F(Jailed, EndlessOutputIsCutAndTheTimeLimitHolds) {
  const Outcome outcome = shell("trap '' TERM; yes", {.time_limit = 1s});
  EXPECT_EQ(outcome.end, Outcome::End::timed_out);
  EXPECT_LT(outcome.output.size(), base::kMiB);
}

TEST_F(Jailed, LimitsMemoryProcessesAndFiles) {
  const Supervision supervision{.time_limit = 60s};
  const Limits little_memory{.memory_bytes = 32 * base::kMiB};
  EXPECT_EQ(shell("x=$(head -c 64M /dev/zero | tr '\\0' x); sleep 300; echo", supervision, little_memory).end,
            Outcome::End::out_of_memory);
  EXPECT_EQ(shell("head -c 64M /dev/zero > /tmp/x; sleep 300", supervision, little_memory).end,
            Outcome::End::out_of_memory);
  EXPECT_EQ(shell("for i in {1..30}; do sleep 300 & done; wait", supervision, {.processes = 10}).end,
            Outcome::End::too_many_processes);
  EXPECT_FALSE(shell("head -c 2M /dev/zero > big", supervision, {.file_bytes = base::kMiB}).succeeded());
  EXPECT_EQ(fs::file_size(at("work/big")), base::kMiB);
}

}  // namespace
}  // namespace opsmith::sandbox
