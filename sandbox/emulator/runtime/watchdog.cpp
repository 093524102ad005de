#include "sandbox/emulator/runtime/watchdog.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <mutex>
#include <thread>

#include "opsmith/device.hpp"
#include "sandbox/emulator/runtime/scheduler.hpp"
#include "sandbox/emulator/runtime/work.hpp"

namespace opsmith::emulator {
namespace {

// Counted work may take this many times its nominal time, as on a slow machine or in an unoptimised build.
constexpr double slack_for_work = 10;
// Even a crowded machine gives a process that wants to run more of each second than this.
constexpr double least_busy_share = 0.01;

struct Watch {
  std::mutex mutex;
  double limit_seconds = 0;
  double cpu_seconds_at_start = 0;
  int idle_seconds = 0;
  int errors = STDERR_FILENO;
} watch;

double cpu_seconds() {
  return static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

// Such as the compiler of an RTC kernel.
bool has_child_process() {
  siginfo_t ignored;
  return waitid(P_ALL, 0, &ignored, WEXITED | WNOHANG | WNOWAIT) == 0;
}

[[noreturn]] void end_process(const char* why) {
  dprintf(watch.errors, "%s\n", why);
  _exit(opsmith_device_hang_status);
}

// It counts its own turns and not the wall clock's seconds, so a process that is paused loses nothing.
void keep_watch() {
  for (double before = cpu_seconds();;) {
    std::this_thread::sleep_for(std::chrono::seconds(1));
    const std::lock_guard lock(watch.mutex);
    const double now = cpu_seconds();
    const bool is_idle = now - before < least_busy_share && !has_child_process();
    before = now;
    watch.idle_seconds = is_idle ? watch.idle_seconds + 1 : 0;
    if (watch.limit_seconds == 0) continue;
    if (watch.idle_seconds > watch.limit_seconds) end_process("The host code slept or waited all that time.");
    if (now - watch.cpu_seconds_at_start <= watch.limit_seconds + slack_for_work * seconds_of_work_done()) continue;
    end_process(is_launch_running() ? "The time went in a kernel, in a loop that uses no tensor or only raw pointers."
                                    : "The time went in the host code, outside any kernel.");
  }
}

}  // namespace

void set_watchdog(double seconds) {
  static std::once_flag started;
  // A descriptor of its own, since the worker redirects what a candidate prints.
  std::call_once(started, [] {
    watch.errors = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    std::thread(keep_watch).detach();
  });
  const std::lock_guard lock(watch.mutex);
  watch.limit_seconds = seconds;
  watch.cpu_seconds_at_start = cpu_seconds();
  watch.idle_seconds = 0;
}

void abort_process(const char* why) {
  dprintf(watch.errors, "%s\n", why);
  std::abort();
}

}  // namespace opsmith::emulator
