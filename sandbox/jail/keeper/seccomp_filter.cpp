#include "sandbox/jail/keeper/seccomp_filter.hpp"

#include <cerrno>
#include <memory>

namespace opsmith::sandbox::keeper {

bool load_filter(uint32_t action, const std::vector<CallRule>& rules, base::Fd* listener) {
  const std::unique_ptr<void, void (*)(void*)> filter(::seccomp_init(SCMP_ACT_ALLOW), ::seccomp_release);
  if (!filter) return false;
  for (const auto& [name, conditions, number] : rules) {
    const int call = number != __NR_SCMP_ERROR ? number : ::seccomp_syscall_resolve_name(name);
    if (call < 0) continue;
    errno = -::seccomp_rule_add_array(filter.get(), action, call, static_cast<unsigned>(conditions.size()),
                                      conditions.data());
    if (errno != 0) return false;
  }
  errno = -::seccomp_load(filter.get());
  if (errno != 0) return false;
  if (listener != nullptr) *listener = base::Fd(::seccomp_notify_fd(filter.get()));
  return true;
}

}  // namespace opsmith::sandbox::keeper
