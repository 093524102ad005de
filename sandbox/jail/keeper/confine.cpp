#include "sandbox/jail/keeper/confine.hpp"

#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <memory>
#include <string>
#include <string_view>

#include "base/fd.hpp"
#include "sandbox/jail/keeper/seccomp_filter.hpp"

namespace opsmith::sandbox::keeper {
namespace {

// No compiler, kernel or agent needs these, and each widens the way into the kernel or into another process.
constexpr std::array kRefusedCalls{"add_key",
                                   "bpf",
                                   "chroot",
                                   "delete_module",
                                   "finit_module",
                                   "fsopen",
                                   "init_module",
                                   "io_uring_setup",
                                   "kexec_file_load",
                                   "kexec_load",
                                   "keyctl",
                                   "mount",
                                   "move_mount",
                                   "open_by_handle_at",
                                   "open_tree",
                                   "perf_event_open",
                                   "pivot_root",
                                   "process_vm_readv",
                                   "process_vm_writev",
                                   "ptrace",
                                   "reboot",
                                   "request_key",
                                   "setns",
                                   "swapon",
                                   "umount2",
                                   "unshare",
                                   "userfaultfd"};

bool write_setting(const char* path, std::string_view value) {
  const base::Fd file(::open(path, O_WRONLY | O_CLOEXEC));
  return file && ::write(file.get(), value.data(), value.size()) == static_cast<ssize_t>(value.size());
}

bool leave_root(const std::vector<gid_t>& groups) {
  const gid_t group = ::getegid();
  return (groups.empty() || ::setgroups(groups.size(), groups.data()) == 0) && ::unshare(CLONE_NEWUSER) == 0 &&
         write_setting("/proc/self/setgroups", "deny") && write_setting("/proc/self/uid_map", "1000 0 1") &&
         write_setting("/proc/self/gid_map", "1000 " + std::to_string(group) + " 1");
}

bool set_limit(int resource, rlim_t value) {
  rlimit limit = {};
  if (::getrlimit(resource, &limit) != 0) return false;
  limit.rlim_cur = limit.rlim_max = std::min(value, limit.rlim_max);
  return ::setrlimit(resource, &limit) == 0;
}

bool refuse_dangerous_calls(bool no_network, bool no_truncate) {
  const std::unique_ptr<void, void (*)(void*)> filter(::seccomp_init(SCMP_ACT_ALLOW), ::seccomp_release);
  if (!filter) return false;
  for (const char* name : kRefusedCalls) {
    const int call = ::seccomp_syscall_resolve_name(name);
    if (call != __NR_SCMP_ERROR) ::seccomp_rule_add(filter.get(), SCMP_ACT_ERRNO(EPERM), call, 0);
  }
  if (no_truncate) ::seccomp_rule_add(filter.get(), SCMP_ACT_ERRNO(EACCES), SCMP_SYS(truncate), 0);
  if (no_network) {
    const scmp_arg_cmp not_local{0, SCMP_CMP_NE, AF_UNIX, 0};
    errno = -::seccomp_rule_add_array(filter.get(), SCMP_ACT_ERRNO(EACCES), SCMP_SYS(socket), 1, &not_local);
    if (errno != 0) return false;
  }
  errno = -::seccomp_load(filter.get());
  return errno == 0;
}

// Aimed at itself, the signal becomes SIGSYS. Any other id may be one of its threads, so SIGKILL is refused there.
// SIGTERM is not, since Python's process pools end their children with it.
bool refuse_self_kill() {
  const auto self = static_cast<uint32_t>(::getpid());
  const auto group = static_cast<uint32_t>(-::getpgrp());
  std::vector<CallRule> refused{{"kill", {int_is(1, SIGKILL)}}, {"tgkill", {int_is(2, SIGKILL)}}, {"mq_notify", {}}};
  for (const uint32_t limit : {RLIMIT_CPU, RLIMIT_RTTIME}) {
    refused.push_back({"setrlimit", {int_is(0, limit)}});
    refused.push_back({"prlimit64", {int_is(1, limit), {2, SCMP_CMP_NE, 0, 0}}});
  }
  std::vector<CallRule> fatal;
  for (const uint32_t signal : {SIGKILL, SIGTERM}) {
    refused.push_back({"fcntl", {int_is(1, F_SETSIG), int_is(2, signal)}});
    refused.push_back({"clone", {int_is(0, signal, CSIGNAL)}});
    for (const uint32_t target : {self, -self, group, 0U, -1U})
      fatal.push_back({"kill", {int_is(0, target), int_is(1, signal)}});
    fatal.insert(fatal.end(), {{"tgkill", {int_is(0, self), int_is(2, signal)}},
                               {"tkill", {int_is(1, signal)}},
                               {"pidfd_send_signal", {int_is(1, signal)}},
                               {"rt_sigqueueinfo", {int_is(1, signal)}},
                               {"rt_tgsigqueueinfo", {int_is(2, signal)}}});
  }
  return load_filter(SCMP_ACT_ERRNO(EPERM), refused) &&
         load_filter(SCMP_ACT_ERRNO(ENOSYS), {{"clone3", {}}}) &&  // Its signal is out of sight; libc falls back.
         load_filter(SCMP_ACT_KILL_PROCESS, fatal);
}

}  // namespace

bool become(uid_t uid, const std::vector<gid_t>& groups) {
  ::umask(022);
  return ::setgroups(groups.size(), groups.data()) == 0 && ::setgid(uid) == 0 && ::setuid(uid) == 0;
}

bool confine(const Confinement& confinement) {
  const bool has_paths = !confinement.paths.readable.empty() || !confinement.paths.writable.empty();
  return (!confinement.leave_root || leave_root(confinement.groups)) && set_limit(RLIMIT_CORE, 0) &&  //
         set_limit(RLIMIT_FSIZE, confinement.file_bytes) &&                                           //
         ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && (!has_paths || restrict_paths(confinement.paths)) &&
         (confinement.uid == 0 || become(confinement.uid, confinement.groups)) &&
         (!confinement.no_self_kill || refuse_self_kill()) &&
         refuse_dangerous_calls(confinement.no_network, has_paths && landlock_version() < kLandlockWithTruncate);
}

}  // namespace opsmith::sandbox::keeper
