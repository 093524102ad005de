// Runs the cores of a launch one at a time, switching only when one must wait for another.
#pragma once

#include <array>
#include <functional>
#include <span>
#include <string>

#include "opsmith/core_calls.hpp"

namespace opsmith::emulator {

constexpr int cross_core_modes = 3;
constexpr int cross_core_flags = 16;

// What a core has told the others. It outlasts the core.
struct Signals {
  CoreIdentity identity;
  uint32_t vector_barriers = 0;
  uint32_t full_barriers = 0;
  std::array<std::array<uint32_t, cross_core_flags>, cross_core_modes> flags_set{};
  std::array<uint32_t, cross_core_flags> flags_taken{};
};

// Indexed by Core::rank.
std::span<Signals> launch_signals();
// Those of the cube and vector cores that share the running core's block.
std::span<Signals> group_signals();

// Lets other cores run until `is_ready`. If none can, the launch faults with `deadlock_message`.
void wait_until(const Call& call, const std::function<bool()>& is_ready,
                const std::function<std::string()>& deadlock_message);

}  // namespace opsmith::emulator
