// The cube and vector cores of a block hand each other data through global memory. This follows which of those stores a
// flag of mode 2 has announced, and reports a use of one that the other kind of core has not waited for.
#pragma once

#include <array>
#include <vector>

#include "sandbox/emulator/runtime/pipeline.hpp"

#pragma GCC visibility push(hidden)
namespace opsmith::emulator {

constexpr int cross_core_flags = 16;

// A core's latest stores to global memory.
struct SharedStores {
  struct Store {
    Access access;
    uint64_t number;  // on its pipe
    // For each flag, how many waits it takes to know that the store is over. Zero if no number does.
    std::array<uint32_t, cross_core_flags> waits_needed{};
  };

  std::vector<Store> recent;
  size_t oldest = 0;
};

// After the pipeline has taken the access. All of these do nothing outside a mixed kernel.
void check_across_cores(const Access& access, const char* role);
// Before the running core sets a flag of mode 2 on `pipe`.
void announce_stores(Pipe pipe, int id);
// For the other ways to synchronise cores, which are not followed.
void forget_shared_stores();

}  // namespace opsmith::emulator
#pragma GCC visibility pop
