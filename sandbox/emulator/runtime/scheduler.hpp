// Runs the cores of a launch as fibers, on more threads than the caller's once the launch has proved big enough.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <span>
#include <string>

#include "opsmith/core_calls.hpp"
#include "sandbox/emulator/runtime/cross_core_races.hpp"

#pragma GCC visibility push(hidden)
namespace opsmith::emulator {

constexpr int cross_core_modes = 3;

// What a core has told the others. It outlasts the core.
struct Signals {
  CoreIdentity identity;
  uint32_t vector_barriers = 0;
  uint32_t full_barriers = 0;
  std::array<std::array<uint32_t, cross_core_flags>, cross_core_modes> flags_set{};
  std::array<uint32_t, cross_core_flags> flags_taken{};
  SharedStores stores;
  // In the cost model. No core is more than one barrier ahead of another, so two of each kind are enough.
  std::array<std::array<double, 2>, 2> barrier_times{};
  std::map<std::pair<int, int>, std::vector<double>> flag_times;  // by mode and id
};

// Indexed by Core::rank. What other cores change may be read only in the functions that wait_until is given.
std::span<const Signals> launch_signals();
// Those of the cube and vector cores that share the running core's block.
std::span<const Signals> group_signals();
// Changes the running core's own.
void send_signal(const std::function<void(Signals&)>& change);
// Runs `visit(group, own)` while no other core can change them. It wakes no core.
void with_group(const std::function<void(std::span<Signals>, Signals&)>& visit);

bool is_launch_running();

// A core calls this after so many accesses to global memory, with the latest. One that is back where it was before may
// be polling, so the others get a turn.
constexpr int32_t checkpoint_interval = 1 << 14;
void checkpoint(uintptr_t address);

// As a core ends, notes each SetFlag that no WaitFlag took.
void note_raised_flags();

// Lets other cores run until `is_ready`. If none can, the launch faults with `deadlock_message`.
void wait_until(const Call& call, const std::function<bool()>& is_ready,
                const std::function<std::string()>& deadlock_message);

}  // namespace opsmith::emulator
#pragma GCC visibility pop
