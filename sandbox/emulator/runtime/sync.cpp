// Flags between the pipes of a core, and barriers and flags between cores.
#include <algorithm>
#include <limits>

#include "sandbox/emulator/runtime/core.hpp"
#include "sandbox/emulator/runtime/reports.hpp"
#include "sandbox/emulator/runtime/scheduler.hpp"

namespace opsmith::emulator {
namespace {

void check_id(const Call& call, int id, int limit) {
  if (id < 0 || id >= limit) fault(call, "got id ", id, "; ids run from 0 to ", limit - 1);
}

// How often every core of one kind has set a flag. Zero if there is no such core.
uint32_t times_set_by_all(std::span<const Signals> cores, bool cubes, int mode, int id) {
  std::optional<uint32_t> fewest;
  for (const Signals& core : cores) {
    if (core.identity.is_cube != cubes) continue;
    fewest = std::min(fewest.value_or(std::numeric_limits<uint32_t>::max()), core.flags_set[mode][id]);
    if (fewest == 0U) break;
  }
  return fewest.value_or(0);
}

}  // namespace

void set_flag(const Call& call, int event, int id) {
  check_id(call, id, event_ids);
  if (current_core().pending_flags.at(event)[id]++ > 0) {
    note(call, "set event id ", id, " again before a WaitFlag took it, which can hang the chip");
  }
}

void wait_flag(const Call& call, int event, int id) {
  check_id(call, id, event_ids);
  int& pending = current_core().pending_flags.at(event)[id];
  if (pending == 0) fault(call, "would hang: no SetFlag with the same HardEvent and id ", id, " comes before it");
  --pending;
}

int find_event_id(const Call& call, int event, bool reserve) {
  auto& reserved = current_core().reserved_event_ids.at(event);
  for (int id = 0; id < event_ids; ++id) {
    if (reserved[id]) continue;
    reserved[id] = reserve;
    return id;
  }
  fault(call, "found all ", event_ids, " ids of this HardEvent in use; call ReleaseEventID");
}

void release_event_id(const Call& call, int event, int id) {
  check_id(call, id, event_ids);
  current_core().reserved_event_ids.at(event)[id] = false;
}

void sync_all(const Call& call, bool vector_cores_only) {
  const Core& self = current_core();
  const auto takes_part = [&](const CoreIdentity& core) { return !vector_cores_only || !core.is_cube; };
  if (!takes_part(self.identity)) return;
  const std::span<Signals> cores = launch_signals();
  const auto barriers = vector_cores_only ? &Signals::vector_barriers : &Signals::full_barriers;
  const uint32_t reached = ++(cores[self.rank].*barriers);
  const auto is_behind = [&](const Signals& core) { return takes_part(core.identity) && core.*barriers < reached; };
  const auto is_ready = [&] { return std::ranges::none_of(cores, is_behind); };
  const auto explain = [&] {
    return text(std::ranges::count_if(cores, is_behind), " cores never reach barrier number ", reached,
                "; every block must call SyncAll equally often, even one with no work");
  };
  wait_until(call, std::ref(is_ready), std::ref(explain));
}

void set_cross_core_flag(const Call& call, int mode, int id) {
  check_id(call, id, cross_core_flags);
  if (mode != 0) imply_task_type({1, 2});
  const size_t rank = current_core().rank;
  ++launch_signals()[rank].flags_set.at(mode)[id];
}

void wait_cross_core_flag(const Call& call, int id) {
  check_id(call, id, cross_core_flags);
  const Core& self = current_core();
  const bool is_cube = self.identity.is_cube;
  const std::span<Signals> all = launch_signals();
  const std::span<Signals> group = group_signals();
  uint32_t& taken = all[self.rank].flags_taken[id];
  const auto is_ready = [&] {
    const uint32_t from_own_kind = times_set_by_all(all, is_cube, 0, id);
    const uint32_t from_pair = is_cube ? 0 : times_set_by_all(group, false, 1, id);
    return from_own_kind + from_pair + times_set_by_all(group, !is_cube, 2, id) > taken;
  };
  const auto explain = [&] {
    return text("wait number ", taken + 1, " on flag ", id,
                " has no matching CrossCoreSetFlag. In mode 2 a cube core "
                "needs it from both of its vector cores; in mode 0, from every core of its kind");
  };
  wait_until(call, std::ref(is_ready), std::ref(explain));
  ++taken;
}

}  // namespace opsmith::emulator
