// The first process of every jail. It starts one command, enforces limits, and leaves no survivor.
//
// Its standard input is a control socket to the daemon. When that closes, for whatever reason, the jail ends.
// A descriptor that the daemon sends down it is never read, and so stays open until the keeper has gone.

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/statvfs.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>
#include <thread>

#include "sandbox/jail/keeper/bridge.hpp"
#include "sandbox/jail/keeper/confine.hpp"
#include "sandbox/jail/keeper/descriptor_passing.hpp"
#include "sandbox/jail/keeper/disk_meter.hpp"
#include "sandbox/jail/keeper/process_tree.hpp"
#include "sandbox/jail/keeper/report.hpp"
#include "sandbox/jail/keeper/supervisor.hpp"

namespace opsmith::sandbox::keeper {
namespace {

constexpr int kControlSocket = 0;
constexpr std::chrono::milliseconds kCheckInterval(200);

struct Options {
  size_t memory_bytes = SIZE_MAX;
  size_t processes = SIZE_MAX;
  size_t disk_bytes = INT64_MAX;
  std::vector<DiskMeter::Folder> metered;
  bool deletes_excess = false;
  std::string preload;
  Confinement confinement{.file_bytes = SIZE_MAX};
  SupervisorRules supervision;  ///< None unless it has folders.
  uint16_t bridge_port = 0;
  std::string bridge_socket;
  char** command = nullptr;
};

std::optional<Options> parse(int count, char** arguments) {
  Options options;
  for (int i = 1; i + 1 < count; ++i) {
    const std::string_view flag = arguments[i];
    if (flag == "--") {
      options.command = arguments + i + 1;
      return options;
    }
    if (flag == "--memory") {
      options.memory_bytes = std::stoull(arguments[++i]);
    } else if (flag == "--processes") {
      options.processes = std::stoull(arguments[++i]);
    } else if (flag == "--file-size") {
      options.confinement.file_bytes = std::stoull(arguments[++i]);
    } else if (flag == "--disk") {
      options.disk_bytes = std::stoull(arguments[++i]);
    } else if (flag == "--meter" || flag == "--meter-shared") {
      options.metered.push_back({arguments[++i], flag != "--meter"});
    } else if (flag == "--delete-excess") {
      options.deletes_excess = true;
    } else if (flag == "--no-self-kill") {
      options.confinement.no_self_kill = true;
    } else if (flag == "--preload") {
      options.preload = arguments[++i];
    } else if (flag == "--leave-root") {
      options.confinement.leave_root = true;
    } else if (flag == "--uid") {
      options.confinement.uid = static_cast<uid_t>(std::stoul(arguments[++i]));
    } else if (flag == "--group") {
      options.confinement.groups.push_back(static_cast<gid_t>(std::stoul(arguments[++i])));
    } else if (flag == "--no-network") {
      options.confinement.no_network = true;
    } else if (flag == "--read") {
      options.confinement.paths.readable.emplace_back(arguments[++i]);
    } else if (flag == "--list") {
      options.confinement.paths.listable.emplace_back(arguments[++i]);
    } else if (flag == "--any-socket") {
      options.confinement.paths.allows_any_socket = true;
    } else if (flag == "--write") {
      options.confinement.paths.writable.emplace_back(arguments[++i]);
    } else if (flag == "--own-folder") {
      options.supervision.folders.emplace_back(arguments[++i]);
    } else if (flag == "--own-socket") {
      options.supervision.socket = arguments[++i];
    } else if (flag == "--own-device") {
      options.supervision.device = arguments[++i];
    } else if (flag == "--bridge" && i + 2 < count) {
      options.bridge_port = static_cast<uint16_t>(std::stoul(arguments[++i]));
      options.bridge_socket = arguments[++i];
    } else {
      break;
    }
  }
  return std::nullopt;
}

// When the machine runs out of memory, the kernel is to end a jail's process, and not opsmith or the keeper.
void raise_oom_score() {
  const base::Fd score(::open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC));
  [[maybe_unused]] const ssize_t written = ::write(score.get(), "900", 3);
}

/// Forks a confined child that cannot reach the control socket. Returns -1, with errno set, if `body` returned in it.
template <typename Body>
pid_t start_confined(const Confinement& confinement, Body body) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return -1;
  const base::Fd failure(ends[0]);
  base::Fd starting(ends[1]);
  const pid_t pid = ::fork();
  if (pid == 0) {
    sigset_t none;
    ::sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
    raise_oom_score();
    if (::dup2(::open("/dev/null", O_RDONLY | O_CLOEXEC), kControlSocket) == kControlSocket && confine(confinement)) {
      body(starting);
    }
    const int cause = errno;
    ::_exit(::write(starting.get(), &cause, sizeof(cause)) > 0 ? 126 : 127);
  }
  starting.close();
  int cause = 0;
  if (pid < 0 || ::read(failure.get(), &cause, sizeof(cause)) <= 0) return pid;
  errno = cause;
  return -1;
}

bool start_bridge(const Options& options) {
  const base::Fd listener = listen_on_loopback(options.bridge_port);
  return listener && start_confined(options.confinement, [&](base::Fd& starting) {
                       starting.close();
                       bridge(listener, options.bridge_socket);
                     }) > 0;
}

