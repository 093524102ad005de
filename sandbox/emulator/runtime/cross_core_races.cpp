#include "sandbox/emulator/runtime/cross_core_races.hpp"

#include "sandbox/emulator/runtime/core.hpp"
#include "sandbox/emulator/runtime/reports.hpp"
#include "sandbox/emulator/runtime/scheduler.hpp"

namespace opsmith::emulator {
namespace {

using Store = SharedStores::Store;

constexpr size_t remembered_stores = 64;

bool has_waited_for(const Signals& core, const Store& store) {
  for (size_t id = 0; id < cross_core_flags; ++id) {
    if (store.waits_needed[id] != 0 && store.waits_needed[id] <= core.flags_taken[id]) return true;
  }
  return false;
}

void remember(SharedStores& stores, const Store& store) {
  if (stores.recent.size() < remembered_stores) return stores.recent.push_back(store);
  stores.recent[stores.oldest++ % remembered_stores] = store;
}

}  // namespace

void check_across_cores(const Access& access, const char* role) {
  const Core& core = current_core();
  if (!core.follows_other_kind) return;
  // Only the first byte, since a tile is often read with a rim that nothing uses.
  const Footprint first{access.bytes.start, 1};
  with_group([&](std::span<Signals> group, Signals& own) {
    for (const Signals& other : group) {
      if (other.identity.is_cube == own.identity.is_cube) continue;
      for (const Store& store : other.stores.recent) {
        const bool are_atomic = access.use == Use::update && store.access.use == Use::update;
        if (are_atomic || !first.overlaps(store.access.bytes) || has_waited_for(own, store)) continue;
        note<Concern::hazard>(access.call, "lacks synchronisation between cores: it ",
                              access.use == Use::read ? "reads " : "writes ", role, " while ", store.access, ", on ",
                              other.identity.is_cube ? "the cube" : "a vector",
                              " core, may still be writing there. Put CrossCoreSetFlag<2, PIPE_",
                              name_of(store.access.pipe), "> after that call, and CrossCoreWaitFlag before this one");
      }
    }
    if (access.use != Use::read) remember(own.stores, {access, core.storage->pipeline.latest(access.pipe)});
  });
}

void announce_stores(Pipe pipe, int id) {
  const Core& core = current_core();
  if (!core.follows_other_kind) return;
  with_group([&](std::span<Signals> /*group*/, Signals& own) {
    for (Store& store : own.stores.recent) {
      if (store.waits_needed[id] == 0 && core.storage->pipeline.signal_follows(pipe, store.access.pipe, store.number))
        store.waits_needed[id] = own.flags_set[2][id] + 1;
    }
  });
}

void forget_shared_stores() {
  if (!current_core().follows_other_kind) return;
  with_group([](std::span<Signals> group, Signals& /*own*/) {
    for (Signals& core : group) core.stores = {};
  });
}

}  // namespace opsmith::emulator
