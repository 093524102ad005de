#include "sandbox/jail/keeper/supervisor.hpp"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstddef>
#include <cstring>
#include <filesystem>

#include "sandbox/jail/keeper/landlock.hpp"
#include "sandbox/jail/keeper/process_tree.hpp"
#include "sandbox/jail/keeper/seccomp_filter.hpp"

namespace opsmith::sandbox::keeper {
namespace {

/// An answer is this, 0 for success, or an errno.
constexpr int kLetThrough = -1;

std::string path_of(const base::Fd& file) {
  return "/proc/self/fd/" + std::to_string(file.get());
}

std::string real_path(const std::string& path) {
  std::error_code absent;
  return std::filesystem::canonical(path, absent);
}

/// Where the card's driver runs as this user too, its sockets cannot be told from the user's.
bool shares_a_uid_with_the_driver(const SupervisorRules& rules) {
  struct stat node = {};
  return ::stat(rules.device.c_str(), &node) == 0 && node.st_uid == ::geteuid();
}

/// One system call of the jail's, which waits for its answer.
class PendingCall {
 public:
  PendingCall(const base::Fd& listener, const SupervisorRules& rules, const seccomp_notif& call)
      : listener_(listener),
        rules_(rules),
        call_(call),
        caller_(static_cast<pid_t>(call.pid)),
        proc_("/proc/" + std::to_string(call.pid)) {}

  void answer() const {
    const int call = call_.data.nr;
    if (call == SCMP_SYS(connect)) return reply(connect());
    if (call == SCMP_SYS(chmod)) return reply(change_mode(open_path(AT_FDCWD, read_path(0)), 1));
    if (call == SCMP_SYS(fchmodat)) return reply(change_mode(open_path(number(0), read_path(1)), 2));
    if (call == SCMP_SYS(fchmod)) return reply(change_mode(open_path(AT_FDCWD, descriptor_path(number(0))), 1));
    if (call == SCMP_SYS(kill) && number(0) <= 0) return signal_group(number(0), number(1));
    // The other calls signal one process or thread.
    reply(is_descendant(number(0)) ? kLetThrough : proc_file(number(0), "stat").empty() ? ESRCH : EPERM);
  }

 private:
  int number(size_t argument) const { return static_cast<int>(call_.data.args[argument]); }
  std::string descriptor_path(int descriptor) const { return proc_ + "/fd/" + std::to_string(descriptor); }

  void reply(int answer) const {
    seccomp_notif_resp response{.id = call_.id, .val = 0, .error = -std::max(answer, 0), .flags = 0};
    if (answer == kLetThrough) response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    ::ioctl(listener_.get(), SECCOMP_IOCTL_NOTIF_SEND, &response);
  }

  std::string read_memory(size_t argument, size_t most) const {
    std::string bytes(most, '\0');
    const base::Fd memory(::open((proc_ + "/mem").c_str(), O_RDONLY | O_CLOEXEC));
    const ssize_t count = ::pread(memory.get(), bytes.data(), most, static_cast<off_t>(call_.data.args[argument]));
    bytes.resize(static_cast<size_t>(std::max<ssize_t>(count, 0)));
    return bytes;
  }

  std::string read_path(size_t argument) const {
    const std::string bytes = read_memory(argument, PATH_MAX);
    return bytes.substr(0, bytes.find('\0'));
  }

  /// What the path leads to for the caller.
  base::Fd open_path(int folder, std::string path) const {
    constexpr std::string_view kSelf = "/proc/self/";
    if (path.starts_with(kSelf)) path.replace(0, kSelf.size() - 1, proc_);
    if (!path.empty() && !path.starts_with('/'))
      path.insert(0, (folder == AT_FDCWD ? proc_ + "/cwd" : descriptor_path(folder)) + '/');
    return base::Fd(::open(path.c_str(), O_PATH | O_CLOEXEC));
  }

  bool is_in_the_jail(const base::Fd& file) const {
    std::error_code unreadable;
    const std::string path = std::filesystem::read_symlink(path_of(file), unreadable).native() + '/';
    return std::any_of(rules_.folders.begin(), rules_.folders.end(),
                       [&](const std::string& folder) { return path.starts_with(folder + '/'); });
  }

  int change_mode(const base::Fd& file, size_t argument) const {
    if (!file) return errno;
    if (!is_in_the_jail(file)) return EPERM;
    return ::chmod(path_of(file).c_str(), static_cast<mode_t>(number(argument))) == 0 ? 0 : errno;
  }

  int connect() const {
    constexpr size_t kNameAt = offsetof(sockaddr_un, sun_path);
    const std::string address = read_memory(1, std::min<size_t>(call_.data.args[2], sizeof(sockaddr_un)));
    if (address.size() <= kNameAt) return EINVAL;
    const std::string name = address.substr(kNameAt);
    const bool is_abstract = name[0] == '\0';
    // The driver's sockets have types and options of their own, so there the caller's own socket must be connected.
    const bool has_card = !rules_.device.empty();
    if (is_abstract) return has_card ? kLetThrough : connect_to(name, true);

    const base::Fd file = open_path(AT_FDCWD, name.substr(0, name.find('\0')));
    struct stat status = {};
    if (!file || ::fstat(file.get(), &status) != 0) return errno;
    const bool is_allowed =
        is_in_the_jail(file) || (!rules_.socket.empty() && real_path(path_of(file)) == rules_.socket);
    if (has_card) return is_allowed || status.st_uid != ::geteuid() ? kLetThrough : EACCES;
    return is_allowed ? connect_to(path_of(file), false) : EACCES;
  }

