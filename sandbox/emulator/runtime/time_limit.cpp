#include "sandbox/emulator/runtime/time_limit.hpp"

#include <cmath>
#include <optional>

#include "opsmith/core_calls.hpp"
#include "opsmith/device.hpp"
#include "sandbox/emulator/runtime/reports.hpp"

namespace opsmith::emulator {
namespace {

using Seconds = std::chrono::duration<double>;

// An estimate counts once this share of the time has gone into it, and if it misses the limit by this factor.
constexpr double share_before_estimating = 0.1;
constexpr double margin = 2;

// The host sets these between launches.
std::optional<Progress::Time::time_point> deadline;
std::string reason;

}  // namespace

bool Progress::is_too_slow(Site site, size_t finished_cores, size_t cores) const {
  if (!deadline || finished_cores == cores) return false;
  const double allowed = Seconds(*deadline - start_).count();
  const double taken = Seconds(elapsed()).count();
  const double estimate = taken * static_cast<double>(cores) / static_cast<double>(finished_cores + 1);
  const bool is_advancing = Seconds(Time::now() - last_advance_).count() < taken / 4;
  const bool will_overrun = taken > allowed || (taken > allowed * share_before_estimating && finished_cores > 0 &&
                                                estimate > allowed * margin);
  if (!is_advancing || !will_overrun) return false;
  reason = text(site.file(), ":", site.line(), ": the launch is too big to emulate in time: ", finished_cores, " of ",
                cores, " cores had finished after ", std::lround(taken * 1000), " ms. Its buffers fit the chip");
  return true;
}

int64_t system_cycle() {
  using Cycles = std::chrono::duration<int64_t, std::ratio<1, 50'000'000>>;
  return std::chrono::duration_cast<Cycles>(Progress::Time::now().time_since_epoch()).count();
}

extern "C" void opsmith_device_limit_time(double seconds) {
  reason.clear();
  deadline.reset();
  if (seconds > 0) deadline = Progress::Time::now() + std::chrono::ceil<Progress::Time::duration>(Seconds(seconds));
}

extern "C" const char* opsmith_device_too_big() {
  return reason.empty() ? nullptr : reason.c_str();
}

}  // namespace opsmith::emulator