pid_t start_command(const Options& options) {
  const auto execute = [&](base::Fd& /*starting*/) { ::execvp(*options.command, options.command); };
  if (options.supervision.folders.empty()) return start_confined(options.confinement, execute);
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return -1;
  const base::Fd ours(ends[0]);
  const base::Fd theirs(ends[1]);
  const pid_t pid = start_confined(options.confinement, [&](base::Fd& starting) {
    const base::Fd listener = hand_over_calls(options.supervision);
    if (listener && send_with_descriptor(theirs.get(), " ", listener.get())) execute(starting);
  });
  if (pid > 0) std::thread(supervise, receive_with_descriptor(ours.get(), 1).second, options.supervision).detach();
  return pid;
}

// Files in a jail's own /tmp and /dev live in memory too.
size_t memory_in_files() {
  size_t bytes = 0;
  for (const char* folder : {"/tmp", "/dev"}) {
    struct statvfs usage = {};
    if (::statvfs(folder, &usage) == 0) bytes += (usage.f_blocks - usage.f_bfree) * usage.f_frsize;
  }
  return bytes;
}

int32_t in_mib(size_t bytes) {
  return static_cast<int32_t>(bytes >> 20);
}

std::optional<Report> check_disk(DiskMeter& disk, const std::vector<pid_t>& processes) {
  const std::optional<size_t> limit = disk.measure(processes);
  return limit ? std::optional(Report{Report::Kind::out_of_disk, in_mib(*limit)}) : std::nullopt;
}

// Resource limits cannot do this: Claude Code reserves tens of GB that it never uses, and root ignores RLIMIT_NPROC.
std::optional<Report> check_limits(const Options& options, DiskMeter& disk, size_t& memory) {
  const std::vector<pid_t> processes = descendants();
  if (processes.size() > options.processes) return Report{Report::Kind::too_many_processes, 0};
  memory = ::getpid() == 1 ? memory_in_files() : 0;
  for (const pid_t pid : processes) memory += private_memory(pid);
  if (memory > options.memory_bytes) return Report{Report::Kind::out_of_memory, 0};
  return disk.is_due() ? check_disk(disk, processes) : std::nullopt;
}

Report keep(const Options& options, DiskMeter& disk) {
  sigset_t child_ended;
  ::sigemptyset(&child_ended);
  ::sigaddset(&child_ended, SIGCHLD);
  ::sigprocmask(SIG_BLOCK, &child_ended, nullptr);
  const base::Fd signals(::signalfd(-1, &child_ended, SFD_CLOEXEC | SFD_NONBLOCK));
  ::prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
  ::prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);

  if (options.bridge_port != 0 && !start_bridge(options)) return {Report::Kind::not_started, errno};
  if (!options.preload.empty()) {
    const char* others = std::getenv("LD_PRELOAD");
    ::setenv("LD_PRELOAD", (others != nullptr ? others + (':' + options.preload) : options.preload).c_str(), 1);
  }
  const pid_t command = start_command(options);
  if (command < 0) return {Report::Kind::not_started, errno};

  size_t memory = 0;
  for (auto next_check = std::chrono::steady_clock::now() + kCheckInterval;;) {
    std::array<pollfd, 2> watched{{{kControlSocket, POLLRDHUP, 0}, {signals.get(), POLLIN, 0}}};
    ::poll(watched.data(), watched.size(), kCheckInterval.count());
    if (watched[0].revents != 0) return {Report::Kind::stopped, 0};

    signalfd_siginfo ignored = {};
    while (::read(signals.get(), &ignored, sizeof(ignored)) > 0) continue;
    int status = 0;
    for (pid_t pid = 0; (pid = ::waitpid(-1, &status, WNOHANG)) > 0;) {
      if (pid != command) continue;
      if (options.confinement.no_self_kill && WIFSIGNALED(status) &&
          (WTERMSIG(status) == SIGKILL || WTERMSIG(status) == SIGTERM))
        return {Report::Kind::killed, in_mib(memory)};
      return WIFSIGNALED(status) ? Report{Report::Kind::signalled, WTERMSIG(status)}
                                 : Report{Report::Kind::exited, WEXITSTATUS(status)};
    }
    if (std::chrono::steady_clock::now() < next_check) continue;
    if (const auto exceeded = check_limits(options, disk, memory)) return *exceeded;
    next_check = std::chrono::steady_clock::now() + kCheckInterval;
  }
}

// The command may have gone over the limit since the last look, and have ended for that very reason.
Report clear_up(const Options& options, DiskMeter& disk, Report report) {
  if (!options.deletes_excess) return report;
  if (report.kind != Report::Kind::out_of_disk) report = check_disk(disk, {}).value_or(report);
  const Confinement& jail = options.confinement;
  // With the jail's rights, so that no link of its making can lead root astray.
  if (report.kind == Report::Kind::out_of_disk && (jail.uid == 0 || become(jail.uid, jail.groups)))
    disk.delete_excess(static_cast<size_t>(report.code) << 20);
  return report;
}

}  // namespace
}  // namespace opsmith::sandbox::keeper

int main(int count, char** arguments) {
  using namespace opsmith::sandbox::keeper;
  auto options = parse(count, arguments);
  if (!options) {
    std::fputs("opsmith-keeper is started by opsmith, not by hand\n", stderr);
    return 2;
  }
  DiskMeter disk(options->disk_bytes, options->metered, options->confinement.uid);
  size_t& file_bytes = options->confinement.file_bytes;
  if (options->deletes_excess) file_bytes = std::min(file_bytes, disk.largest_file().value_or(SIZE_MAX));
  const Report ending = keep(*options, disk);
  end_descendants();
  const Report report = clear_up(*options, disk, ending);
  ::send(kControlSocket, &report, sizeof(report), MSG_NOSIGNAL);
  return 0;
}