  /// Puts a connected socket in the place of the caller's. Docker does not let the keeper borrow that one.
  int connect_to(const std::string& name, bool needs_peer_in_the_jail) const {
    const base::Fd socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const auto limit_wait = [&](time_t seconds) {
      const timeval limit{seconds, 0};
      ::setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
    };
    sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
    const size_t size = offsetof(sockaddr_un, sun_path) + name.copy(address.sun_path, sizeof(address.sun_path));
    limit_wait(5);  // For a server whose queue is full, since the jail's other calls wait too.
    if (::connect(socket.get(), reinterpret_cast<sockaddr*>(&address), static_cast<socklen_t>(size)) != 0) return errno;
    limit_wait(0);
    ucred peer = {};
    socklen_t peer_size = sizeof(peer);
    ::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &peer_size);
    if (needs_peer_in_the_jail && !is_descendant(peer.pid)) return EACCES;

    const std::string info = proc_file(caller_, ("fdinfo/" + std::to_string(number(0))).c_str());
    const size_t at = info.find("flags:");
    if (at == std::string::npos) return EBADF;
    const auto flags = static_cast<uint32_t>(std::strtoul(&info[at + std::strlen("flags:")], nullptr, 8));
    ::fcntl(socket.get(), F_SETFL, flags & O_NONBLOCK);
    seccomp_notif_addfd replacement{.id = call_.id,
                                    .flags = SECCOMP_ADDFD_FLAG_SETFD,
                                    .srcfd = static_cast<uint32_t>(socket.get()),
                                    .newfd = static_cast<uint32_t>(number(0)),
                                    .newfd_flags = flags & O_CLOEXEC};
    return ::ioctl(listener_.get(), SECCOMP_IOCTL_NOTIF_ADDFD, &replacement) >= 0 ? 0 : errno;
  }

  void signal_group(pid_t target, int signal) const {
    const pid_t group = target == 0 ? ::getpgid(caller_) : -target;
    std::vector<pid_t> members = descendants();
    std::erase_if(members, [&](pid_t pid) { return target == -1 ? pid == caller_ : ::getpgid(pid) != group; });
    reply(members.empty() ? ESRCH : 0);  // First, or a signal to the caller would make it start the call again.
    for (const pid_t pid : members) ::kill(pid, signal);
  }

  const base::Fd& listener_;
  const SupervisorRules& rules_;
  const seccomp_notif& call_;
  pid_t caller_;
  std::string proc_;
};

}  // namespace

base::Fd hand_over_calls(const SupervisorRules& rules) {
  std::vector<CallRule> supervised{{"chmod"}, {"fchmod"}, {"fchmodat"}, {"kill"}};
  std::vector<CallRule> refused{{"chown"}, {"fchown"}, {"lchown"}, {"fchownat"}};
  // Programs fall back from these to the calls above.
  std::vector<CallRule> absent{{"fchmodat2", {}, 452}, {"setxattrat", {}, 463}, {"removexattrat", {}, 466}};
  // An access list is an extended attribute.
  const std::vector<CallRule> unsupported{{"setxattr"},    {"lsetxattr"},    {"fsetxattr"},
                                          {"removexattr"}, {"lremovexattr"}, {"fremovexattr"}};
  if (landlock_version() < kLandlockWithScopes) {  // Runtimes signal their own threads often, so only where needed.
    supervised.insert(supervised.end(), {{"tkill"}, {"tgkill"}, {"rt_sigqueueinfo"}, {"rt_tgsigqueueinfo"}});
    refused.insert(refused.end(), {{"fcntl", {int_is(1, F_SETOWN)}},
                                   {"fcntl", {int_is(1, F_SETOWN_EX)}},
                                   {"ioctl", {int_is(1, FIOSETOWN)}},
                                   {"ioctl", {int_is(1, SIOCSPGRP)}}});
    absent.push_back({"pidfd_send_signal"});
  }
  if (!shares_a_uid_with_the_driver(rules)) supervised.push_back({"connect"});
  if (rules.device.empty()) {  // A datagram reaches any socket without a connection.
    constexpr uint32_t kTypeBits = 0xF;
    for (const uint32_t type : {SOCK_DGRAM, SOCK_RAW})
      refused.insert(refused.end(),
                     {{"socket", {int_is(1, type, kTypeBits)}}, {"socketpair", {int_is(1, type, kTypeBits)}}});
  }
  base::Fd listener;
  if (load_filter(SCMP_ACT_ERRNO(EPERM), refused) && load_filter(SCMP_ACT_ERRNO(ENOSYS), absent) &&
      load_filter(SCMP_ACT_ERRNO(ENOTSUP), unsupported))
    load_filter(SCMP_ACT_NOTIFY, supervised, &listener);
  return listener;
}

void supervise(const base::Fd& listener, const SupervisorRules& rules) {
  SupervisorRules real{{}, real_path(rules.socket), rules.device};
  for (const std::string& folder : rules.folders) {
    if (std::string path = real_path(folder); !path.empty()) real.folders.push_back(std::move(path));
  }
  for (pollfd watched{listener.get(), POLLIN, 0}; (watched.revents & (POLLHUP | POLLNVAL)) == 0;) {
    seccomp_notif call = {};
    if (::poll(&watched, 1, -1) > 0 && (watched.revents & POLLIN) != 0 &&
        ::ioctl(listener.get(), SECCOMP_IOCTL_NOTIF_RECV, &call) == 0)
      PendingCall(listener, real, call).answer();
  }
}

}  // namespace opsmith::sandbox::keeper
