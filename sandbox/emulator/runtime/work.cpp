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

struct Ledger {
  std::mutex mutex;
  double limit_seconds = 0;
  int64_t bookings = 0;
  std::map<std::tuple<const char*, int, const char*>, Account> by_call;

  double seconds() const { return static_cast<double>(bookings) * work_per_booking / work_per_second; }
} ledger;

// As in "61% add.cpp:9 Exp; 39% add.cpp:7 DataCopy".
std::string costliest_lines() {
  std::map<std::string, int64_t> by_name;
  for (const auto& [call, account] : ledger.by_call) by_name[account.name] += account.bookings;
  std::vector<std::pair<std::string, int64_t>> lines(by_name.begin(), by_name.end());
  std::ranges::stable_sort(lines, std::greater(), [](const auto& line) { return line.second; });
  lines.resize(std::min(lines.size(), most_lines_shown));
  std::string said;
  for (const auto& [name, bookings] : lines) {
    const int64_t percent = std::lround(100 * static_cast<double>(bookings) / static_cast<double>(ledger.bookings));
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
    const std::lock_guard lock(ledger.mutex);
    Account& account = ledger.by_call[{call.site.file(), call.site.line(), call.api}];
    if (account.name.empty()) account.name = text(call.site.file(), ":", call.site.line(), " ", call.api);
    account.bookings += bookings;
    ledger.bookings += bookings;
    if (ledger.limit_seconds == 0 || ledger.seconds() <= ledger.limit_seconds) return;
    lines = costliest_lines();
  }
  // The judge knows this fault by its opening words.
  fault(call, "ran out of time: one call of the model did more work than the emulator does in ", ledger.limit_seconds,
        " s. Where the time goes: ", lines,
        ". Unless a loop there never ends, compute each value once, and with vector calls on large tiles");
}

void set_work_limit(double seconds) {
  const std::lock_guard lock(ledger.mutex);
  ledger.limit_seconds = seconds;
  ledger.bookings = 0;
  ledger.by_call.clear();
}

double seconds_of_work_done() {
  const std::lock_guard lock(ledger.mutex);
  return ledger.seconds();
}

}  // namespace opsmith::emulator
