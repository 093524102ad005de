#include "sandbox/jail/memory_watch.hpp"

#include <chrono>
#include <map>
#include <mutex>

#include "base/error.hpp"
#include "base/headroom.hpp"
#include "base/text.hpp"
#include "sandbox/jail/keeper/process_tree.hpp"

namespace opsmith::sandbox {
namespace {

constexpr std::chrono::milliseconds kMemoryLookPeriod(200);

struct JailMemory {
  int pid = 0;
  size_t bytes = 0;
};

// Every opsmith reads the same from /proc and picks the same jail, so they need not talk to each other.
JailMemory find_jail_to_evict(size_t limit) {
  const size_t bound = limit + limit / 6;
  if (base::available_memory() + bound > base::total_memory()) return {};
  const std::string flag = fmt::format("--memory{0}{1}{0}", '\0', limit);
  const auto is_launcher = [&](pid_t pid) {
    const std::string name = keeper::proc_file(pid, "comm");
    return (name == "bwrap\n" || name == "opsmith-keeper\n") && base::contains(keeper::proc_file(pid, "cmdline"), flag);
  };
  const keeper::ProcessTree tree = keeper::read_process_tree();
  JailMemory largest;
  size_t sum = 0;
  for (const auto& [parent, pid] : tree) {
    if (!is_launcher(pid) || is_launcher(parent)) continue;
    size_t bytes = 0;
    for (const pid_t descendant : keeper::descendants_of(pid, tree)) bytes += keeper::private_memory(descendant);
    sum += bytes;
    if (bytes > largest.bytes) largest = {pid, bytes};
  }
  return sum > bound ? largest : JailMemory();
}

}  // namespace

std::optional<size_t> must_give_up_memory(int pid, size_t limit) {
  struct Look {
    std::chrono::steady_clock::time_point next;
    JailMemory chosen;
  };
  static std::mutex mutex;
  static std::map<size_t, Look> looks;
  // No jail's output waits while another thread looks.
  const std::unique_lock lock(mutex, std::try_to_lock);
  if (!lock) return std::nullopt;
  Look& look = looks[limit];
  if (std::chrono::steady_clock::now() >= look.next) {
    look.chosen = find_jail_to_evict(limit);
    look.next = std::chrono::steady_clock::now() + kMemoryLookPeriod;
  }
  return look.chosen.pid == pid ? std::optional(look.chosen.bytes) : std::nullopt;
}

}  // namespace opsmith::sandbox
