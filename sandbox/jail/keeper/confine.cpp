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
#include <memory>
#include <string>
#include <string_view>

#include "base/fd.hpp"
#include "sandbox/jail/keeper/landlock.hpp"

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

bool become(uid_t uid, const std::vector<gid_t>& groups) {
  ::umask(022);
  return ::setgroups(groups.size(), groups.data()) == 0 && ::setgid(uid) == 0 && ::setuid(uid) == 0;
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

}  // namespace

bool confine(const Confinement& confinement) {
  const bool has_paths = !confinement.readable.empty() || !confinement.writable.empty();
  return (!confinement.leave_root || leave_root(confinement.groups)) && set_limit(RLIMIT_CORE, 0) &&  //
         set_limit(RLIMIT_FSIZE, confinement.file_bytes) &&                                           //
         ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         (!has_paths || restrict_paths(confinement.readable, confinement.writable)) &&
         (confinement.uid == 0 || become(confinement.uid, confinement.groups)) &&
         refuse_dangerous_calls(confinement.no_network, has_paths && landlock_version() < kLandlockWithTruncate);
}

}  // namespace opsmith::sandbox::keeper
