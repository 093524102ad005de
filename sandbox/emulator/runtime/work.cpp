#include "sandbox/emulator/runtime/work.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <tuple>

#include "sandbox/emulator/runtime/reports.hpp"

namespace opsmith::emulator {
namespace {

constexpr size_t most_lines_shown = 5;

struct Account {
  std::string name;  // a copy, since a kernel's library may be unloaded
  int64_t bookings = 0;
};

struct WorkDone {
  std::mutex mutex;
  double limit_seconds = 0;
  int64_t bookings = 0;
  std::map<std::tuple<const char*, int, const char*>, Account> by_call;

  double seconds() const { return static_cast<double>(bookings) * work_per_booking / work_per_second; }
} work_done;

// As in "61% add.cpp:9 Exp; 39% add.cpp:7 DataCopy".
std::string costliest_lines() {
  std::map<std::string, int64_t> by_name;
  for (const auto& [call, account] : work_done.by_call) by_name[account.name] += account.bookings;
  std::vector<std::pair<std::string, int64_t>> lines(by_name.begin(), by_name.end());
  std::ranges::stable_sort(lines, std::greater(), [](const auto& line) { return line.second; });
  lines.resize(std::min(lines.size(), most_lines_shown));
  std::string said;
  for (const auto& [name, bookings] : lines) {
    const int64_t percent = std::lround(100 * static_cast<double>(bookings) / static_cast<double>(work_done.bookings));
    if (percent > 0 || said.empty()) said += text(said.empty() ? "" : "; ", percent, "% ", name);
  }
  return said;
}

}  // namespace

void book_work(const Call& call, Core& core) {
  const int64_t bookings = core.unbooked_work / work_per_booking;
  core.unbooked_work %= work_per_booking;
  // Static, because nothing on a faulting core's stack is destroyed.
  static thread_local std::string lines;
  {
    const std::lock_guard lock(work_done.mutex);
    Account& account = work_done.by_call[{call.site.file(), call.site.line(), call.api}];
    if (account.name.empty()) account.name = text(call.site.file(), ":", call.site.line(), " ", call.api);
    account.bookings += bookings;
    work_done.bookings += bookings;
    if (work_done.limit_seconds == 0 || work_done.seconds() <= work_done.limit_seconds) return;
    lines = costliest_lines();
  }
  // The judge knows this fault by its opening words.
  fault(call, "ran out of time: one call of the model did more work than the emulator does in ",
        work_done.limit_seconds, " s. Where the time goes: ", lines,
        ". Unless a loop there never ends, compute each value once, and with vector calls on large tiles");
}

void set_work_limit(double seconds) {
  const std::lock_guard lock(work_done.mutex);
  work_done.limit_seconds = seconds;
  work_done.bookings = 0;
  work_done.by_call.clear();
}

double seconds_of_work_done() {
  const std::lock_guard lock(work_done.mutex);
  return work_done.seconds();
}

}  // namespace opsmith::emulator
