// Flags between the pipes of a core, and barriers and flags between cores.
#include <algorithm>
#include <bit>
#include <limits>

#include "sandbox/emulator/cost/figures.hpp"
#include "sandbox/emulator/runtime/access.hpp"
#include "sandbox/emulator/runtime/core.hpp"
#include "sandbox/emulator/runtime/reports.hpp"
#include "sandbox/emulator/runtime/scheduler.hpp"
#include "sandbox/emulator/runtime/work.hpp"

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

// When the last of them set it for the time after `taken`. Zero unless all have.
double time_set_by_all(std::span<const Signals> cores, bool cubes, int mode, int id, uint32_t taken) {
  if (times_set_by_all(cores, cubes, mode, id) <= taken) return 0;
  double latest = 0;
  for (const Signals& core : cores) {
    if (core.identity.is_cube == cubes) latest = std::max(latest, core.flag_times.at({mode, id})[taken]);
  }
  return latest;
}

auto find_raised(Route event, int id) {
  return std::ranges::find_if(current_core().raised_flags, [&](const RaisedFlag& flag) {
    return flag.event.from == event.from && flag.event.to == event.to && flag.id == id;
  });
}

uint8_t& reserved_ids(Route event) {
  return current_core().reserved_event_ids.at(static_cast<size_t>(event.from)).at(static_cast<size_t>(event.to));
}

void meet(const Call& call, bool vector_cores_only, int64_t blocks) {
  const Core& self = current_core();
  const auto takes_part = [&](const CoreIdentity& core) {
    return (!vector_cores_only || !core.is_cube) && (blocks == 0 || core.block_index < blocks);
  };
  if (!takes_part(self.identity)) return;
  drain_pipes();
  forget_shared_stores();
  if (self.log != nullptr) self.log->add_barrier(self, vector_cores_only);
  const std::span<const Signals> cores = launch_signals();
  const auto barriers = vector_cores_only ? &Signals::vector_barriers : &Signals::full_barriers;
  Timeline& timeline = self.storage->timeline;
  const size_t kind = vector_cores_only ? 1 : 0;
  send_signal([&](Signals& own) { own.barrier_times[kind][++(own.*barriers) % 2] = timeline.signal(Pipe::all); });
  const uint32_t reached = cores[self.rank].*barriers;
  const auto is_behind = [&](const Signals& core) { return takes_part(core.identity) && core.*barriers < reached; };
  const auto is_ready = [&] { return std::ranges::none_of(cores, is_behind); };
  const auto explain = [&] {
    return text(std::ranges::count_if(cores, is_behind), " cores never reach barrier number ", reached,
                "; every block must call SyncAll equally often, even one with no work");
  };
  wait_until(call, std::ref(is_ready), std::ref(explain));
  for (const Signals& core : cores) {
    if (takes_part(core.identity))
      timeline.wait(Pipe::scalar, core.barrier_times[kind][reached % 2] + figures::cross_core_latency);
  }
  forget_shared_stores();
}

}  // namespace

void drain_pipes() {
  drain_pipe(Pipe::all);
}

void drain_pipe(Pipe pipe) {
  current_core().storage->pipeline.order(pipe, pipe);
}

void set_flag(const Call& call, Route event, int id) {
  constexpr size_t max_raised = 1024;
  check_id(call, id, event_ids);
  charge(call, 2 * work_of::flag);  // with its WaitFlag
  Core& core = current_core();
  core.storage->timeline.issue(2 * figures::flag);
  if (const auto raised = find_raised(event, id); raised != core.raised_flags.end()) {
    note<Concern::hazard>(call, "set event id ", id,
                          " again, which can hang the chip. Put WaitFlag<HardEvent::", name_of(event.from), "_",
                          name_of(event.to), "> between it and the ", raised->call.api, " at ",
                          raised->call.site.file(), ":", raised->call.site.line());
  }
  if (core.raised_flags.size() == max_raised) fault(call, "would hang: ", max_raised, " flags await a WaitFlag");
  core.raised_flags.push_back({call, event, id, core.storage->pipeline.signal(event.from)});
}

