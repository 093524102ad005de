#include "sandbox/emulator/runtime/controls.hpp"

#include <sched.h>

#include <algorithm>
#include <cstdlib>

#include "opsmith/device.hpp"
#include "sandbox/emulator/cost/estimate.hpp"
#include "sandbox/emulator/runtime/watchdog.hpp"
#include "sandbox/emulator/runtime/work.hpp"

namespace opsmith::emulator {
namespace {

uint64_t owners_key = 0;
int locked_threads = 0;

}  // namespace

bool are_controls_locked() {
  return owners_key != 0;
}

int usable_threads() {
  if (are_controls_locked()) return locked_threads;
  if (const char* chosen = std::getenv("OPSMITH_EMULATOR_THREADS")) return std::max(std::atoi(chosen), 1);  // NOLINT
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

extern "C" bool opsmith_device_limit_work(uint64_t key, double seconds) {
  if (!are_controls_locked()) {
    // Both come from the environment, which a candidate could change.
    chip();
    locked_threads = usable_threads();
    owners_key = key;
  }
  if (key != owners_key) return false;
  if (are_controls_locked()) set_watchdog(seconds);
  set_work_limit(seconds);
  return true;
}

extern "C" bool opsmith_device_begin_estimate(uint64_t key, bool samples_blocks, bool traces) {
  if (key != owners_key) return false;
  begin_estimate(samples_blocks, traces);
  return true;
}

extern "C" double opsmith_device_seconds_of_work() {
  return seconds_of_work_done();
}

}  // namespace opsmith::emulator
