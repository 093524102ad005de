// Counts what kernels do, so that the limit on their time is the same on every machine and under any load.
#pragma once

#include "sandbox/emulator/runtime/core.hpp"

#pragma GCC visibility push(hidden)
namespace opsmith::emulator {

constexpr double work_per_second = 2e10;

// In units of work, each about as long as the emulator takes. bench/emulator_work.py compares the two.
namespace work_of {
constexpr int64_t byte = 1;  // of an operand
constexpr int64_t multiply_add = 1;
constexpr int64_t conversion = 2;  // of an element, other than to float
constexpr int64_t series = 10;     // such as Exp, of an element
constexpr int64_t scalar_access = 45;
constexpr int64_t element = 30;        // of a call whose loop does not vectorise
constexpr int64_t slow_element = 200;  // of a sort, or of a function from libm
constexpr int64_t run = 150;           // of adjoining bytes in an operand
constexpr int64_t flag = 200;          // or a step of a queue
constexpr int64_t operand = 700;
constexpr int64_t wait_for_cores = 20'000;
constexpr int64_t core = 200'000;
constexpr int64_t launch = 600'000;
}  // namespace work_of

// Work is booked in lumps, to the call that completes one. The sizes are prime, or a loop could keep in step with them.
constexpr int64_t work_per_booking = 200'003;
constexpr int32_t scalar_accesses_per_charge = 1021;

// Faults once the limit is passed.
[[gnu::cold]] void book_work(const Call& call, Core& core);

inline void charge(const Call& call, int64_t work) {
  Core& core = current_core();
  core.unbooked_work += work;
  if (core.unbooked_work >= work_per_booking) book_work(call, core);
}

// Starts counting from zero. With 0 seconds there is no limit.
void set_work_limit(double seconds);
double seconds_of_work_done();

}  // namespace opsmith::emulator
#pragma GCC visibility pop