void wait_flag(const Call& call, Route event, int id) {
  check_id(call, id, event_ids);
  Core& core = current_core();
  const auto flag = find_raised(event, id);
  if (flag == core.raised_flags.end()) {
    fault(call, "would hang: no SetFlag with the same HardEvent and id ", id, " comes before it");
  }
  core.storage->pipeline.wait(event.to, flag->clock);
  core.raised_flags.erase(flag);
}

void note_raised_flags() {
  for (const RaisedFlag& flag : current_core().raised_flags) {
    note<Concern::hazard>(
        flag.call, "has no WaitFlag: event id ", flag.id,
        " is still set when the kernel ends, which can hang or mislead the next one. Put WaitFlag<HardEvent::",
        name_of(flag.event.from), "_", name_of(flag.event.to), "> after it");
  }
}

int find_event_id(const Call& call, Route event, bool reserve) {
  const int id = std::countr_one(reserved_ids(event));
  if (id == event_ids) fault(call, "found all ", event_ids, " ids of this HardEvent in use; call ReleaseEventID");
  if (reserve) reserved_ids(event) |= 1U << id;
  return id;
}

void release_event_id(const Call& call, Route event, int id) {
  check_id(call, id, event_ids);
  reserved_ids(event) &= ~(1U << id);
}

void sync_all(const Call& call, bool vector_cores_only) {
  meet(call, vector_cores_only, 0);
}

void sync_through_memory(const Call& call, bool vector_cores_only, const GlobalRef& counters, int64_t cores) {
  const CoreIdentity& self = core_identity();
  const int64_t count = cores != 0 ? cores : self.block_count * self.sub_block_count;
  const auto* const words =
      reinterpret_cast<const int32_t*>(global_bytes(call, "the workspace", counters, count * block_bytes));
  if (words[0] < 0) fault(call, "needs its workspace in global memory zeroed first, but it starts with ", words[0]);
  meet(call, vector_cores_only, cores);
}

void set_cross_core_flag(const Call& call, int mode, Pipe pipe, int id) {
  check_id(call, id, cross_core_flags);
  if (mode != 0) imply_task_type({1, 2});
  charge(call, work_of::wait_for_cores);
  current_core().storage->pipeline.signal_other_cores(pipe);
  if (mode == 2) announce_stores(pipe, id);
  if (mode != 2) forget_shared_stores();
  if (AccessLog* const log = current_core().log) {
    log->add_event(&AccessLog::Events::flag_sets);
    log->events.has_met_other_blocks |= mode == 0;
  }
  send_signal([&](Signals& own) {
    ++own.flags_set.at(mode)[id];
    own.flag_times[{mode, id}].push_back(current_core().storage->timeline.signal(pipe) + figures::cross_core_latency);
  });
}

void wait_cross_core_flag(const Call& call, int id) {
  check_id(call, id, cross_core_flags);
  const Core& self = current_core();
  const bool is_cube = self.identity.is_cube;
  const std::span<const Signals> all = launch_signals();
  const std::span<const Signals> group = group_signals();
  // A core takes part in mode 0 by setting the flag itself. The other modes need a mixed kernel.
  if (all[self.rank].flags_set[0][id] == 0) imply_task_type({1, 2});
  const uint32_t taken = all[self.rank].flags_taken[id];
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
  send_signal([&](Signals& own) {
    ++own.flags_taken[id];
    self.storage->timeline.wait(Pipe::scalar, std::max({time_set_by_all(all, is_cube, 0, id, taken),
                                                        is_cube ? 0 : time_set_by_all(group, false, 1, id, taken),
                                                        time_set_by_all(group, !is_cube, 2, id, taken)}));
  });
  self.storage->pipeline.wait_for_other_cores();
  log_event(&AccessLog::Events::flag_waits);
  if (all[self.rank].flags_set[0][id] + all[self.rank].flags_set[1][id] > 0) forget_shared_stores();
}

}  // namespace opsmith::emulator
