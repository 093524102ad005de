#include <sys/socket.h>

#include <csignal>
#include <future>

#include "agents/gateway/http_server.hpp"
#include "base/text.hpp"
#include "sandbox/installation.hpp"
#include "sandbox/jail/descriptors.hpp"
#include "sandbox/jail/jail.hpp"
#include "sandbox/jail/keeper/landlock.hpp"
#include "sandbox/jail/keeper/process_tree.hpp"
#include "sandbox/jail/private_files.hpp"
#include "tests/support.hpp"

namespace opsmith::sandbox {
namespace {

using namespace std::chrono_literals;
using End = Outcome::End;

class InEitherJail : public InFolder, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    const mode_t mask = ::umask(022);
    fs::permissions(folder(), fs::perms(0755));
    fs::create_directory(at("work"));
    ::setenv("OPSMITH_STAGING", folder().c_str(), 1);
    const JailSite site{Installation::locate().keeper()};
    jail_ = GetParam() == "bwrap" ? make_bubblewrap_jail(site) : make_process_jail(site);
    jail_->stage({site.keeper.parent_path() / "libopsmith_loopback.so"}, Staged::software);
    ::umask(mask);
  }

  Outcome shell(const std::string& script, Access access, Supervision supervision = {}) {
    if (access.writable.empty()) access.writable = {at("work")};
    supervision.time_limit = 60s;
    return jail_->run({{"bash", "-c", script}, {}, access.writable[0]}, access, supervision);
  }

  std::unique_ptr<Jail> jail_;
};
INSTANTIATE_TEST_SUITE_P(Kinds, InEitherJail, testing::Values("bwrap", "process"));

TEST_P(InEitherJail, WhatIsWrittenPastTheDiskLimitIsDeleted) {
  const Access access{.limits = {.disk_bytes = 4 * base::kMiB, .deletes_excess = true}};
  base::write_file(at("work/old"), std::string(5 * base::kMiB, 'x'));
  EXPECT_TRUE(shell("head -c 3M /dev/zero > allowed; truncate -s 9M sparse", access).succeeded());
  for (const std::string deed :
       {"head -c 6M /dev/zero > big; sleep 300", "head -c 6M /dev/zero > big", "head -c 6M /dev/zero > $TMPDIR/big",
        "mkdir d; head -c 6M /dev/zero | split -b 64k - d/; chmod 0 d", "mkdir e; touch e/{1..1100}",
        "exec 3> gone; rm gone; head -c 6M /dev/zero >&3; sleep 300"}) {
    const Outcome outcome = shell("echo > source; sleep 0.02; " + deed, access);
    EXPECT_EQ(outcome.describe_end(), "went over its disk limit of 4 MiB") << deed;
    EXPECT_LT(std::stoi(shell("du -sm . | cut -f1", {}).output), 10) << deed;
    EXPECT_TRUE(fs::exists(at("work/old")) && fs::exists(at("work/source"))) << deed;
  }
}

TEST_P(InEitherJail, AWorkerDiesOfSigkillOrSigtermOnlyFromOutside) {
  const auto [ours, theirs] = make_socket_pair();
  const Access worker{.channel = theirs.get()};
  for (const char* suicide : {"kill -9 $$", "kill -9 0", "kill $$", "kill 0"})
    EXPECT_EQ(shell(suicide, worker).code, SIGSYS) << suicide;
  EXPECT_THAT(shell("ulimit -t 1", worker).output, HasSubstr("not permitted"));
  EXPECT_EQ(shell("sleep 300 & kill $!; wait $!", worker).describe_end(), "exited with status 143");
  for (const int signal : {SIGKILL, SIGTERM}) {
    int launcher = 0;
    const auto kill_it = [&](std::string_view) {
      ::kill(keeper::descendants_of(launcher, keeper::read_process_tree()).back(), signal);
    };
    EXPECT_EQ(
        shell("echo; exec sleep 300", worker, {.on_output = kill_it, .on_start = [&](int pid) { launcher = pid; }}).end,
        End::evicted);
  }
}

TEST_P(InEitherJail, TheLargestOfTooManyJailsIsEvicted) {
  // A limit that no other test's jails have, since those with the same one are summed.
  const size_t limit = 48 * base::kMiB + static_cast<size_t>(::getpid());
  std::stop_source stop;
  std::vector<std::future<End>> ends;
  for (const char* size : {"16M", "17M", "26M"}) {
    fs::create_directory(at(size));
    ends.push_back(std::async(std::launch::async, [&, size] {
      return shell(std::string("dd if=/dev/zero count=1 bs=") + size + " | sleep 300",
                   {.writable = {at(size)}, .limits = {.memory_bytes = limit}}, {.stop = stop.get_token()})
          .end;
    }));
  }
  EXPECT_EQ(ends[2].get(), End::evicted);
  stop.request_stop();
  EXPECT_THAT((std::vector{ends[0].get(), ends[1].get()}), testing::Each(End::stopped));
}

TEST_P(InEitherJail, OneTcpAddressLeadsToItsSocketAndNoOtherSocketIsOpen) {
  const auto answer = [](agents::HttpCall& call) { call.respond(200, {}, "hello"); };
  agents::HttpServer own(answer), other(answer);
  fs::create_directory(at("own"));
  own.listen_on_socket(at("own/socket"));
  other.listen_on_socket(at("other"));
  fs::permissions(at("other"), fs::perms::all);
  const auto get = [&](const std::string& connection) {
    return shell("python3 -c 'import socket; " + connection +
                     R"(; s.send(b"GET / HTTP/1.1\r\n\r\n"); print(s.recv(999))')",
                 {.socket = at("own/socket")})
        .output;
  };
  EXPECT_THAT(
      get(R"(s = socket.create_connection(("127.0.0.1", 8099)); s.setsockopt(6, 1, 1); print(s.getpeername()))"),
      testing::AllOf(HasSubstr("('127.0.0.1', 8099)"), HasSubstr("HTTP/1.1 200")));
  if (GetParam() == "process" && keeper::landlock_version() < keeper::kLandlockWithSockets) return;
  EXPECT_THAT(get("s = socket.socket(socket.AF_UNIX); s.connect(\"" + at("other").native() + "\")"),
              HasSubstr("Error"));
}

TEST_P(InEitherJail, PrivateFilesOfAnExposedFolderStayHiddenEvenUnderAClosedHome) {
  if (!jail_->protects_files()) GTEST_SKIP() << "it needs root or Landlock";
  for (const std::string name : {"open", "key", "named", "closed/file"}) {
    base::write_file(at("home/notes") / name, '<' + name + '>');
    fs::permissions(at("home/notes") / name, fs::perms(name == "key" || name == "named" ? 0600 : 0644));
  }
  for (const char* closed : {"home", "home/notes/closed"}) fs::permissions(at(closed), fs::perms(0700));
  Access access{.readable = {at("home/notes"), at("home/notes/named")}};
  access.hidden = find_private_files(access.readable, access.readable);
  jail_->never_stage(access.hidden);
  jail_->stage(access.readable, Staged::for_this_run);
  EXPECT_EQ(shell("cd " + at("home/notes").native() + "; cat * closed/file 2>/dev/null", access).output,
            "<named><open>");
}

TEST(Processes, AnExitStatusThatWasLostIsNoSuccess) {
  const auto before = std::signal(SIGCHLD, SIG_IGN);
  EXPECT_THAT(error_of([] { run_process({{"/bin/false"}}, {}); }), HasSubstr("cannot wait for /bin/false"));
  std::signal(SIGCHLD, before);
}

}  // namespace
}  // namespace opsmith::sandbox
