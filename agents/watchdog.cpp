#include "agents/watchdog.hpp"

#include <unistd.h>

#include <fstream>
#include <map>
#include <sstream>
#include <vector>

#include "base/files.hpp"

namespace opsmith::agents {
namespace {

using namespace std::chrono_literals;

constexpr auto kLongestLingering = 5s;
/// An idle program's timers use less of a core than one part in this many, and a compiler on a crowded host more.
constexpr int kBusyShare = 25;

}  // namespace

Watchdog::Watchdog(ActivityMonitor& activity, std::chrono::seconds limit,
                   std::function<std::chrono::milliseconds()> cpu_time)
    : activity_(activity), limit_(limit), cpu_time_(std::move(cpu_time)) {}

Watchdog::Finding Watchdog::check(Clock::time_point now) {
  const Clock::duration quiet = activity_.quiet_for(now);
  if (finished_ && quiet >= kLongestLingering) return Finding::lingering;
  if (limit_ == 0ms || quiet < limit_ / 2) {
    halfway_.reset();
    return Finding::none;
  }
  if (!halfway_) halfway_ = {now, cpu_time_()};
  if (now - halfway_->when < limit_ / 2) return Finding::none;
  const Sample start = *std::exchange(halfway_, std::nullopt);
  // It falls when a busy process ends that nobody waits for.
  if (std::chrono::abs(cpu_time_() - start.cpu_time) * kBusyShare < now - start.when) {
    return finished_ ? Finding::lingering : Finding::stalled;
  }
  activity_.note_activity(now);
  return Finding::none;
}

std::chrono::milliseconds cpu_time_below(int pid) {
  struct Process {
    int pid;
    int64_t ticks;
  };
  std::multimap<int, Process> by_parent;
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc", unreadable)) {
    std::string line;
    std::getline(std::ifstream(entry.path() / "stat"), line, '\0');
    // "pid (name) state parent", nine more, then its own user and system time and its children's.
    const size_t name_end = line.rfind(')');
    if (name_end == std::string::npos || std::isdigit(entry.path().filename().native()[0]) == 0) continue;
    std::istringstream fields(line.substr(name_end + 3));
    std::vector<int64_t> numbers(14);
    for (int64_t& number : numbers) fields >> number;
    const int64_t own = line.find("(opsmith-keeper)") == std::string::npos ? numbers[10] + numbers[11] : 0;
    by_parent.emplace(numbers[0], Process{std::stoi(line), own + numbers[12] + numbers[13]});
  }
  int64_t ticks = 0;
  for (std::vector<int> parents{pid}; !parents.empty();) {
    const int parent = parents.back();
    parents.pop_back();
    while (const auto child = by_parent.extract(parent)) {
      ticks += child.mapped().ticks;
      parents.push_back(child.mapped().pid);
    }
  }
  return std::chrono::milliseconds(ticks * 1000 / ::sysconf(_SC_CLK_TCK));
}

}  // namespace opsmith::agents
